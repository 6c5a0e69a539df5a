"""One draw, as each version judges it."""

from collections.abc import Iterator, Mapping
from itertools import count

from attrs import frozen

from vhd.compiler.errors import VhdError
from vhd.review.outcomes import failure
from vhd.review.versions import OLD, Versions
from vhd.runtime import engines
from vhd.runtime.family import MAX_DRAWS, NO_GAP
from vhd.runtime.instance import Instance
from vhd.runtime.problem import Problem

SOLVE_SECONDS = 20.0
SMALL_ATTEMPTS = 20


@frozen
class Verdict:
    instance: Instance | None = None
    rejection: str | None = None  # why it would be redrawn
    error: str | None = None

    @property
    def admitted(self) -> bool:
        return not (self.rejection or self.error)


def judge(problem: Problem) -> Verdict:
    """Solves a draw even if it would be redrawn, so that it can be set beside its twin."""
    early = None
    try:
        with problem.tracing:
            early = problem.replay.admits(problem.values)
            baseline = problem.default_path()[1]
            solution = engines.solve(problem, time_limit=SOLVE_SECONDS)
            instance = Instance(problem, solution, baseline)
            if not early and instance.gap <= 0:
                return Verdict(instance, NO_GAP)
            references = solution.value, baseline, instance.gap
            line = early or problem.replay.admits(problem.values, *references)
    except VhdError as error:
        if not early:
            return Verdict(error=failure(error)["error"])
        instance, line = None, early
    return Verdict(instance, problem.spec.source_line(line).strip() if line else None)


def passes_early(problem: Problem) -> bool:
    """Whether the tests that need no solving let it by. A fault is for `judge` to report."""
    try:
        return not problem.replay.admits(problem.values)
    except ArithmeticError:
        return True


def small_draw(versions: Versions, seed: int, most: int | None) -> Problem:
    """One of the old version's. Some `admit` lines cannot hold at this size, so few are tried."""
    for attempt in range(SMALL_ATTEMPTS):
        problem = Problem(versions.families[OLD], versions.sizes(most), seed, None, attempt)
        if passes_early(problem):
            break
    return problem


def shared_draws(
    versions: Versions, level: str | None, given: Mapping[str, object], first_seed: int = 0
) -> Iterator[tuple[Problem, Problem]]:
    """For each seed, the first attempt that either version would go on to solve."""
    for seed in count(first_seed):
        for attempt in range(MAX_DRAWS):
            old = Problem(versions.families[OLD], given, seed, level, attempt)
            new = versions.with_same_draws(old, level, given, attempt)
            if passes_early(old) or passes_early(new):
                break
        yield old, new
