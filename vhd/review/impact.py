"""How far a change moves the reference values and the optimal plans, on shared instances."""

from collections.abc import Iterable, Iterator
from statistics import fmean
from time import process_time

from attrs import define, field

from vhd.compiler.errors import VhdError
from vhd.compiler.support.numbers import Value, equal
from vhd.review.draws import Verdict, judge
from vhd.review.outcomes import alike, failure
from vhd.review.versions import NEW, Versions
from vhd.runtime.calls import Malformed, read_arguments
from vhd.runtime.instance import Instance
from vhd.runtime.problem import Problem

DRAWS = 30
SECONDS = 1.5  # of CPU time, after which no further instance is begun
LEAST_DRAWS = 3
REFERENCES = ("optimum", "baseline", "gap")


@define
class Movement:
    old: float  # means over the instances that both versions solve
    new: float
    moved: float  # the share of them on which it differs


@define
class Impact:
    """Each share is of the `compared` instances, those that both versions solve."""

    source: str  # "draws" or "dataset"
    instances: int = 0
    compared: int = 0
    optimum: Movement | None = None
    baseline: Movement | None = None
    gap: Movement | None = None
    plan_illegal: float | None = None
    plan_not_optimal: float | None = None  # legal, but beaten
    data_changed: float | None = None
    admitted: dict[str, int] = field(factory=lambda: {"old": 0, "new": 0})
    errors: dict[str, int] = field(factory=lambda: {"old": 0, "new": 0})
    first_error: str | None = None


def within_time(pairs: Iterable[tuple[Problem, Problem]]) -> Iterator[tuple[Problem, Problem]]:
    deadline = process_time() + SECONDS
    for made, pair in enumerate(pairs, 1):
        yield pair
        if made >= DRAWS or process_time() > deadline + SECONDS * (made < LEAST_DRAWS):
            return


def measure(versions: Versions, pairs: Iterable[tuple[Problem, Problem]], source: str) -> Impact:
    impact, solved = Impact(source), list[tuple[Instance, Instance]]()
    try:
        for problems in pairs:
            old, new = map(judge, problems)
            _count(impact, old, new, problems[0].seed)
            if old.instance and new.instance:
                solved.append((old.instance, new.instance))
    except VhdError as error:  # one version cannot even draw
        impact.first_error = f"{getattr(error, 'path', '')}: {failure(error)['error']}".lstrip(": ")
    if not solved:
        return impact
    impact.compared = len(solved)
    for name in REFERENCES:
        before, after = ([getattr(each, name) for each in side] for side in zip(*solved))
        moved = fmean(not equal(a, b) for a, b in zip(before, after))
        setattr(impact, name, Movement(fmean(before), fmean(after), moved))
    values = [(_old_plan_in_new(versions, old, new), new) for old, new in solved]
    impact.plan_illegal = fmean(value is None for value, _ in values)
    impact.plan_not_optimal = fmean(
        value is not None and _beaten(value, new) for value, new in values
    )
    names = [
        (a.name, b.name) for a, b in versions.pairing.symbols.pairs if a.kind in ("set", "param")
    ]
    impact.data_changed = fmean(
        not all(alike(old.problem.values[a], new.problem.values[b]) for a, b in names)
        for old, new in solved
    )
    return impact


def _count(impact: Impact, old: Verdict, new: Verdict, seed: int | None) -> None:
    impact.instances += 1
    for side, verdict in (("old", old), ("new", new)):
        impact.admitted[side] += verdict.admitted
        impact.errors[side] += bool(verdict.error)
        if verdict.error and not impact.first_error:
            impact.first_error = f"in the {side} version, at seed {seed}: {verdict.error}"


def _beaten(value: Value, instance: Instance) -> bool:
    # Two solves of one real-valued problem may end a little apart.
    lead = instance.problem.spec.sense * (instance.optimum - value)
    return bool(lead > 1e-6 * instance.gap) and not equal(value, instance.optimum)


def _old_plan_in_new(versions: Versions, old: Instance, new: Instance) -> Value:
    """Its objective, or None if it is not legal."""
    problem, steps = new.problem, [versions.step_for(NEW, step) for step in old.plan]
    if any(step["action"] not in problem.spec.interface["actions"] for step in steps):
        return None
    try:
        moves = [(s["action"], read_arguments(problem, s["action"], s["args"])) for s in steps]
        return problem.value_of(moves)
    except (Malformed, ArithmeticError):
        return None
