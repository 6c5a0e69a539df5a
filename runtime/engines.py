"""Runs the exact engines. An optimum is proved, and attained on replay, or it is an error."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from vhd.compiler.errors import DataError, EngineError, did_you_mean
from vhd.compiler.support.numbers import Value
from vhd.compiler.support.scalar import Move
from vhd.runtime.problem import Problem

ENGINES = ("auto", "dp", "milp")
TIME_LIMIT = 120.0  # seconds for one run of HiGHS
DP_ROWS = 4e9  # about a minute's work


class Solution(NamedTuple):
    value: Value
    moves: list[Move]
    engine: str


class _Attempt(NamedTuple):
    engine: str
    allowance: float | None  # rows for the DP, nodes for the MILP


def solve(
    problem: Problem,
    engine: str = "auto",
    baseline: Value = None,
    opening: Sequence[Move] = (),
    time_limit: float = TIME_LIMIT,
) -> Solution:
    """The best plan that starts with the moves of `opening`."""
    if engine not in ENGINES:
        hint = did_you_mean(str(engine), ENGINES, f"choose from {', '.join(ENGINES)}")
        raise DataError(f"unknown engine {engine!r}; {hint}")
    failures: dict[str, EngineError] = {}
    for attempt in _attempts(problem, engine):
        try:
            with problem.tracing:
                if attempt.engine == "dp":
                    return _by_dp(problem, opening, attempt.allowance or DP_ROWS)
                nodes = None if attempt.allowance is None else int(attempt.allowance)
                return _by_milp(problem, opening, baseline, time_limit, nodes)
        except EngineError as error:
            failures[attempt.engine] = error
            if error.timed_out:  # going on would make the plan depend on the machine's load
                break
    first, *others = failures.values()
    for other in others:
        first.message += f"; and {f'at line {other.line}, ' * bool(other.line)}{other.message}"
    raise first


def _attempts(problem: Problem, engine: str) -> Iterator[_Attempt]:
    """Cheapest first, by estimate. The DP projects its work and gives up before doing it."""
    if engine != "auto":
        yield _Attempt(engine, None)
        return
    dp = problem.spec.artifacts.dp
    if not dp.OBSTACLE:
        # What the MILP should cost, in rows of the DP.
        yield _Attempt("dp", 1e9 if dp.SWITCHES_STATE else min(1e9, 5e5 + 2e4 * problem.steps))
        yield _Attempt("milp", 20_000)
        yield _Attempt("dp", None)
    yield _Attempt("milp", None)


def _by_dp(problem: Problem, opening: Sequence[Move], rows: float) -> Solution:
    dp = problem.spec.artifacts.dp
    if dp.OBSTACLE:
        raise EngineError(*dp.OBSTACLE)
    try:
        bound, moves = dp.Sweep(rows, problem.decisions, opening).solve(dp.sweep, problem.values)
    except OverflowError as error:
        line = problem.spec.artifacts.line_of(error)
        raise EngineError("a number is too large for the DP", line) from None
    value = problem.value_of(moves)
    if value is None or abs(value - bound) > 1e-6 + 1e-11 * abs(bound):
        raise EngineError(f"the DP's optimum is {bound}, but on replay its plan gives {value}")
    return Solution(value, moves, "dp")


def _by_milp(
    problem: Problem, opening: Sequence[Move], baseline: Value, seconds: float, nodes: int | None
) -> Solution:
    model = problem.spec.artifacts.model
    moves = model.solve(
        model.unroll, problem.values, problem.value_of, baseline, opening, seconds, nodes
    )
    return Solution(problem.value_of(moves), moves, "milp")
