"""Chooses which probes are worth a spare turn and their cost."""

import math
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, takewhile
from statistics import fmean

from vhd.compiler.support.numbers import Value
from vhd.compiler.support.scalar import Move, Refusal
from vhd.runtime.players.belief import DRAWS, Belief, Draw
from vhd.runtime.players.cells import Cell, descendants
from vhd.runtime.players.chance import Arguments
from vhd.runtime.players.hindsight import best_plan, outcome
from vhd.runtime.players.seat import Sight, probed
from vhd.runtime.problem import Run

MAX_CANDIDATES = 128  # for each probe
SCENARIOS = 4  # draws that are solved, to see what is at stake
BATCHES = 3  # probes are ranked again each time that one such part of their budget is spent


class Prober:
    def __init__(self, belief: Belief) -> None:
        self.belief, self.seat = belief, belief.seat
        self._declined: list[Move] = []

    def probe(self) -> None:
        """Makes the probes that are worth making before the next move."""
        seat, batch = self.seat, 0
        while self._spare() > 0 and (scopes := list(self._candidates())):
            chosen = [probe for probe, _ in scopes]
            if not self._can_have_all(chosen):
                gains = [w - seat.cost(p) for p, w in zip(chosen, self._worths(scopes))]
                ranked = sorted(range(len(chosen)), key=lambda k: -gains[k])
                worthwhile = [chosen[k] for k in ranked if gains[k] > 0 or not seat.cost(chosen[k])]
                if not worthwhile:
                    self._declined += chosen
                    return
                budget = min(self._spare(), seat.calls_left(worthwhile[0][0]))
                batch = batch or math.ceil(budget / BATCHES)
                chosen = worthwhile[:batch]
            for probe in chosen:
                if self._spare() > 0 and seat.calls_left(probe[0]) > 0:
                    seat.call(probe)
            self.belief.update()

    def _spare(self) -> int:
        """Turns that the longest way to the end does not need."""
        seat = self.seat
        return int(seat.turns_left - (seat.public.decisions - len(seat.moves)))

    def _can_have_all(self, probes: list[Move]) -> bool:
        seat, tools = self.seat, [tool for tool, _ in probes]
        within_limits = all(tools.count(tool) <= seat.calls_left(tool) for tool in set(tools))
        return within_limits and len(probes) <= self._spare() and not any(map(seat.cost, probes))

    def _candidates(self) -> Iterator[tuple[Move, list[Cell]]]:
        """Each probe that would show something new, with the unknown cells behind its answer."""
        belief, seat, read = self.belief, self.seat, set[Cell]()
        if not belief.unknown:
            return
        worlds = []
        for draw in belief.draws[:: DRAWS // 8]:
            problem = seat.imagine(belief.prior.watched(belief.problem(draw).values, read))
            with suppress(Refusal, ArithmeticError):
                worlds.append((problem, Run(problem, seat.moves)))
        behind_state = read | {cell for cell in belief.unknown if not cell.index}
        passed = self._declined + list(
            takewhile(lambda c: c not in seat.moves[-1:], seat.calls[::-1])
        )
        for tool in seat.spec.interface["probes"]:
            if seat.calls_left(tool) <= 0:
                continue
            for probe in islice(Arguments(seat, tool).shuffled(belief.rng, 16), MAX_CANDIDATES):
                if probe in passed:
                    continue
                passed.append(probe)
                read.clear()
                answers: list[Sight] = []
                for problem, run in worlds:
                    with suppress(ArithmeticError):
                        answers.append(probed(problem, run, probe))
                given = {
                    cell
                    for sight in answers
                    for key in sight
                    if (cell := belief.prior.revealed(key))
                }
                scope = [cell for cell in given | read if not cell.known]
                varies = any(answer != answers[0] for answer in answers)
                if varies or any(not cell.known for cell in given):
                    yield probe, scope or [cell for cell in behind_state if not cell.known]

    def _worths(self, scopes: list[tuple[Move, list[Cell]]]) -> list[float]:
        """Splits the value of knowing everything by how far each answer can reorder good plans."""
        belief, opening = self.belief, self.seat.moves
        typical, scenarios = belief.typical(), belief.draws[:: DRAWS // SCENARIOS]
        plans = [[*opening, *best_plan(belief.problem(d), opening)] for d in (typical, *scenarios)]

        def leads(draw: Draw) -> list[Value]:
            problem = belief.problem(draw)
            usual, *others = (outcome(problem, plan) for plan in plans)
            return [0 if None in (usual, other) else other - usual for other in others]

        def swing(cells: list[Cell]) -> float:
            cells = [cell for cell in descendants(cells) if not cell.known]
            mixed = (typical | {cell: draw[cell] for cell in cells} for draw in scenarios)
            return fmean(abs(a - b) for draw in mixed for a, b in zip(leads(draw), expected))

        expected = leads(typical)
        stake = fmean(max(0, *leads(draw)) for draw in scenarios)
        # A signal that play never reads matters through the cells that it is drawn from.
        swings = [
            swing(cells) or swing([p for c in cells for p in c.parents if not p.known]) / 2
            for _, cells in scopes
        ]
        whole = max(swing(belief.unknown), *swings) or 1
        return [stake * (each / whole) ** 2 for each in swings]
