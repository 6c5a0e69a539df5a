"""Multi-period production with resources that carry over."""

import pyomo.environ as pyo

from ..solvers import Data, solve_pyomo


def with_pyomo(data: Data) -> float:
    """One balance row per resource and period, which is sparser than cumulative rows."""
    activities, resources = range(data["Activity"]), range(data["Resource"])
    periods = range(data["Period"])
    need, supply, profit = data["need"], data["supply"], data["profit"]

    m = pyo.ConcreteModel()
    m.level = pyo.Var(activities, periods, bounds=lambda _, a, t: (0, data["most"][a]))
    m.store = pyo.Var(resources, periods, bounds=(0, None))
    m.rows = pyo.ConstraintList()
    for r in resources:
        for t in periods:
            used = pyo.quicksum(need[r][a] * m.level[a, t] for a in activities)
            carried = m.store[r, t - 1] if t else 0
            m.rows.add(used + m.store[r, t] - carried == supply[r][t])
    m.earned = pyo.Objective(
        expr=pyo.quicksum(profit[a][t] * x for (a, t), x in m.level.items()), sense=pyo.maximize
    )
    return solve_pyomo(m)
