"""A separable concave quadratic under one budget."""

import pyomo.environ as pyo

from ..solvers import Data, solve_pyomo


def with_pyomo(data: Data) -> float:
    """Spending is not negative, so one budget row covers every period."""
    slope, bend = data["slope"], data["bend"]

    m = pyo.ConcreteModel()
    m.spend = pyo.Var(range(data["Channel"]), range(data["Period"]), bounds=(0, data["most"]))
    m.budget = pyo.Constraint(expr=pyo.quicksum(m.spend.values()) <= data["budget"])
    m.gain = pyo.Objective(
        expr=pyo.quicksum(slope[c][t] * x - bend[c] * x**2 for (c, t), x in m.spend.items()),
        sense=pyo.maximize,
    )
    return solve_pyomo(m)
