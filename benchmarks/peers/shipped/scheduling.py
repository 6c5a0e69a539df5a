"""Total weighted completion time on one machine, once for each shift.

Smith's rule would solve it by sorting, but that is a theorem, and leaves no model to time.
"""

import didppy as dp

from ..solvers import Data, solve_didppy


def with_didppy(data: Data) -> float:
    return sum(map(_shift_cost, data["hours"], data["weight"]))


def _shift_cost(hours: list[int], weights: list[int]) -> float:
    """Charge a job's hours to every job that waits, so that costs come early and guide A*."""
    jobs = range(len(hours))

    model = dp.Model()
    waiting = model.add_set_var(model.add_object_type(len(jobs)), target=list(jobs))
    weight = model.add_int_state_fun(model.add_int_table(weights)[waiting])
    model.add_base_case([waiting.is_empty()])
    for j in jobs:
        model.add_transition(
            dp.Transition(
                name=f"run {j}",
                cost=hours[j] * weight + dp.IntExpr.state_cost(),
                preconditions=[waiting.contains(j)],
                effects=[(waiting, waiting.remove(j))],
            )
        )
    model.add_dual_bound(model.add_int_table([hours[j] * weights[j] for j in jobs])[waiting])
    return solve_didppy(model)
