family facility
    "Open depots, with only {surveys} surveys. Each customer is then served from the open depot"
    "with the cheapest haul. The map shows straight lines, but the roads may be far worse."

set Site = 12 "candidate depots"
set Customer = 16 "customers"
level small: Site = 4, Customer = 6
level large: Site = 24, Customer = 30
level long: Site = 80, Customer = 30, surveys = 60

visible param sx[Site]: real = round(uniform(0, 50), 1) "how far east a site lies"
visible param sy[Site]: real = round(uniform(0, 50), 1) "how far north a site lies"
visible param cx[Customer]: real = round(uniform(0, 50), 1) "how far east a customer lies"
visible param cy[Customer]: real = round(uniform(0, 50), 1) "how far north a customer lies"
visible param surveys: int = len(Site) // 2 "surveys allowed"
visible param rent[Site]: real = round(len(Customer) * uniform(6, 10), 2) "charged for opening"
visible param volume[Customer]: int = randint(1, 5) "loads needed"
visible param beeline[s in Site, c in Customer]: real = round(
    sqrt((sx[s] - cx[c]) ** 2 + (sy[s] - cy[c]) ** 2), 1
) "cost per load if the road were straight"
hidden param terrain[Site]: real = round(uniform(1.5, 4), 1) if bernoulli(0.5) else 1
    "how much the roads from a site wind"
hidden param haul[s in Site, c in Customer]: real = round(
    beeline[s, c] * terrain[s] * uniform(1, 1.3), 1
) "true cost per load"

visible total costs "rent and haulage"

minimize costs
turns surveys + 3
admit gap >= 25

probe survey(s: Site):
    "Learn the true cost per load from one site to every customer."
    limit surveys
    reveal haul[s, :]

play:
    # The default opens the three sites that save most on the map, choosing them one at a time.
    let usual[s in Site, c in Customer] = 2 * volume[c] * beeline[s, c]
    let a = argmin(rent[s] + sum(usual[s, c] for c in Customer) for s in Site)
    let b = argmin(rent[s] + sum(min(usual[s, c], usual[a, c]) for c in Customer) for s in Site)
    let near[c in Customer] = min(usual[a, c], usual[b, c])
    let d = argmin(rent[s] + sum(min(usual[s, c], near[c]) for c in Customer) for s in Site)
    action build(chosen[Site]: bool):
        "Open these depots. This is final."
        require any(chosen) "open at least one depot"
        costs += sum(rent[s] for s in Site if chosen[s])
        for c in Customer:
            costs += volume[c] * min(haul[s, c] for s in Site if chosen[s])
    default build(chosen = [s == a or s == b or s == d for s in Site])
