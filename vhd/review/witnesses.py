"""Searches small instances, smallest first, for calls on which two versions differ."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from random import Random
from time import process_time
from typing import Any

from attrs import frozen

from vhd.compiler.compare import Change
from vhd.compiler.compare.changes import Kind
from vhd.compiler.errors import VhdError
from vhd.review.draws import judge, passes_early, shared_draws
from vhd.review.outcomes import Comparer, Outcome, Table, alike, failure
from vhd.review.trials import planned, wandering
from vhd.review.versions import NEW, OLD, SIDES, Versions
from vhd.runtime.problem import Problem, Step

SECONDS = 1.5  # of CPU time, for all the kinds together
# The most members that a set has in each round; None leaves it as written.
FIRST_SIZES = (1, 1, 2, 2, 2, 2, 3, 3, 3, 3)
LATER_SIZES = (None, 3, 2, None, 4)
WALKS = 3
EARLY_ATTEMPTS = 20

IN_PLAY: tuple[Kind, ...] = (
    "constraint",
    "transition",
    "objective",
    "visibility",
    "budget",
    "interface",
)
# The kinds of change that can show in each aspect of an outcome, the likeliest first.
CAUSES: dict[str, tuple[Kind, ...]] = {
    "call": ("constraint", "budget", "interface", "transition"),
    "bounds": ("constraint",),
    "state": ("transition", "objective", "visibility", "interface"),
    "objective": ("objective", "transition", "budget"),
    "goal": ("objective",),
    "given": ("visibility", "interface"),
    "revealed": ("visibility", "transition"),
    "said": ("visibility", "transition"),
    "cost": ("budget",),
    "calls_left": ("budget",),
    "turns_left": ("budget",),
    "error": ("transition", "budget", "constraint", "objective", "visibility"),
}
PARTING = {"call", "error", "actions", "at", "done"}  # after these, later calls compare nothing


@frozen
class Witness:
    """The two versions agree on all of `calls` but the last, or at the start if there are none."""

    kind: Kind
    seed: int | None
    level: str | None
    data: dict[str, Any]  # as `--data` takes it, in the old version's names
    calls: list[Step]
    old: Outcome
    new: Outcome


def find_witnesses(
    versions: Versions, changes: Sequence[Change], seconds: float = SECONDS
) -> list[Witness]:
    """At most one for each kind. With no change but wording, it looks for any difference."""
    return _Search(versions, changes).run(seconds)


def unwitnessed(changes: Sequence[Change], witnesses: Sequence[Witness]) -> list[Kind]:
    """One witness serves all the kinds that a single edit has."""
    kinds = {witness.kind for witness in witnesses}
    lines = {change.new.line for change in changes if change.kind in kinds}
    left = (c.kind for c in changes if c.kind != "wording" and c.new.line not in lines)
    return list(dict.fromkeys(left))


class _Search:
    def __init__(self, versions: Versions, changes: Sequence[Change]) -> None:
        self.versions, self.changes = versions, changes
        self.kinds = {change.kind for change in changes} - {"wording"}
        self.found: dict[Kind, Witness] = {}
        self.rng = Random(0)
        declared = {s.name for f in (versions.pairing.old, versions.pairing.new) for s in f.symbols}
        reworded = any(change.kind == "wording" for change in changes)
        self.comparer = Comparer(declared, versions.old_names(), not reworded)
        self.literal = Comparer(declared, {}, False)

    def wanted(self, *kinds: Kind) -> bool:
        if not self.kinds:
            return not self.found
        return not set(kinds).isdisjoint(unwitnessed(self.changes, list(self.found.values())))

    def run(self, seconds: float) -> list[Witness]:
        searches: list[tuple[tuple[Kind, ...], Callable[[int, int | None], Iterator[None]]]] = [
            (IN_PLAY, self.in_play),
            (("distribution",), self.in_draws),
            (("default",), self.in_defaults),
        ]
        if self.kinds:
            searches.append((("admission",), self.in_admission))
        deadline, seed = process_time() + seconds, 0
        while active := [each for each in searches if self.wanted(*each[0])]:
            later = LATER_SIZES[seed % len(LATER_SIZES)]
            most = FIRST_SIZES[seed] if seed < len(FIRST_SIZES) else later
            for kinds, search in active:
                with suppress(VhdError):  # the old version cannot draw at this size
                    for _ in search(seed, most):
                        if not self.wanted(*kinds) or process_time() > deadline:
                            break
            seed += 1
            if process_time() > deadline:
                break
        return list(self.found.values())

    def keep(
        self,
        kind: Kind,
        problem: Problem,
        calls: list[Step],
        outcomes: Sequence[Outcome],
        level: str | None = None,
    ) -> None:
        witness = Witness(kind, problem.seed, level, problem.data(), calls, *outcomes)
        self.found.setdefault(kind, witness)

    def small(self, seed: int, most: int | None) -> Problem:
        family, sizes = self.versions.families[OLD], self.versions.sizes(OLD, most)
        for attempt in range(EARLY_ATTEMPTS):
            if passes_early(problem := Problem(family, sizes, seed, None, attempt)):
                break
        return problem

    def in_play(self, seed: int, most: int | None) -> Iterator[None]:
        old = self.small(seed, most)
        try:
            tables = Table(old), Table(self.versions.with_same_data(old))
        except VhdError as error:
            if kind := next((k for k in CAUSES["error"] if k in self.kinds), None):
                self.keep(kind, old, [], [{"starts": True}, failure(error)])
            return
        for side in SIDES:
            problem = tables[side].problem
            walks = (wandering(problem, self.rng) for _ in range(WALKS))
            # Solving is dear, so it waits until chance has had a few tries.
            plans = planned(problem) if self.kinds and most and seed % 3 == 2 else iter(())
            for steps in chain(*walks, plans):
                own = [self.versions.step_for(OLD, step) for step in steps] if side else steps
                self.try_calls(tables, own, self.comparer)
                if "interface" in self.kinds and self.wanted("interface"):
                    self.try_calls(tables, own, self.literal)
                yield

    def first_difference(
        self, tables: Sequence[Table], steps: list[Step], comparer: Comparer
    ) -> tuple[Kind, int, list[Outcome]] | None:
        literal = comparer is self.literal
        carried = steps if literal else [self.versions.step_for(NEW, step) for step in steps]
        for made, pair in enumerate(
            zip(tables[OLD].outcomes(steps), tables[NEW].outcomes(carried))
        ):
            aspects = comparer.differences(*pair)
            for aspect in aspects:
                kind = self.cause(aspect, pair, literal)
                if kind and kind not in self.found:
                    shown = {*aspects, "call", "why"} if aspect in PARTING else {aspect}
                    return kind, made, _trimmed(pair, shown)
            if not PARTING.isdisjoint(aspects):
                break
        return None

    def cause(self, aspect: str, pair: Sequence[Outcome], literal: bool) -> Kind | None:
        causes = CAUSES.get(aspect, ("transition", "interface"))
        if literal:
            return "interface" if "interface" in causes else None
        if (
            aspect == "state"
            and pair[OLD].get(aspect, {}).keys() == pair[NEW].get(aspect, {}).keys()
        ):
            totals = self.versions.families[OLD].interface["totals"]
            moved = (k for k, v in pair[OLD][aspect].items() if not alike(v, pair[NEW][aspect][k]))
            causes = (
                ("objective", "transition") if all(k in totals for k in moved) else ("transition",)
            )
        if not self.kinds:
            return causes[0]
        return next((kind for kind in (*causes, *IN_PLAY) if kind in self.kinds), None)

    def try_calls(self, tables: Sequence[Table], steps: list[Step], comparer: Comparer) -> None:
        if not (found := self.first_difference(tables, steps, comparer)):
            return
        steps = steps[: found[1]]
        for k in reversed(range(len(steps) - 1)):
            fewer = steps[:k] + steps[k + 1 :]
            again = self.first_difference(tables, fewer, comparer)
            if again and again[0] == found[0]:
                found, steps = again, fewer[: again[1]]
        self.keep(found[0], tables[OLD].problem, steps, found[2])

    def in_defaults(self, seed: int, most: int | None) -> Iterator[None]:
        old = self.small(seed, most)
        problems, paths = (old, self.versions.with_same_data(old)), list[list[Outcome]]()
        for side, problem in enumerate(problems):
            try:
                moves, baseline = problem.default_path()
            except VhdError as error:
                paths.append([failure(error)])
                continue
            steps = [problem.step_of(move) for move in moves]
            steps = [self.versions.step_for(OLD, step) for step in steps] if side else steps
            paths.append([{"default": step, "baseline": baseline} for step in steps])
        for made, pair in enumerate(zip(*paths)):
            if not alike(pair[OLD].get("default"), pair[NEW].get("default")):
                self.keep("default", old, [each["default"] for each in paths[OLD][:made]], pair)
                break
        yield

    def in_draws(self, seed: int, most: int | None) -> Iterator[None]:
        versions = self.versions
        levels = dict.fromkeys(level for family in versions.families for level in family.levels)
        # Shrinking the sets would hide a change to their sizes.
        tries = [(None, versions.sizes(OLD, most)), (None, {}), *((level, {}) for level in levels)]
        for level, sizes in tries if seed % 4 == 0 else tries[:1]:
            drawn: list[Outcome] = []
            try:
                old = Problem(versions.families[OLD], sizes, seed, level)
            except VhdError as error:
                with suppress(VhdError):
                    new = Problem(versions.families[NEW], sizes, seed, level)
                    drawn = [
                        failure(error),
                        {"drawn": {k: len(v) for k, v in new.sets.ranges.items()}},
                    ]
                    self.found["distribution"] = Witness(
                        "distribution", seed, level, sizes, [], *drawn
                    )
                continue
            try:
                values = old.values, versions.with_same_draws(old, level, sizes, 0).values
            except VhdError as error:
                drawn = [{"drawn": {k: len(v) for k, v in old.sets.ranges.items()}}, failure(error)]
            else:
                drawn = self.first_redrawn(values)
            if drawn:
                witness = Witness("distribution", seed, level, sizes, [], *drawn)
                self.found.setdefault("distribution", witness)
            yield

    def first_redrawn(self, values: Sequence[dict[str, Any]]) -> list[Outcome]:
        for pair in self.versions.pairing.symbols.pairs:
            if pair[OLD].kind in ("set", "param"):
                both = [each[symbol.name] for each, symbol in zip(values, pair)]
                both = [len(value) if isinstance(value, range) else value for value in both]
                if not alike(*both):
                    return [{"drawn": {s.name: value}} for s, value in zip(pair, both)]
        return []

    def in_admission(self, seed: int, most: int | None) -> Iterator[None]:
        draws = shared_draws(self.versions, None, self.versions.sizes(OLD, most), seed)
        for problems in islice(draws, 1):
            verdicts = [judge(problem) for problem in problems]
            if verdicts[OLD].admitted != verdicts[NEW].admitted:
                outcomes = [
                    {"admitted": v.admitted, "why": v.rejection or v.error}
                    | ({"gap": v.instance.gap} if v.instance else {})
                    for v in verdicts
                ]
                self.keep(
                    "admission", problems[OLD], [], _trimmed(outcomes, {*outcomes[OLD], "gap"})
                )
            yield


def _trimmed(pair: Sequence[Outcome], aspects: set[str]) -> list[Outcome]:
    """Only these aspects, and of the state only what differs."""
    kept = [{k: v for k, v in each.items() if k in aspects and v is not None} for each in pair]
    states = [each.get("state", {}) for each in kept]
    for each, own, other in zip(kept, states, states[::-1]):
        if own:
            each["state"] = {k: v for k, v in own.items() if not alike(v, other.get(k))}
    return [{k: v for k, v in each.items() if v != {}} for each in kept]
