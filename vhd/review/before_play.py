"""Witnesses to what is settled before a player arrives: the draw, the baseline and admission."""

from collections.abc import Callable, Mapping
from contextlib import suppress

from vhd.compiler.errors import VhdError
from vhd.review.draws import Verdict, judge, shared_draws, small_draw
from vhd.review.outcomes import Outcome, Witness, alike, failure, witness_on
from vhd.review.versions import NEW, OLD, Versions
from vhd.runtime.problem import Problem

# Each tries one seed, with at most so many members in a set.
Finder = Callable[[Versions, int, int | None], Witness | None]
FULL_SIZE_EVERY = 4  # seeds


def in_defaults(versions: Versions, seed: int, most: int | None) -> Witness | None:
    old = small_draw(versions, seed, most)
    paths: list[list[Outcome]] = []
    for side, problem in enumerate((old, versions.with_same_data(old))):
        try:
            moves, baseline = problem.default_path()
        except VhdError as error:
            paths.append([failure(error)])
            continue
        steps = [problem.step_of(move) for move in moves]
        steps = [versions.step_for(OLD, step) for step in steps] if side == NEW else steps
        paths.append([{"default": step, "baseline": baseline} for step in steps])
    for made, pair in enumerate(zip(*paths)):
        if not alike(pair[OLD].get("default"), pair[NEW].get("default")):
            return witness_on(old, "default", [each["default"] for each in paths[OLD][:made]], pair)
    return None


def in_draws(versions: Versions, seed: int, most: int | None) -> Witness | None:
    tries: list[tuple[str | None, dict[str, int]]] = [(None, versions.sizes(most))]
    if seed % FULL_SIZE_EVERY == 0:  # shrinking the sets hides a change to their sizes
        levels = dict.fromkeys(level for family in versions.families for level in family.levels)
        tries += [(level, {}) for level in (None, *levels)]
    for level, sizes in tries:
        if outcomes := _drawn(versions, seed, level, sizes):
            return Witness("distribution", seed, level, sizes, [], *outcomes)
    return None


def _drawn(
    versions: Versions, seed: int, level: str | None, sizes: Mapping[str, int]
) -> list[Outcome]:
    try:
        old = Problem(versions.families[OLD], sizes, seed, level)
    except VhdError as error:
        with suppress(VhdError):
            return [failure(error), _sizes(Problem(versions.families[NEW], sizes, seed, level))]
        return []
    try:
        new = versions.with_same_draws(old, level, sizes, 0)
    except VhdError as error:
        return [_sizes(old), failure(error)]
    for pair in versions.pairing.symbols.pairs:
        if pair[OLD].kind in ("set", "param"):
            both = [problem.values[symbol.name] for problem, symbol in zip((old, new), pair)]
            both = [len(value) if isinstance(value, range) else value for value in both]
            if not alike(*both):
                return [{"drawn": {symbol.name: value}} for symbol, value in zip(pair, both)]
    return []


def _sizes(problem: Problem) -> Outcome:
    return {"drawn": {name: len(members) for name, members in problem.sets.ranges.items()}}


def in_admission(versions: Versions, seed: int, most: int | None) -> Witness | None:
    problems = next(shared_draws(versions, None, versions.sizes(most), seed))
    old, new = map(judge, problems)
    if old.admitted == new.admitted:
        return None
    return witness_on(problems[OLD], "admission", [], [_judged(old), _judged(new)])


def _judged(verdict: Verdict) -> Outcome:
    outcome = {
        "admitted": verdict.admitted,
        "why": verdict.rejection or verdict.error,
        "gap": verdict.instance and verdict.instance.gap,
    }
    return {aspect: value for aspect, value in outcome.items() if value is not None}
