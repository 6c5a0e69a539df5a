"""One 0-1 knapsack per day, coupled by a budget. The Pyomo model is the standard one."""

import didppy as dp
import numpy as np

from ..solvers import Data, solve_didppy


def with_didppy(data: Data) -> float:
    """Take or leave one item of one day at a time, under a Lagrangian bound on the budget."""
    n, shelf = data["Item"], data["shelf"]
    steps = n * data["Day"]

    model = dp.Model(maximize=True, float_cost=True)
    step = model.add_element_var(model.add_object_type(steps + 1), target=0)
    space = model.add_element_resource_var(
        model.add_object_type(shelf + 1), target=shelf, less_is_better=False
    )
    left = model.add_int_resource_var(target=data["budget"], less_is_better=False)
    size = model.add_element_table(data["size"] * data["Day"])[step]
    price = model.add_int_table(data["price"] * data["Day"])[step]
    revenue = model.add_float_table(np.array(data["revenue"], float).T.ravel().tolist())[step]
    model.add_base_case([step == steps])

    closes_day = step % n == n - 1
    model.add_transition(
        dp.Transition(
            name="take",
            cost=revenue + dp.FloatExpr.state_cost(),
            preconditions=[size <= space, price <= left],
            effects=[
                (step, step + 1),
                (space, closes_day.if_then_else(shelf, space - size)),
                (left, left - price),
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
    rate, table = _lagrangian_bound(data)
    model.add_dual_bound(model.add_float_table(table)[step, space] + rate * left)
    return solve_didppy(model)


def _lagrangian_bound(data: Data) -> tuple[float, list[list[float]]]:
    """Charge for the budget instead of limiting it, which leaves independent daily knapsacks.

    Any rate gives a valid bound. Return the best of a grid, with its value by step and space.
    """
    n, shelf = data["Item"], data["shelf"]
    revenue, price = np.array(data["revenue"], float), np.array(data["price"])
    yields = revenue / np.maximum(price, 1)[:, None]
    rates = np.append(np.quantile(yields, np.linspace(0, 1, 32)), 0).clip(min=0)

    # By item, space, day and rate: the best of this item and those after it, on that day alone.
    rest = np.zeros((n + 1, shelf + 1, data["Day"], len(rates)))
    for i in reversed(range(n)):
        rest[i] = rest[i + 1]
        if (size := data["size"][i]) <= shelf:
            taken = rest[i + 1, : shelf + 1 - size] + (revenue[i, :, None] - price[i] * rates)
            rest[i, size:] = np.maximum(rest[i, size:], taken)
    daily = rest[0, shelf]
    best = np.argmin(daily.sum(axis=0) + rates * data["budget"])
    later = daily[:, best].sum() - daily[:, best].cumsum()
    table = (rest[:n, :, :, best] + later).transpose(2, 0, 1).reshape(-1, shelf + 1)
    return float(rates[best]), [*table.tolist(), [0.0] * (shelf + 1)]
