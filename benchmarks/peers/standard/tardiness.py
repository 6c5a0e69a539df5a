"""Total weighted tardiness on one machine."""

import didppy as dp

from ..solvers import Data, solve_didppy


def with_didppy(data: Data) -> float:
    """Sequence from the last job back, so that the large costs come first and guide the search."""
    hours, weight, due = data["hours"], data["weight"], data["due"]
    jobs = range(data["Job"])

    model = dp.Model()
    waiting = model.add_set_var(model.add_object_type(len(jobs)), target=list(jobs))
    clock = model.add_int_var(target=sum(hours))
    model.add_base_case([waiting.is_empty()])
    for j in jobs:
        model.add_transition(
            dp.Transition(
                name=f"finish {j}",
                cost=weight[j] * dp.max(0, clock - due[j]) + dp.IntExpr.state_cost(),
                preconditions=[waiting.contains(j)],
                effects=[(waiting, waiting.remove(j)), (clock, clock - hours[j])],
            )
        )
    model.add_dual_bound(0)
    return solve_didppy(model)
