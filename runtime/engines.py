"""Runs the exact engines. An optimum is proved, and attained on replay, or it is an error."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from vhd.compiler.errors import DataError, EngineError, did_you_mean
from vhd.compiler.support.effort import OverBudget
from vhd.compiler.support.numbers import Value
from vhd.compiler.support.scalar import Measures, Move
from vhd.runtime.problem import Problem

ENGINES = ("auto", "dp", "milp")
TIME_LIMIT = 120.0  # seconds for one run of HiGHS

# Work is counted, not timed, so that a loaded machine gives the same plan.
DP_ROWS = 2e9  # about a minute's work
MILP_TRIAL = 400  # units of work: a few seconds
HOPELESS_GAP = 0.25  # what may be left after that trial, of a model known to be weak


class Solution(NamedTuple):
    value: Value
    moves: list[Move]
    engine: str


def solve(
    problem: Problem,
    engine: str = "auto",
    opening: Sequence[Move] = (),
    time_limit: float = TIME_LIMIT,
) -> Solution:
    """The best plan that starts with the moves of `opening`."""
    if engine not in ENGINES:
        hint = did_you_mean(str(engine), ENGINES, f"choose from {', '.join(ENGINES)}")
        raise DataError(f"unknown engine {engine!r}; {hint}")
    with problem.tracing:
        if engine == "dp":
            return by_dp(problem, opening, DP_ROWS)
        if engine == "milp" or problem.spec.artifacts.dp.OBSTACLE:
            return by_milp(problem, opening, time_limit, None)
        return _by_either(problem, opening, time_limit)


def _by_either(problem: Problem, opening: Sequence[Move], seconds: float) -> Solution:
    """Cheapest first, by estimate. The DP projects its work, and gives up before doing it."""
    weak = problem.spec.artifacts.dp.WEAK_MILP
    attempts: list[tuple[str, float | None]]
    if weak:  # a brief trial bounds what is lost where the MILP is easy after all
        attempts = [("dp", 1e8), ("milp", MILP_TRIAL / 8), ("dp", DP_ROWS), ("milp", MILP_TRIAL)]
    else:
        attempts = [("dp", _milp_cost(problem)), ("milp", MILP_TRIAL), ("dp", DP_ROWS)]
    failures: dict[str, EngineError] = {}
    for engine, budget in (*attempts, ("milp", None)):
        if failure := failures.get(engine):
            reach = DP_ROWS if engine == "dp" else HOPELESS_GAP if weak and not budget else math.inf
            if not isinstance(failure, OverBudget) or failure.outlook > reach:
                continue
        try:
            if engine == "dp":
                return by_dp(problem, opening, budget or DP_ROWS)
            return by_milp(problem, opening, seconds, budget)
        except EngineError as error:
            if error.timed_out:
                raise
            error.line = error.line or problem.spec.artifacts.line_of(error)
            failures[engine] = error
    dp, milp = failures.values()
    message = f"{dp.message}; and{f' at line {milp.line},' * bool(milp.line)} {milp.message}"
    if isinstance(dp, OverBudget) or isinstance(milp, OverBudget):
        sets = sorted(problem.sets.ranges.items(), key=lambda item: -len(item[1]))
        sizes = ", ".join(f"{name} = {len(members)}" for name, members in sets)
        message += f". Reduce a size ({sizes})" if sizes else ". Narrow the arguments' bounds"
    if isinstance(milp, OverBudget):
        message += ", or let `--engine milp` run to its time limit"
    raise EngineError(message, dp.line)


def _milp_cost(problem: Problem) -> float:
    """In rows of the DP, where the relaxation is tight. Each later decision adds branching."""
    branching = min(2e3 * problem.steps, 7e4 * (problem.decisions - 1))
    return min(1e8, 1.7e5 + 30 * problem.steps + branching)


def by_dp(problem: Problem, opening: Sequence[Move], rows: float) -> Solution:
    dp = problem.spec.artifacts.dp
    if dp.OBSTACLE:
        raise EngineError(*dp.OBSTACLE)
    from vhd.compiler.support import dp as machine  # imports NumPy

    size = Measures(problem.steps, problem.decisions, problem.turns)
    try:
        bound, moves = machine.solve(dp.sweep, problem.values, size, rows, opening)
    except OverflowError as error:
        line = problem.spec.artifacts.line_of(error)
        raise EngineError("a number is too large for the DP", line) from None
    value = problem.value_of(moves)
    if value is None or abs(value - bound) > 1e-6 + 1e-11 * abs(bound):
        raise EngineError(f"the DP's optimum is {bound}, but on replay its plan gives {value}")
    return Solution(value, moves, "dp")


def by_milp(
    problem: Problem, opening: Sequence[Move], seconds: float, work: float | None
) -> Solution:
    model = problem.spec.artifacts.model
    value, moves = model.solve(
        model.unroll,
        problem.values,
        problem.decisions,
        problem.value_of,
        problem.baseline,
        opening,
        seconds,
        work,
    )
    return Solution(value, moves, "milp")
