"""How badly guessed values fit what has been seen, as minus the log of a likelihood."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from random import Random

from vhd.compiler.support.numbers import Value, equal
from vhd.compiler.support.scalar import Move, Refusal
from vhd.runtime.players.cells import Cell
from vhd.runtime.players.prior import NUMERIC, Prior, deviation, spread_units
from vhd.runtime.players.seat import Key, Sight, sights
from vhd.runtime.problem import Problem

CONTRADICTION = 12.0  # finite, so that a guess which contradicts less is still preferred


@cache
def _noises(draws: int) -> list[list[float]]:
    return spread_units((1, 10, 16, 24)[min(draws, 3)], draws, Random(draws))


def cell_misfit(prior: Prior, cell: Cell) -> float:
    """For a known cell, given its parents. Its rule is simulated, and the results are smoothed."""
    seen = cell.home[cell.place]
    try:
        values = [prior.evaluate(cell, list(units)) for units in _noises(cell.draws)]
    except ArithmeticError:
        return 2 * CONTRADICTION
    if cell.kind not in NUMERIC:
        share = values.count(seen) / len(values)
        return -math.log(share + 0.01 * bool(cell.draws)) if share or cell.draws else CONTRADICTION
    width = 0.6 * deviation(values) + 0.05 * prior.spread[cell.name] + 1e-9
    density = 0.0
    for value in values:
        distance = (value - seen) / width
        tail = 1 + distance * distance  # heavy, so that a distant guess is still drawn nearer
        density += 1 / (tail * tail * tail)
    return -math.log(density / width + 1e-300)


def foreseen(problem: Problem, calls: Sequence[Move]) -> list[Sight]:
    """What the calls would show in a guessed problem. After one that fails there, nothing."""
    found: list[Sight] = []
    with suppress(Refusal, ArithmeticError):
        found.extend(sights(problem, calls))
    return found + [{}] * (len(calls) + 1 - len(found))


def copied(
    cells: Iterable[Cell], draws: Sequence[Mapping[Cell, Value]], guesses: list[Sight], seen: Sight
) -> Iterator[tuple[Cell, Value]]:
    """Each real cell that a part of the sight repeats in every draw, with the value seen there."""
    keys = [key for key in seen if key[2] == "real" and all(key in guess for guess in guesses)]
    for cell in cells:
        values = [draw[cell] for draw in draws]
        for key in keys if cell.kind == "real" and len(set(values)) > 3 else ():
            if all(equal(value, guess[key]) for value, guess in zip(values, guesses)):
                yield cell, seen[key]


class Observation:
    """One sight, with the scale on which to judge a miss of each of its numbers."""

    def __init__(self, sight: Sight, guesses: Iterable[Sight]) -> None:
        self.sight, others = sight, [guess for guess in guesses if guess != sight]
        self.surprising = bool(others)
        self.only_totals_differ = all(
            key[0] == "total" or guess.get(key) == seen
            for guess in others
            for key, seen in sight.items()
        )
        self._widths = {
            key: 0.2 * deviation([seen, *(guess.get(key, seen) for guess in others)])
            or 0.05 * (1 + abs(seen))
            for key, seen in sight.items()
            if key[2] in NUMERIC
        }

    def contradicts(self, guess: Sight) -> bool:
        """Reals are left out, since a guess only ever comes near them."""
        seen = self.sight
        return guess.keys() != seen.keys() or any(
            k[2] != "real" and guess[k] != seen[k] for k in seen
        )

    def misfit(self, guess: Sight) -> float:
        if guess == self.sight:
            return 0.0
        total = CONTRADICTION * (len(guess) > len(self.sight))
        for key, seen in self.sight.items():
            if key not in guess:
                total += CONTRADICTION
            elif guess[key] != seen:
                total += self._miss(key, guess[key], seen)
        return total

    def _miss(self, key: Key, guessed: Value, seen: Value) -> float:
        if key not in self._widths:
            return CONTRADICTION
        distance = (guessed - seen) / self._widths[key]
        return 2 * math.log1p(distance * distance) + CONTRADICTION / 2 * (key[2] == "int")
