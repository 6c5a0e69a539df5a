"""One 0-1 knapsack per day, coupled by a budget."""

import didppy as dp

from ..solvers import Data, solve_didppy


def with_didppy(data: Data) -> float:
    """Take or leave one item of one day at a time, with space and budget as resources."""
    n, shelf = data["Item"], data["shelf"]
    # Days can be filled in any order, and the richest first tightens the bound soonest.
    days = sorted(zip(*data["revenue"], strict=True), key=sum, reverse=True)
    revenues = [float(revenue) for day in days for revenue in day]
    steps = len(revenues)

    model = dp.Model(maximize=True, float_cost=True)
    choice = model.add_object_type(steps)
    step = model.add_element_var(choice, target=0)
    space = model.add_int_resource_var(target=shelf, less_is_better=False)
    left = model.add_int_resource_var(target=data["budget"], less_is_better=False)
    size = model.add_int_table(data["size"] * data["Day"])
    price = model.add_int_table(data["price"] * data["Day"])
    revenue = model.add_float_table(revenues)
    model.add_base_case([step == steps])

    closes_day = step % n == n - 1
    model.add_transition(
        dp.Transition(
            name="take",
            cost=revenue[step] + dp.FloatExpr.state_cost(),
            preconditions=[size[step] <= space, price[step] <= left],
            effects=[
                (step, step + 1),
                (space, closes_day.if_then_else(shelf, space - size[step])),
                (left, left - price[step]),
            ],
        )
    )
    model.add_transition(
        dp.Transition(
            name="leave",
            cost=dp.FloatExpr.state_cost(),
            effects=[(step, step + 1), (space, closes_day.if_then_else(shelf, space))],
        )
    )
    suffixes = [list(range(k, steps)) for k in range(steps + 1)]
    undecided = model.add_set_table(suffixes, object_type=choice)
    # At a capacity of exactly zero, didppy's bound leaves out the items that are free.
    model.add_dual_bound(dp.fractional_knapsack(undecided[step], left + 1e-6, revenue, price))
    return solve_didppy(model)
