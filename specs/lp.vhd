family lp
    "Run activities at any level, period by period, on resources that arrive as each period opens."
    "Resources that are not used carry over, and are worth nothing at the end."

set Activity = 4 "things to produce"
set Resource = 2 "inputs"
ordered set Period = 4 "planning periods"
level small: Activity = 3, Period = 2
level large: Activity = 10, Resource = 5, Period = 8
level long: Activity = 6, Resource = 3, Period = 60

visible param need[Resource, Activity]: real = round(uniform(0.5, 4), 1) "used per unit of activity"
visible param supply[Resource, Period]: real = round(uniform(10, 25), 1) "arrives each period"
visible param most[Activity]: real = round(uniform(5, 12), 1) "highest level in one period"
visible param forecast[a in Activity, Period]: real = round(
    uniform(3, 6) * sum(need[r, a] for r in Resource) / len(Resource), 2
) "expected profit per unit, which is often wide of the mark"
hidden param profit[a in Activity, t in Period]: real = round(forecast[a, t] * normal(1, 0.8), 2)
    "earned per unit; it may be negative"

visible state store[Resource]: real = 0 "on hand"
visible total earned "profit so far"

maximize earned
turns len(Period) + len(Activity) + 2 + len(Period) // 10
admit gap >= 10

probe study(a: Activity):
    "Learn one activity's true profit in every period."
    reveal profit[a, :]

play:
    for t in Period:
        for r in Resource:
            store[r] += supply[r, t]
        # The default shares out each delivery, favouring the best forecasts per unit of input.
        let mix[a in Activity] = (forecast[a, t] / sum(need[r, a] for r in Resource)) ** 6
        let used[r in Resource] = sum(need[r, a] * mix[a] for a in Activity)
        let scale = max(0, min(store[r] / used[r] for r in Resource))
        action run(x[a in Activity]: real in 0..most[a]):
            "Set this period's levels, and use up the resources that they need."
            for r in Resource:
                store[r] -= sum(need[r, a] * x[a] for a in Activity)
                require store[r] >= 0 "that needs more of {r} than is on hand"
            earned += sum(profit[a, t] * x[a] for a in Activity)
        default run(x = [min(most[a], floor(100 * scale * mix[a]) / 100) for a in Activity])
