"""One 0-1 knapsack per day, coupled by a budget."""

import didppy as dp
import pyomo.environ as pyo

from ..solvers import Data, solve_pyomo, sweep_didppy


def with_pyomo(data: Data) -> float:
    """One binary per item and day. Prices are not negative, so one budget row covers every day."""
    items, days = range(data["Item"]), range(data["Day"])
    size, price, revenue = data["size"], data["price"], data["revenue"]

    m = pyo.ConcreteModel()
    m.pick = pyo.Var(items, days, domain=pyo.Binary)
    m.rows = pyo.ConstraintList()
    for t in days:
        m.rows.add(pyo.quicksum(size[i] * m.pick[i, t] for i in items) <= data["shelf"])
    m.rows.add(pyo.quicksum(price[i] * x for (i, _), x in m.pick.items()) <= data["budget"])
    m.earned = pyo.Objective(
        expr=pyo.quicksum(revenue[i][t] * x for (i, t), x in m.pick.items()), sense=pyo.maximize
    )
    return solve_pyomo(m)


def with_didppy(data: Data) -> float:
    """Day by day, take or leave each item in turn, with space and budget as resources."""
    n, shelf = data["Item"], data["shelf"]

    model = dp.Model(maximize=True, float_cost=True)
    day = model.add_element_var(model.add_object_type(data["Day"] + 1), target=0)
    item = model.add_element_var(model.add_object_type(n), target=0)
    space = model.add_int_resource_var(target=shelf, less_is_better=False)
    left = model.add_int_resource_var(target=data["budget"], less_is_better=False)
    size, price = (model.add_int_table(data[name])[item] for name in ("size", "price"))
    revenue = model.add_float_table(data["revenue"])[item, day]
    model.add_base_case([day == data["Day"]])

    for name, room, paid, earned, allowed in (
        ("take", space - size, [(left, left - price)], revenue, [size <= space, price <= left]),
        ("leave", space, [], 0.0, []),
    ):
        for when, onward in (
            (item < n - 1, [(item, item + 1), (space, room)]),
            (item == n - 1, [(item, 0), (space, shelf), (day, day + 1)]),
        ):
            model.add_transition(
                dp.Transition(
                    name=name,
                    cost=earned + dp.FloatExpr.state_cost(),
                    preconditions=[when, *allowed],
                    effects=[*onward, *paid],
                )
            )
    return sweep_didppy(model)
