"""Searches small instances, smallest first, for calls on which two versions differ."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain
from random import Random
from time import process_time

from vhd.compiler.compare import Change
from vhd.compiler.compare.changes import Kind
from vhd.compiler.errors import SpecError, VhdError
from vhd.review.before_play import Finder, in_admission, in_defaults, in_draws
from vhd.review.draws import small_draw
from vhd.review.outcomes import Comparer, Outcome, Table, Witness, alike, failure, witness_on
from vhd.review.trials import planned, wandering
from vhd.review.versions import NEW, OLD, SIDES, Versions
from vhd.runtime.problem import Step

SECONDS = 1.5  # of CPU time, for all the kinds together
# The most members that a set has in each round; None leaves it as written.
FIRST_SIZES = (1, 1, 2, 2, 2, 2, 3, 3, 3, 3)
LATER_SIZES = (None, 3, 2, None, 4)
WALKS = 3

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
            (("distribution",), partial(self.outside_play, in_draws)),
            (("default",), partial(self.outside_play, in_defaults)),
        ]
        if self.kinds:
            searches.append((("admission",), partial(self.outside_play, in_admission)))
        deadline, seed = process_time() + seconds, 0
        while active := [each for each in searches if self.wanted(*each[0])]:
            later = LATER_SIZES[seed % len(LATER_SIZES)]
            most = FIRST_SIZES[seed] if seed < len(FIRST_SIZES) else later
            for kinds, search in active:
                with suppress(VhdError):  # no instance of this size suits both versions
                    for _ in search(seed, most):
                        if not self.wanted(*kinds) or process_time() > deadline:
                            break
            seed += 1
            if process_time() > deadline:
                break
        return list(self.found.values())

    def outside_play(self, search: Finder, seed: int, most: int | None) -> Iterator[None]:
        if witness := search(self.versions, seed, most):
            self.found[witness.kind] = witness
        yield

    def in_play(self, seed: int, most: int | None) -> Iterator[None]:
        old = small_draw(self.versions, seed, most)
        try:
            tables = Table(old), Table(self.versions.with_same_data(old))
        except SpecError as error:
            if kind := next((k for k in CAUSES["error"] if k in self.kinds), None):
                self.found.setdefault(
                    kind, witness_on(old, kind, [], [{"starts": True}, failure(error)])
                )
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
        causes = CAUSES.get(aspect, ("transition", "budget", "interface"))
        if literal:
            return "interface" if _shows_a_name(aspect, pair) else None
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
        self.found[found[0]] = witness_on(tables[OLD].problem, found[0], steps, found[2])


def _shows_a_name(aspect: str, pair: Sequence[Outcome]) -> bool:
    old, new = (outcome.get(aspect) for outcome in pair)
    if aspect == "call":
        return "malformed" in (old, new)
    names = aspect in ("given", "state", "actions") and old is not None and new is not None
    return names and set(old or ()) != set(new or ())


def _trimmed(pair: Sequence[Outcome], aspects: set[str]) -> list[Outcome]:
    """Only these aspects, and of the state only what differs."""
    kept = [{k: v for k, v in each.items() if k in aspects and v is not None} for each in pair]
    states = [each.get("state", {}) for each in kept]
    for each, own, other in zip(kept, states, states[::-1]):
        if own:
            each["state"] = {k: v for k, v in own.items() if not alike(v, other.get(k))}
    return [{k: v for k, v in each.items() if v != {}} for each in kept]
