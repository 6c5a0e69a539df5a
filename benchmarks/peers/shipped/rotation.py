"""Crop rotation over several fields, which are coupled by the glut on a crop that they share."""

from itertools import product

import didppy as dp

from ..solvers import Data, sweep_didppy


def with_didppy(data: Data) -> float:
    """One transition for each way to plant a year. Richer soil is never worse."""
    fields, crops, years = range(data["Field"]), range(len(data["Crop"])), data["Year"]
    richest = data["richest"]

    model = dp.Model(maximize=True, float_cost=True)
    year = model.add_element_var(model.add_object_type(years + 1), target=0)
    soil = [model.add_int_resource_var(target=s, less_is_better=False) for s in data["fresh"]]
    model.add_base_case(
        [year == years, *(s >= data["covenant"] for s in soil)],
        cost=float(data["refund"]) * sum(soil),
    )

    price = [model.add_float_table(row)[year] for row in data["price"]]
    harvest = [
        [model.add_float_state_fun((1 + soil[f]) * price[c] * data["suits"][f][c]) for c in crops]
        for f in fields
    ]
    after = [
        [model.add_int_state_fun(dp.max(0, dp.min(richest, s + feed))) for feed in data["feeds"]]
        for s in soil
    ]
    for plan in product(crops, repeat=len(fields)):
        income = sum(
            (1 - data["glut"] * (plan.count(c) - 1)) * harvest[f][c] for f, c in enumerate(plan)
        )
        model.add_transition(
            dp.Transition(
                name=f"plant {plan}",
                cost=income + dp.FloatExpr.state_cost(),
                preconditions=[year < years],
                effects=[(year, year + 1), *((soil[f], after[f][c]) for f, c in enumerate(plan))],
            )
        )
    return sweep_didppy(model)
