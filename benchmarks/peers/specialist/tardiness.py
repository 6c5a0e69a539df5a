"""Total weighted tardiness on one machine."""

from itertools import permutations

import didppy as dp

from ..direct.tardiness import time_indexed
from ..solvers import Data, solve_didppy


def with_pyomo(data: Data) -> float:
    """The time-indexed formulation, in windows cut by precedence."""
    hours = data["hours"]
    jobs, horizon = range(data["Job"]), sum(hours)
    before, after = _precedences(data)
    starts = [
        range(
            sum(hours[i] for i in before[j]),
            horizon - sum(hours[k] for k in after[j]) - hours[j] + 1,
        )
        for j in jobs
    ]
    return time_indexed(data, starts)


def with_didppy(data: Data) -> float:
    """Sequence from the last job back, so that the large costs come first and guide the search."""
    hours, weight, due = data["hours"], data["weight"], data["due"]
    jobs = range(data["Job"])
    _, after = _precedences(data)

    model = dp.Model()
    job = model.add_object_type(len(jobs))
    waiting = model.add_set_var(job, target=list(jobs))
    clock = model.add_int_var(target=sum(hours))
    model.add_base_case([waiting.is_empty()])
    for j in jobs:
        effects = [(waiting, waiting.remove(j)), (clock, clock - hours[j])]
        # A job that is on time even in last place can go there (Elmaghraby's lemma).
        model.add_transition(
            dp.Transition(
                name=f"finish {j} on time",
                cost=dp.IntExpr.state_cost(),
                preconditions=[waiting.contains(j), clock <= due[j]],
                effects=effects,
            ),
            forced=True,
        )
        model.add_transition(
            dp.Transition(
                name=f"finish {j} late",
                cost=weight[j] * (clock - due[j]) + dp.IntExpr.state_cost(),
                preconditions=[
                    waiting.contains(j),
                    waiting.isdisjoint(model.create_set_const(job, after[j])),
                ],
                effects=effects,
            )
        )
    model.add_dual_bound(0)
    return solve_didppy(model)


def _precedences(data: Data) -> tuple[list[set[int]], list[set[int]]]:
    """Return the jobs before and after each job in some optimal order, by Emmons's rules."""
    hours, weight, due = data["hours"], data["weight"], data["due"]
    jobs, horizon = range(data["Job"]), sum(hours)
    before: list[set[int]] = [set() for _ in jobs]
    after: list[set[int]] = [set() for _ in jobs]
    changed = True
    while changed:
        changed = False
        for i, j in permutations(jobs, 2):
            if i in before[j] or i in after[j]:
                continue
            earliest = hours[j] + sum(hours[k] for k in before[j])
            latest = horizon - sum(hours[k] for k in after[i])
            shorter = hours[i] <= hours[j] and due[i] <= max(due[j], earliest)
            slack = due[i] <= due[j] and due[j] + hours[j] >= latest
            if due[j] >= latest or (weight[i] >= weight[j] and (shorter or slack)):
                heads, tails = before[i] | {i}, after[j] | {j}
                for k in heads:
                    after[k] |= tails
                for k in tails:
                    before[k] |= heads
                changed = True
    return before, after
