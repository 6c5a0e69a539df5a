family facility
    "Open depots, with only {surveys} surveys. Each customer is then served from the open depot"
    "with the cheapest haul. The map shows straight lines, but the roads may be far worse."

set Site = 8 "candidate depots"
set Customer = 12 "customers"
level small: Site = 4, Customer = 6
level large: Site = 14, Customer = 30
level long: Site = 80, Customer = 30

visible param sx[Site]: real = round(uniform(0, 50), 1) "how far east a site lies"
visible param sy[Site]: real = round(uniform(0, 50), 1) "how far north a site lies"
visible param cx[Customer]: real = round(uniform(0, 50), 1) "how far east a customer lies"
visible param cy[Customer]: real = round(uniform(0, 50), 1) "how far north a customer lies"
visible param surveys: int = len(Site) - len(Site) // 4 "surveys allowed"
visible param rent[Site]: real = round(len(Customer) * uniform(12, 20), 2) "charged for opening"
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
admit gap >= 10

probe survey(s: Site):
    "Learn the true cost per load from one site to every customer."
    limit surveys
    reveal haul[s, :]

play:
    # The default opens the pair of sites, or the single one, that is cheapest on the map.
    let bill[a in Site, b in Site] = rent[a] + rent[b] * (a != b) + sum(
        1.5 * volume[c] * min(beeline[a, c], beeline[b, c]) for c in Customer
    )
    let one = argmin(min(bill[a, b] for b in Site) for a in Site)
    let other = argmin(bill[one, b] for b in Site)
    action build(chosen[Site]: bool):
        "Open these depots. This is final."
        require any(chosen) "open at least one depot"
        costs += sum(rent[s] for s in Site if chosen[s])
        for c in Customer:
            costs += volume[c] * min(haul[s, c] for s in Site if chosen[s])
    default build(chosen = [s == one or s == other for s in Site])
