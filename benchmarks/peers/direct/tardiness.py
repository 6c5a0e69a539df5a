"""Total weighted tardiness on one machine."""

import didppy as dp
import pyomo.environ as pyo

from ..solvers import Data, solve_pyomo, sweep_didppy


def with_pyomo(data: Data) -> float:
    horizon = sum(data["hours"])
    return time_indexed(data, [range(horizon - hours + 1) for hours in data["hours"]])


def time_indexed(data: Data, starts: list[range]) -> float:
    """The time-indexed formulation, as a path through the hours at which each job may start."""
    hours, weight, due = data["hours"], data["weight"], data["due"]
    jobs, horizon = range(data["Job"]), sum(hours)

    m = pyo.ConcreteModel()
    m.start = pyo.Var([(j, t) for j in jobs for t in starts[j]], domain=pyo.Binary)
    m.rows = pyo.ConstraintList()
    for j in jobs:
        m.rows.add(pyo.quicksum(m.start[j, t] for t in starts[j]) == 1)
    # The machine never idles, so a job starts as one ends: two entries a column, not one per hour.
    for t in range(horizon):
        flow = [m.start[j, t] for j in jobs if t in starts[j]]
        flow += [-m.start[j, t - hours[j]] for j in jobs if t - hours[j] in starts[j]]
        if flow:
            m.rows.add(pyo.quicksum(flow) == int(t == 0))
    m.penalty = pyo.Objective(
        expr=pyo.quicksum(
            weight[j] * max(0, t + hours[j] - due[j]) * x for (j, t), x in m.start.items()
        )
    )
    return solve_pyomo(m)


def with_didppy(data: Data) -> float:
    """Choose the job that runs next."""
    hours, weight, due = data["hours"], data["weight"], data["due"]
    jobs = range(data["Job"])

    model = dp.Model()
    done = model.add_set_var(model.add_object_type(len(jobs)), target=[])
    clock = model.add_int_var(target=0)
    model.add_base_case([done.len() == len(jobs)])
    for j in jobs:
        model.add_transition(
            dp.Transition(
                name=f"run {j}",
                cost=weight[j] * dp.max(0, clock + (hours[j] - due[j])) + dp.IntExpr.state_cost(),
                preconditions=[~done.contains(j)],
                effects=[(done, done.add(j)), (clock, clock + hours[j])],
            )
        )
    return sweep_didppy(model)
