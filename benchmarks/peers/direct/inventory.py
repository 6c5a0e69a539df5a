"""Capacitated joint replenishment with lost sales.

Neither model needs the spec's discards or forced sales. Ordering less beats discarding, and a unit
that is withheld earns the same margin later, at best, after costing more to hold.
"""

import pyomo.environ as pyo

from ..solvers import Data, solve_pyomo
from ..standard.inventory import with_didppy  # in forward time, under the trivial bound

__all__ = ["with_didppy", "with_pyomo"]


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
