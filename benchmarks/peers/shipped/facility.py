"""Uncapacitated facility location."""

import pyomo.environ as pyo

from ..solvers import Data, solve_pyomo


def with_pyomo(data: Data) -> float:
    """The strong formulation, with one linking row per site and customer."""
    sites, customers = range(data["Site"]), range(data["Customer"])
    rent, volume, haul = data["rent"], data["volume"], data["haul"]

    m = pyo.ConcreteModel()
    m.open = pyo.Var(sites, domain=pyo.Binary)
    m.serve = pyo.Var(sites, customers, bounds=(0, 1))
    m.rows = pyo.ConstraintList()
    for c in customers:
        m.rows.add(pyo.quicksum(m.serve[s, c] for s in sites) == 1)
        for s in sites:
            m.rows.add(m.serve[s, c] <= m.open[s])
    m.cost = pyo.Objective(
        expr=pyo.quicksum(rent[s] * m.open[s] for s in sites)
        + pyo.quicksum(volume[c] * haul[s][c] * x for (s, c), x in m.serve.items())
    )
    return solve_pyomo(m)
