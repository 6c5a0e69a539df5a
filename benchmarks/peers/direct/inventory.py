"""Capacitated joint replenishment with lost sales.

Neither model needs the spec's discards or forced sales. Ordering less beats discarding, and a unit
that is withheld earns the same margin later, at best, after costing more to hold.
"""

import didppy as dp
import pyomo.environ as pyo

from ..solvers import Data, solve_didppy, solve_pyomo


def with_pyomo(data: Data) -> float:
    """Stock balances and one binary a day. With those fixed it is a flow, so units may be real."""
    products, days = range(data["Product"]), range(data["Day"])
    shelf, truck = data["shelf"], data["truck"]
    demand = [[min(units, shelf) for units in row] for row in data["demand"]]

    m = pyo.ConcreteModel()
    m.order = pyo.Var(days, domain=pyo.Binary)
    m.qty = pyo.Var(products, days, bounds=(0, None))
    m.sold = pyo.Var(products, days, bounds=lambda _, p, t: (0, demand[p][t]))
    # Stock is left only once the day's demand is met, so a bound can stand in for the shelf's row.
    m.stock = pyo.Var(products, days, bounds=lambda _, p, t: (0, shelf - demand[p][t]))
    m.rows = pyo.ConstraintList()
    for t in days:
        m.rows.add(pyo.quicksum(m.qty[p, t] for p in products) <= truck * m.order[t])
        for p in products:
            carried = m.stock[p, t - 1] if t else 0
            m.rows.add(carried + m.qty[p, t] == m.sold[p, t] + m.stock[p, t])
            m.rows.add(m.qty[p, t] <= min(shelf, sum(demand[p][t:])) * m.order[t])
    m.profit = pyo.Objective(
        expr=pyo.quicksum(
            data["margin"][p] * m.sold[p, t] - data["holding"][p] * m.stock[p, t]
            for p in products
            for t in days
        )
        - data["setup"] * pyo.quicksum(m.order.values()),
        sense=pyo.maximize,
    )
    return solve_pyomo(m)


def with_didppy(data: Data) -> float:
    """Each day, decide whether to order, and then one product's quantity at a time."""
    n, horizon, shelf = data["Product"], data["Day"], data["shelf"]

    model = dp.Model(maximize=True, float_cost=True)
    day = model.add_element_var(model.add_object_type(horizon + 1), target=0)
    # Step n is the start of a day, before the truck is called or not.
    step = model.add_element_var(model.add_object_type(n + 1), target=n)
    # Stock is not a resource: more of it can cost more to hold than it earns.
    stock = [model.add_int_var(target=0) for _ in range(n)]
    room = model.add_int_resource_var(target=0, less_is_better=False)
    model.add_base_case([day == horizon])

    add_truck_choice(model, data, step, room)
    for p in range(n):
        margin, holding = float(data["margin"][p]), float(data["holding"][p])
        wanted = model.add_int_table(data["demand"][p])[day]
        for qty in range(min(shelf, data["truck"]) + 1):
            on_hand = stock[p] + qty
            sold = dp.min(on_hand, wanted)
            left = on_hand - sold
            moves = [(room, room - qty)] if p < n - 1 else [(room, 0), (day, day + 1)]
            model.add_transition(
                dp.Transition(
                    name=f"order {qty} of {p}",
                    cost=margin * sold - holding * left + dp.FloatExpr.state_cost(),
                    preconditions=[step == p, room >= qty, on_hand <= shelf],
                    effects=[(stock[p], left), (step, p + 1), *moves],
                )
            )

    # At best, all the demand still to come is met at no cost.
    worth = [
        [float(data["margin"][p] * data["demand"][p][t]) for p in range(n)] for t in range(horizon)
    ]
    to_come = [
        [sum(row[k % n :]) + sum(map(sum, worth[t + 1 :])) for k in range(n + 1)]
        for t, row in enumerate(worth)
    ]
    model.add_dual_bound(model.add_float_table([*to_come, [0.0] * (n + 1)])[day, step])
    return solve_didppy(model)


def add_truck_choice(
    model: dp.Model, data: Data, step: dp.ElementVar, room: dp.IntResourceVar
) -> None:
    """At the start of a day, call the truck or skip it."""
    for name, charge, units in (("call", data["setup"], data["truck"]), ("skip", 0, 0)):
        model.add_transition(
            dp.Transition(
                name=name,
                cost=dp.FloatExpr.state_cost() - charge,
                preconditions=[step == data["Product"]],
                effects=[(step, 0), (room, units)],
            )
        )
