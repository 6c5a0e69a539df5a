family outbreak
    "Contain waves of an infection. Each day you seal one town, and then the infection passes from"
    "every infected town to each unsealed town that it has contact with. Every wave starts afresh,"
    "but the contacts stay the same."

set Town = 10 "towns"
ordered set Wave = 3 "separate outbreaks"
ordered set Day = 3 "days for which a wave spreads"
level small: Town = 7, Wave = 3, Day = 2
level large: Town = 14, Wave = 4, Day = 4
level long: Town = 12, Wave = 20

visible param traces: int = 2 * len(Town) // 3 "towns that you may trace"
visible param people[Town]: int = randint(10, 60) "how many fall ill if the town is infected"
visible param origin[Wave]: Town = choice(Town) "where a wave starts"
visible param road[a in Town, b in Town]: bool = a != b and bernoulli(3 / len(Town))
    "whether a road runs from the first town to the second: a sign of contact, but no proof"
hidden param contact[a in Town, b in Town]: bool = (
    a != b and bernoulli(0.6 if road[a, b] else 1.2 / len(Town))
) "whether infection passes from the first town to the second"

visible state infected[Town]: bool = false "whether this wave has reached it"
visible state sealed[Town]: bool = false "whether it is safe for the rest of this wave"
visible total cases "people who fell ill in the waves that are over"

minimize cases
turns len(Wave) * len(Day) + traces + 2 + len(Wave) // 4
admit gap >= 30

probe trace(a: Town):
    "Learn every town to which one town would pass the infection."
    limit traces
    reveal contact[a, b] for b in Town if contact[a, b]

play:
    for w in Wave:
        for k in Town:
            infected[k] = k == origin[w]
            sealed[k] = false
        for d in Day:
            # The default seals the largest town that a road from an infected one leads to.
            let near[k in Town] = any(infected[a] and road[a, k] for a in Town)
            let stake[k in Town] = people[k] * (1 + 9 * near[k]) * (not (infected[k] or sealed[k]))
            action seal(town: Town):
                "Seal a town for the rest of this wave. That does nothing once it is infected."
                sealed[town] = not infected[town]
                let exposed[b in Town] = any(infected[a] and contact[a, b] for a in Town)
                for b in Town:
                    infected[b] = infected[b] or (exposed[b] and not sealed[b])
            default seal(town = argmax(stake[k] for k in Town))
        cases += sum(people[k] for k in Town if infected[k])
