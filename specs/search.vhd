family search
    "Pay to inspect options one at a time, then take one that you have inspected."
    "You gain its true worth, less all the fees that you paid."

set Option = 12 "candidates"
level small: Option = 5
level large: Option = 24
level long: Option = 60

visible param fee[Option]: real = round(uniform(1, 6), 2) "charged for an inspection"
visible param typical[Option]: real = round(uniform(40, 70), 2) "what such an option is usually worth"
visible param spread[o in Option]: real = round(uniform(0.5, 1.5) * (85 - typical[o]), 2)
    "standard deviation of its worth"
hidden param worth[o in Option]: real = round(max(0, normal(typical[o], spread[o])), 2) "true worth"

visible state inspected[Option]: bool = false "whether it has been inspected"
visible state found[Option]: real = 0 "its true worth, once inspected"
visible total fees "inspection fees paid"
visible total gain "worth of the option taken"

maximize gain - fees
turns len(Option) + 3
admit gap >= 5

play:
    repeat len(Option) + 1:
        # The default goes by typical worth alone, and so overlooks the long shots.
        let hope[k in Option] = found[k] if inspected[k] else typical[k] - fee[k]
        let best = argmax(hope[k] for k in Option)
        action inspect(o: Option):
            "Pay the fee and learn an option's true worth."
            require not inspected[o] "that option has been inspected already"
            inspected[o] = true
            found[o] = worth[o]
            fees += fee[o]
            reveal worth[o]
        or action take(o: Option):
            "Take an inspected option, which ends the search."
            require inspected[o] "inspect an option before taking it"
            gain += worth[o]
            stop
        default take(o = best) if inspected[best]
        default inspect(o = best)
