"""Uncapacitated facility location."""

import didppy as dp
import pyomo.environ as pyo

from ..solvers import Data, solve_didppy, solve_pyomo

MOST_SITES_TO_SEARCH = 24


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


def with_didppy(data: Data) -> float:
    """Open or close one site at a time. That is hopeless with many sites, which go to Pyomo."""
    n = data["Site"]
    if n > MOST_SITES_TO_SEARCH:
        return with_pyomo(data)

    model = dp.Model(float_cost=True)
    site = model.add_object_type(n)
    step = model.add_element_var(site, target=0)
    unclosed = model.add_set_var(site, target=list(range(n)))
    rent = model.add_float_table(data["rent"])[step]
    haulage = sum(
        model.add_float_table([loads * row[c] for row in data["haul"]]).min(unclosed)
        for c, loads in enumerate(data["volume"])
    )
    model.add_base_case([step == n], cost=haulage)

    onward, future = (step, step + 1), dp.FloatExpr.state_cost()
    model.add_transition(dp.Transition(name="open", cost=rent + future, effects=[onward]))
    model.add_transition(
        dp.Transition(
            name="close",
            cost=future,
            preconditions=[unclosed.len() > 1],
            effects=[onward, (unclosed, unclosed.remove(step))],
        )
    )
    # At best, the undecided sites open for nothing.
    model.add_dual_bound(haulage)
    return solve_didppy(model)
