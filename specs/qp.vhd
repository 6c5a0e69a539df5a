family qp
    "Spread one budget over channels and periods. Spending x on a channel in a period returns"
    "slope * x - bend * x * x. What is not spent is worth nothing at the end."

set Channel = 4 "places to spend"
ordered set Period = 4 "planning periods"
level small: Channel = 2, Period = 3
level large: Channel = 10, Period = 8
level long: Channel = 5, Period = 60

visible param most: real = 12 "most for one channel in one period"
visible param budget: real = 3 * len(Channel) * len(Period) "for the whole horizon"
visible param forecast[Channel, Period]: real = round(uniform(6, 16), 1)
    "expected slope, which is often wide of the mark"
hidden param slope[c in Channel, t in Period]: real = round(forecast[c, t] * uniform(0.1, 1.9), 2)
    "return on the first unit"
hidden param bend[Channel]: real = round(uniform(0.3, 1.5), 2) "how fast returns diminish"

visible state left: real = budget "budget not yet spent"
visible total gain "returns so far"

maximize gain
turns len(Period) + len(Channel) + 2 + len(Period) // 10
admit gap >= 5

probe measure(c: Channel):
    "Learn one channel's true slope in every period, and its bend."
    reveal slope[c, :]
    reveal bend[c]

play:
    for t in Period:
        # The default spends what is left in proportion to the forecasts still to come.
        let to_come = sum(forecast[c, k] for c in Channel for k in Period if k >= t)
        let share[c in Channel] = left * forecast[c, t] / to_come
        action spend(x[Channel]: real in 0..most):
            "Spend on each channel for this period."
            require sum(x) <= left "only {left} is left"
            left -= sum(x)
            gain += sum(slope[c, t] * x[c] - bend[c] * x[c] ** 2 for c in Channel)
        default spend(x = [min(most, max(0, floor(100 * share[c]) / 100)) for c in Channel])
