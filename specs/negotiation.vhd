family negotiation
    "Haggle for lots, one after another, with a seller who concedes over time but never below a"
    "secret floor. A deal gains the lot's worth minus its price. Each rejected offer costs {delay}."

set Lot = 4 "lots on sale"
ordered set Round = 4 "rounds of haggling before a lot is withdrawn"
level small: Lot = 2, Round = 3
level large: Lot = 8, Round = 5
level long: Lot = 20, Round = 5

visible param soundings: int = len(Lot) - len(Lot) // 4 "lots that you may sound out"
visible param delay: real = round(uniform(0.5, 2), 2) "lost with each rejected offer"
visible param opening[Lot]: int = randint(50, 90) "the seller's first asking price"
visible param worth[l in Lot]: int = round(opening[l] * uniform(0.8, 1.2))
    "what a lot is worth to you"
visible param guide[l in Lot]: int = round(opening[l] * uniform(0.5, 0.8))
    "what such a lot is said to fetch, which may be far from the floor"
hidden param reserve[l in Lot]: int = min(opening[l], round(guide[l] * uniform(0.3, 1.4)))
    "the seller's floor"
hidden param firmness[Lot]: real = round(lognormal(-0.5, 0.8), 2) "how late concessions come"
visible param pride: int = randint(6, 12) "how far short an offer may fall without giving offence"
hidden param target[l in Lot, t in Round]: int = round(
    opening[l] - (opening[l] - reserve[l]) * (t / len(Round)) ** firmness[l]
) "the least that an unoffended seller accepts in each round"

hidden state grudge: int = 0 "added to what the seller accepts; half of it carries to the next lot"
visible state ask: int = 0 "the standing asking price"
visible total surplus "worth minus price, less delays"

maximize surplus
turns len(Lot) * len(Round) + soundings + 2
admit gap >= 10

probe sound_out(l: Lot):
    "Learn the least that an unoffended seller accepts for one lot in each round."
    limit soundings
    reveal target[l, :]

play:
    for l in Lot:
        ask = opening[l]
        grudge = grudge // 2
        for t in Round:
            action offer(bid: int in 0..opening[l]):
                "Name a price for this lot. If the seller accepts it, you move on to the next lot."
                "A near miss may bring the asking price down. A very low offer hardens the seller."
                let least = min(ask, target[l, t] + grudge)
                if bid >= least:
                    surplus += worth[l] - bid
                    say "The seller accepts."
                    break
                elif bid < least - pride:
                    grudge += 4
                    say "The seller is offended."
                else:
                    ask = (ask + least + 1) // 2
                surplus -= delay
            or action accept():
                "Pay the asking price for this lot, and move on."
                surplus += worth[l] - ask
                break
            or action walk_away():
                "Leave this lot unbought, and move on."
                break
            default offer(bid = min(guide[l], worth[l], ask)) if t < len(Round)
            default accept() if ask < worth[l]
            default walk_away()
