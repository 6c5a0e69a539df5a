"""Draws of the hidden params that agree with what a seat has seen, by Metropolis sampling."""

import math
from collections import Counter
from collections.abc import Iterable
from random import Random
from statistics import fmean
from typing import Any

from vhd.compiler.support.numbers import Value
from vhd.runtime.players.evidence import CONTRADICTION, Observation, cell_misfit, foreseen
from vhd.runtime.players.prior import Cell, Prior, descendants, relatives
from vhd.runtime.players.seat import Seat
from vhd.runtime.problem import Problem

DRAWS = 32
WARM_UP = 6  # sweeps before the first draw is kept
PROPOSALS = 240  # in an update, at least, however few cells are unknown
WITNESSES = 8  # draws that are asked whether a sight is news

Draw = dict[Cell, Value]


class Belief:
    def __init__(self, seat: Seat, rng: Random) -> None:
        self.seat, self.rng = seat, rng
        self.prior = prior = Prior(seat.public, seat.level, seat.overridden, rng)
        self.unknown = [c for cells in prior.cells.values() for c in cells if not c.known]
        self.draws: list[Draw] = [self._current(self.unknown) for _ in range(DRAWS)]
        self._chain = seat.imagine(prior.values)
        self._observations: list[Observation] = []
        self._read: set[Cell] = set()  # by the calls so far
        self._play_misfit = 0.0
        self._cell_misfits: dict[tuple[Any, ...], float] = {}
        names = prior.names_in_play(seat.public)
        self._in_play = {cell for cell in self.unknown if cell.name in names}
        self._reveal()
        self._sample(self.unknown)
        self.update()

    def update(self) -> None:
        """Takes in what the seat has seen since the last update."""
        changed, seat = self._reveal(), self.seat
        fresh = seat.sights[len(self._observations) :]
        if not any(not cell.known for cell in self._in_play):
            return
        witnesses = [self._chain, *map(self.problem, self.draws[:: DRAWS // WITNESSES])]
        guesses = [foreseen(problem, seat.calls)[-len(fresh) :] for problem in witnesses]
        news = [Observation(sight, each) for sight, each in zip(fresh, zip(*guesses))]
        self._observations += news
        before, self._read = self._read, self._read | self._reads()
        if any(observation.surprising for observation in news):
            changed += [c for c in self._read - before if not c.known] or self._read
        if changed:
            self._sample(relatives(changed))
            if self._play_misfit >= CONTRADICTION / 2:
                self._sample(relatives(self._read))

    def problem(self, draw: Draw) -> Problem:
        return self.seat.imagine(self.prior.world({c: v for c, v in draw.items() if not c.known}))

    def typical(self) -> Draw:
        """The middle of the draws, cell by cell, unless that does not lead to the state seen."""
        middle = {cell: _middle(cell, [draw[cell] for draw in self.draws]) for cell in self.unknown}
        if self._misfit(self.problem(middle)) > self._misfit(self._chain) + CONTRADICTION / 2:
            middle |= self._current(cell for cell in self._read if not cell.known)
        return middle

    def _current(self, cells: Iterable[Cell]) -> Draw:
        return {cell: cell.home[cell.place] for cell in cells}

    def _reveal(self) -> list[Cell]:
        """Fixes the cells of params that have been revealed, and returns the new ones."""
        prior, revealed = self.prior, []
        for sight in self.seat.sights[len(self._observations) :]:
            for key, value in sight.items():
                cell = prior.revealed(key)
                if cell and not cell.known:
                    cell.known = True
                    prior.put(cell, value)
                    revealed.append(cell)
        self.unknown = [cell for cell in self.unknown if not cell.known]
        following = [cell for cell in descendants(revealed) if not cell.known]
        self._redraw(following)
        return revealed + following

    def _reads(self) -> set[Cell]:
        read = {cell for cell in self.unknown if not cell.index}
        foreseen(self.seat.imagine(self.prior.watched(self.prior.values, read)), self.seat.calls)
        return read

    def _misfit(self, problem: Problem) -> float:
        guesses = foreseen(problem, self.seat.calls)
        return sum(seen.misfit(guess) for seen, guess in zip(self._observations, guesses))

    def _known_misfit(self, cells: list[Cell]) -> float:
        total, remembered = 0.0, self._cell_misfits
        for cell in cells:
            key = (cell.order, *[parent.home[parent.place] for parent in cell.parents])
            if key not in remembered:
                remembered[key] = cell_misfit(self.prior, cell)
            total += remembered[key]
        return total

    def _redraw(self, cells: list[Cell]) -> bool:
        try:
            for cell in cells:
                self.prior.put(cell, self.prior.evaluate(cell, cell.units))
        except ArithmeticError:
            return False
        return True

    def _sample(self, cells: list[Cell]) -> None:
        """Replaces these cells in every draw. Those that cannot bear on play are left alone."""
        wanted = set(relatives(cell for cell in self._in_play if not cell.known))
        sites = []
        for cell in cells:
            if cell.draws and (cell in wanted or not cell.children):
                reach = descendants([cell])
                sites.append(([c for c in reach if not c.known], [c for c in reach if c.known]))
        self._play_misfit = self._misfit(self._chain)
        rounds = math.ceil(PROPOSALS / DRAWS / len(sites)) if sites else 0
        for sweep in range(-WARM_UP, DRAWS):
            for unknown, known in sites * rounds:
                self._propose(unknown, known)
            if sweep >= 0:
                self.draws[sweep] |= self._current(cells)

    def _propose(self, unknown: list[Cell], known: list[Cell]) -> None:
        """Changes the random numbers of the first cell, and keeps the change if it fits."""
        site, rng, old = unknown[0], self.rng, self._current(unknown)
        units, before = site.units, self._known_misfit(known)
        if (known or site in self._read or unknown[1:]) and rng.random() < 0.4:
            step = rng.choice((0.05, 0.25))
            site.units = [(unit + rng.gauss(0, step)) % 1 % 1 for unit in units]
        else:
            site.units = []
        if self._redraw(unknown) and self._accepts(self._known_misfit(known) - before):
            if all(c not in self._read or c.home[c.place] == value for c, value in old.items()):
                return
            misfit = self._misfit(self._chain)
            if self._accepts(misfit - self._play_misfit):
                self._play_misfit = misfit
                return
        site.units = units
        for cell, value in old.items():
            self.prior.put(cell, value)

    def _accepts(self, worsening: float) -> bool:
        return worsening <= 0 or self.rng.random() < math.exp(-worsening)


def _middle(cell: Cell, values: list[Value]) -> Value:
    if cell.kind == "real":
        # Short decimals keep the engines' comparisons exact.
        return values[0] if len(set(values)) == 1 else float(f"{fmean(values):.4g}")
    if cell.kind == "int":
        return round(fmean(values))
    return Counter(values).most_common(1)[0][0]
