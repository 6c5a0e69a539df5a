family search
    "In each round, pay to inspect options one at a time, then take one that you have inspected."
    "You gain the true worth of what you take, less all the fees that you paid."

set Option = 8 "sources, each with a fresh candidate in every round"
ordered set Round = 3 "searches, one after another"
level small: Option = 5, Round = 3
level large: Option = 12, Round = 5
level long: Option = 8, Round = 16

visible param fee[Option]: real = round(lognormal(0.7, 0.9), 2) "charged for an inspection"
visible param typical[Round, Option]: real = round(uniform(40, 70), 1)
    "what such a candidate is usually worth"
visible param spread[r in Round, o in Option]: real = round(
    uniform(0.5, 1.5) * (85 - typical[r, o]), 1
) "standard deviation of its worth"
hidden param worth[r in Round, o in Option]: real = round(
    max(0, normal(typical[r, o], spread[r, o])), 2
) "true worth"

visible state inspected[Option]: bool = false "whether it has been inspected in this round"
visible state found[Option]: real = 0 "its true worth, once inspected in this round"
visible total fees "inspection fees paid"
visible total gain "worth of the options taken"

maximize gain - fees
turns len(Round) * (len(Option) + 1) + 2
admit gap >= 10

play:
    for r in Round:
        for k in Option:
            inspected[k] = false
            found[k] = 0
        repeat len(Option) + 1:
            # The default goes by typical worth alone, and so overlooks the long shots.
            let hope[k in Option] = found[k] if inspected[k] else typical[r, k] - fee[k]
            let best = argmax(hope[k] for k in Option)
            action inspect(o: Option):
                "Pay the fee and learn an option's true worth in this round."
                require not inspected[o] "that option has been inspected already"
                inspected[o] = true
                found[o] = worth[r, o]
                fees += fee[o]
                reveal worth[r, o]
            or action take(o: Option):
                "Take an inspected option, which ends the round."
                require inspected[o] "inspect an option before taking it"
                gain += worth[r, o]
                break
            default take(o = best) if inspected[best]
            default inspect(o = best)
