family stopping
    "Sell {units} units to buyers who come one at a time, each with an offer for one unit."
    "Take it, or pay {fee} to see the next. A refused offer is gone. Unsold units are worthless."

ordered set Step = 24 "buyers, in order of arrival"
level small: Step = 10
level large: Step = 40
level long: Step = 90

visible param units: int = max(1, len(Step) // 5) "units for sale"
visible param fee: real = round(uniform(0.2, 1), 2) "charged for declining an offer"
visible param forecast: real = round(uniform(40, 70), 1)
    "what offers are expected to be worth; the real market may be far better or worse"
hidden param market: real = round(forecast * lognormal(0, 0.5), 2) "what offers are usually worth"
hidden param offer[Step]: real = round(market * lognormal(0, 0.4), 2) "worth of each offer"

visible state unsold: int = units "units still for sale"
visible state quote: real = 0 "the offer on the table"
visible total gain "offers taken, less fees"

maximize gain
turns len(Step) + 2
admit gap >= 10

play:
    for t in Step:
        quote = offer[t]
        action take():
            "Sell one unit at this offer. Selling the last one ends the episode."
            gain += offer[t]
            unsold -= 1
            if unsold == 0:
                stop
        or action decline():
            "Let this offer go, and pay the fee."
            gain -= fee
        # The default holds out for an offer well above the forecast, for as long as it can.
        default take() if quote >= 1.2 * forecast or unsold > len(Step) - t
        default decline()
