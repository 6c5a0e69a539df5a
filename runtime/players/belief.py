"""Draws of the hidden params that agree with what a seat has seen, by Metropolis sampling."""

import math
from collections import Counter
from collections.abc import Iterable
from random import Random
from statistics import fmean
from typing import Any

from vhd.compiler.support.numbers import Value
from vhd.runtime.players.cells import Cell, descendants, relatives
from vhd.runtime.players.evidence import Observation, cell_misfit, copied, foreseen
from vhd.runtime.players.prior import Prior, spread_units
from vhd.runtime.players.seat import Seat, Sight
from vhd.runtime.problem import Problem

DRAWS = 32
WARM_UP = 6  # sweeps before the first draw is kept
SWEEP = 8  # proposals and likelihoods between two draws, at least, however few cells are unknown
WITNESSES = 8  # draws that are asked whether a sight is news

Draw = dict[Cell, Value]


class Belief:
    def __init__(self, seat: Seat, rng: Random) -> None:
        self.seat, self.rng = seat, rng
        self.prior = prior = Prior(seat, rng)
        self.unknown = [c for cells in prior.cells.values() for c in cells if not c.known]
        self.draws: list[Draw] = [self._current(self.unknown) for _ in range(DRAWS)]
        self._chain = seat.imagine(prior.values)
        self._observations: list[Observation] = []
        self._read: set[Cell] = set()  # by the calls so far
        self._play_misfit = 0.0
        self._cell_misfits: dict[tuple[Any, ...], float] = {}
        names = prior.names_in_play()
        self._in_play = {cell for cell in self.unknown if cell.name in names}
        self._learn(_revealed(prior, seat.sights))
        self._sample(self.unknown)
        self.update()

    def update(self) -> None:
        """Takes in what the seat has seen since the last update."""
        seat, prior = self.seat, self.prior
        fresh = seat.sights[len(self._observations) :]
        changed = self._learn(_revealed(prior, fresh))
        if not self.uncertain:
            self._observations += (Observation(sight, ()) for sight in fresh)
            return
        witnesses = [self._current(self.unknown), *self.draws[:: DRAWS // WITNESSES]]
        guesses = [foreseen(self.problem(draw), seat.calls)[-len(fresh) :] for draw in witnesses]
        before, self._read = self._read, self._read | self._reads()
        news = [Observation(sight, each) for sight, each in zip(fresh, zip(*guesses))]
        self._observations += news
        if any(observation.surprising for observation in news):
            moved = seat.calls[-1:] == seat.moves[-1:]  # a probe may ask of old cells as well
            suspects = [c for c in (self._read - before if moved else self._read) if not c.known]
            last = [each[-1] for each in guesses]
            changed += self._learn(dict(copied(suspects, witnesses, last, fresh[-1])))
            if not (all(each.only_totals_differ for each in news) and self._past(suspects)):
                changed += suspects or self._read
        if changed:
            self._sample(relatives(changed))
            if self._contradicted(self._chain):
                self._sample(relatives(self._read))

    @property
    def uncertain(self) -> bool:
        """Whether play reads anything that is still unknown."""
        return not all(cell.known for cell in self._in_play)

    def problem(self, draw: Draw) -> Problem:
        return self.seat.imagine(self.prior.world({c: v for c, v in draw.items() if not c.known}))

    def typical(self) -> Draw:
        """The middle of the draws, cell by cell, unless that does not lead to the state seen."""
        middle = {cell: _middle(cell, [draw[cell] for draw in self.draws]) for cell in self.unknown}
        if self._contradicted(self.problem(middle)):
            middle |= self._current(cell for cell in self._read if not cell.known)
        return middle

    def _current(self, cells: Iterable[Cell]) -> Draw:
        return {cell: cell.home[cell.place] for cell in cells}

    def _learn(self, values: Draw) -> list[Cell]:
        """Fixes these cells, and returns those that this changes."""
        learnt = [cell for cell in values if not cell.known]
        for cell in learnt:
            cell.known = True
            self.prior.put(cell, values[cell])
        self.unknown = [cell for cell in self.unknown if not cell.known]
        following = [cell for cell in descendants(learnt) if not cell.known]
        self._redraw(following)
        return learnt + following

    def _past(self, cells: list[Cell]) -> bool:
        """Whether these and their relatives all belong to past rounds of play's main loop."""
        axis, now = self.seat.round or ("", 0)
        params = self.seat.spec.interface["params"]
        return bool(cells) and all(
            any(name == axis and k < now for name, k in zip(params[cell.name]["axes"], cell.index))
            for cell in relatives(cells)
        )

    def _contradicted(self, problem: Problem) -> bool:
        guesses = foreseen(problem, self.seat.calls)
        return any(seen.contradicts(guess) for seen, guess in zip(self._observations, guesses))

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
        reach = {c: descendants([c]) for c in cells if c.draws and (c in wanted or not c.children)}
        # A cell that no evidence bears on takes evenly spread values, whose mean is steadier.
        free = {
            site: spread_units(DRAWS, site.draws, self.rng)
            for site, reached in reach.items()
            if not any(cell.known or cell in self._read for cell in reached)
        }
        bound = [site for site in reach if site not in free]
        work = sum(1 + sum(cell.known for cell in reach[site]) for site in bound)
        bound *= math.ceil(SWEEP / max(1, work))
        self._play_misfit = self._misfit(self._chain)
        for sweep in range(-WARM_UP, DRAWS):
            for site in bound:
                self._step(site, self.rng.choice(bound), reach)
            if sweep >= 0:
                for site, units in free.items():
                    self._propose({site: units[sweep]}, reach[site])
                self.draws[sweep] |= self._current(cells)

    def _step(self, site: Cell, other: Cell, reach: dict[Cell, list[Cell]]) -> None:
        """Proposes random numbers near the cell's, or none, which stands for fresh ones."""
        size = self.rng.choice((0.05, 0.25, 0, 0, 0))
        # Twice, since the remainder of a tiny negative number rounds to 1.
        units = [(u + self.rng.gauss(0, size)) % 1 % 1 for u in site.units] if size else []
        self._propose({site: units}, reach[site])
        # Where a sum or a count is known, one cell can change only if another does too.
        shared = any(cell in self._read or cell in reach[other] for cell in reach[site])
        if shared and other.name == site.name and other is not site and self.rng.random() < 0.5:
            both = sorted({*reach[site], *reach[other]}, key=hash)
            self._propose({site: other.units, other: site.units}, both)

    def _propose(self, proposed: dict[Cell, list[float]], reached: list[Cell]) -> None:
        """Changes the random numbers behind some cells, and keeps the change if it fits."""
        unknown, known = [c for c in reached if not c.known], [c for c in reached if c.known]
        old, before = self._current(unknown), self._known_misfit(known)
        units = {site: site.units for site in proposed}
        for site in proposed:
            site.units = proposed[site]
        if self._redraw(unknown) and self._accepts(self._known_misfit(known) - before):
            if all(c not in self._read or c.home[c.place] == value for c, value in old.items()):
                return
            misfit = self._misfit(self._chain)
            if self._accepts(misfit - self._play_misfit):
                self._play_misfit = misfit
                return
        for site in units:
            site.units = units[site]
        for cell, value in old.items():
            self.prior.put(cell, value)

    def _accepts(self, worsening: float) -> bool:
        return worsening <= 0 or self.rng.random() < math.exp(-worsening)


def _revealed(prior: Prior, sights: Iterable[Sight]) -> Draw:
    parts = (part for sight in sights for part in sight.items())
    return {cell: value for key, value in parts if (cell := prior.revealed(key))}


def _middle(cell: Cell, values: list[Value]) -> Value:
    if cell.kind == "real":
        # Short decimals keep the engines' comparisons exact.
        return values[0] if len(set(values)) == 1 else float(f"{fmean(values):.4g}")
    if cell.kind == "int":
        return round(fmean(values))
    return Counter(values).most_common(1)[0][0]
