family pricing
    "Sell a fixed stock over a season by setting each week's price. What buyers will pay is not"
    "known, and only your own sales can teach it. A price above last week's puts buyers off."

ordered set Week = 12 "weeks in the season"
level small: Week = 3, ceiling = 10
level large: Week = 20
level long: Week = 60, ceiling = 16

visible param supply: int = 5 * len(Week) "units at the start; no more arrive"
visible param ceiling: int = 24 "highest price allowed"
visible param salvage: real = round(uniform(0.3, 1.2), 2) "earned per unit left at the end"
visible param crowd[Week]: int = randint(6, 24) "buyers who look in each week"
visible param forecast: real = round(ceiling * uniform(0.3, 0.45), 1)
    "the going price according to a survey, which may be far too high or too low"
hidden param going: real = round(forecast * lognormal(0, 0.4), 2)
    "the price at which half of the buyers buy"
hidden param tolerance: real = max(0.2, round(going * uniform(0.1, 0.25), 2))
    "how gradually sales fall as the price rises"
hidden param resentment: real = round(uniform(0.2, 0.8), 2)
    "the share of a price rise that buyers feel a second time"

visible state stock: int = supply "units unsold"
visible state posted: int = ceiling "last week's price"
visible total takings "money from sales"

maximize takings + salvage * stock
turns len(Week) + 2
admit gap >= 0.03 * optimum

play:
    for t in Week:
        # The default trusts the survey, and leans against stock that goes too fast or too slowly.
        let pace = 1.1 + 0.3 * (1 - stock / (supply * (len(Week) + 1 - t) / len(Week)))
        action post(price: int in 1..ceiling):
            "Set this week's price, and see how many units sell."
            let felt = price + resentment * max(0, price - posted)
            let buyers = round(crowd[t] / (1 + exp((felt - going) / tolerance)))
            let sold = min(stock, buyers)
            stock -= sold
            takings += price * sold
            posted = price
            reveal sold
        default post(price = max(1, min(ceiling, round(forecast * pace))))
