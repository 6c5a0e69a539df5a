"""Capacitated joint replenishment with lost sales.

Neither model needs the spec's discards or forced sales. Ordering less beats discarding, and a unit
that is withheld earns the same margin later, at best, after costing more to hold.
"""

from collections import defaultdict

import didppy as dp
import pyomo.environ as pyo

from ..direct.inventory import add_truck_choice
from ..solvers import Data, solve_didppy, solve_pyomo

Table = list[list[float]]


def with_pyomo(data: Data) -> float:
    """The facility-location formulation: `serve[p, t, u]` is ordered on day t and sold on day u.

    With the order days fixed this is a network flow, so only those need to be integer.
    """
    products, days = range(data["Product"]), range(data["Day"])
    shelf, truck = data["shelf"], data["truck"]
    wanted = [[min(units, shelf) for units in row] for row in data["demand"]]
    gain = {
        (p, t, u): net
        for p in products
        for t in days
        for u in days[t:]
        if wanted[p][u] and (net := data["margin"][p] - (u - t) * data["holding"][p]) > 0
    }

    m = pyo.ConcreteModel()
    m.order = pyo.Var(days, domain=pyo.Binary)
    m.serve = pyo.Var(list(gain), bounds=(0, None))
    m.rows = pyo.ConstraintList()
    ordered, sold, on_hand, lot = (defaultdict(list) for _ in range(4))
    for (p, t, u), x in m.serve.items():
        m.rows.add(x <= wanted[p][u] * m.order[t])
        ordered[t].append(x)
        lot[p, t].append(x)
        sold[p, u].append(x)
        for day in range(t, u + 1):
            on_hand[p, day].append(x)
    for t, units in ordered.items():
        m.rows.add(pyo.quicksum(units) <= truck * m.order[t])
    for (_, t), units in lot.items():
        m.rows.add(pyo.quicksum(units) <= shelf * m.order[t])
    for (p, u), units in sold.items():
        m.rows.add(pyo.quicksum(units) <= wanted[p][u])
    for units in on_hand.values():
        m.rows.add(pyo.quicksum(units) <= shelf)
    m.profit = pyo.Objective(
        expr=pyo.quicksum(gain[key] * x for key, x in m.serve.items())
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
    levels = model.add_object_type(shelf + 1)
    stock = [model.add_element_var(levels, target=0) for _ in range(n)]
    room = model.add_int_resource_var(target=0, less_is_better=False)
    model.add_base_case([day == horizon])

    add_truck_choice(model, data, step, room)

    bound = dp.FloatExpr(0)
    for p in range(n):
        gains, lefts, alone = _product_tables(data, p)
        gain, left = model.add_float_table(gains), model.add_element_table(lefts)
        for qty in range(min(shelf, data["truck"]) + 1):
            on_hand = stock[p] + qty
            moves = [(room, room - qty)] if p < n - 1 else [(room, 0), (day, day + 1)]
            model.add_transition(
                dp.Transition(
                    name=f"order {qty} of {p}",
                    cost=gain[day, on_hand] + dp.FloatExpr.state_cost(),
                    preconditions=[step == p, room >= qty, on_hand <= shelf],
                    effects=[(stock[p], left[day, on_hand]), (step, p + 1), *moves],
                )
            )
        morning, called, skipped = (model.add_float_table(table) for table in alone)
        pending = (room > 0).if_then_else(called[day, stock[p]], skipped[day, stock[p]])
        midday = (step > p).if_then_else(morning[day + 1, stock[p]], pending)
        bound += (step == n).if_then_else(morning[day, stock[p]], midday)
    model.add_dual_bound(bound)
    return solve_didppy(model)


def _product_tables(data: Data, p: int) -> tuple[Table, list[list[int]], tuple[Table, ...]]:
    """Tabulate one product by day and units: the day's profit, what is left, and three bounds.

    The bounds are its best profit with the truck to itself and an equal share of the set-up cost:
    before the day's call is decided, once it is paid for, and once it is skipped.
    """
    levels, share = range(data["shelf"] + 1), data["setup"] / data["Product"]
    margin, holding = data["margin"][p], data["holding"][p]
    lefts = [[max(0, k - wanted) for k in levels] for wanted in data["demand"][p]]
    gains = [[margin * (k - row[k]) - holding * row[k] for k in levels] for row in lefts]
    morning, called, skipped = ([[0.0 for _ in levels]] * (data["Day"] + 1) for _ in range(3))
    for t in reversed(range(data["Day"])):
        skipped[t] = [gains[t][k] + morning[t + 1][lefts[t][k]] for k in levels]
        called[t] = [max(skipped[t][k:]) for k in levels]
        morning[t] = [max(skipped[t][k], called[t][k] - share) for k in levels]
    return gains, lefts, (morning, called, skipped)
