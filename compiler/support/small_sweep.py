"""The machine that `small_sweep` runs on: a dictionary of states, taken one at a time."""

import math
from collections import deque
from collections.abc import Callable, Iterable
from itertools import product
from typing import Any

from vhd.compiler.errors import NoLegalPlan
from vhd.compiler.support.numbers import Value, finite
from vhd.compiler.support.scalar import Domain, Move, nest

Trail = tuple[Any, Move] | None  # the trail before the last move, and that move
Rows = dict[tuple[Value, ...], tuple[Value, Trail]]


class TooManyRows(Exception):
    pass


class SmallSweep:
    def __init__(self, most_rows: float, opening: Iterable[Move] = ()) -> None:
        """Gives up at an action with more than `most_rows` states times options."""
        self.most_rows, self.opening = most_rows, deque(opening)
        self.forced: Move | None = None
        self.states = 1  # at the last action: if they are growing fast, giving up sooner is cheaper
        self.options: dict[str, tuple[list[Domain], list[Move]]] = {}

    def solve(
        self, program: Callable[..., Rows], data: dict[str, Value]
    ) -> tuple[Value, list[Move]]:
        rows = program(data, self)
        if not rows:
            raise NoLegalPlan("no plan is legal: each one breaks a `require`")
        score, trail = rows[()]
        plan = []
        while trail:
            trail, move = trail
            plan.append(move)
        return finite(score) * self.sense, plan[::-1]

    def weigh(self, maximize: bool, weights: dict[str, Value]) -> dict[str | None, Value]:
        self.sense = 1 if maximize else -1
        return {None: self.sense, **{total: w * self.sense for total, w in weights.items()}}

    def start(self) -> Rows:
        return {(): (0, None)}

    def keep(self, rows: Rows, key: tuple[Value, ...], score: Value, trail: Trail) -> None:
        held = rows.get(key)
        if held is None or score > held[0] or score != score:  # a NaN stays, to be reported
            rows[key] = score, trail

    def joined(self, rows: Rows, more: Rows) -> Rows:
        for key, best in more.items():
            self.keep(rows, key, *best)
        return rows

    def each(self, rows: Rows, play: Callable[..., None]) -> None:
        for key, (score, trail) in rows.items():
            play(score, trail, *key)

    def decide(self, rows: Rows) -> Rows:
        self.forced = self.opening.popleft() if rows and self.opening else None
        return {}

    def act(
        self, rows: Rows, name: str, domains: Callable[[], list[Domain]], play: Callable[..., None]
    ) -> None:
        if not rows or (self.forced and self.forced[0] != name):
            return
        moves = [self.forced] if self.forced else self._moves(name, domains())
        growth, self.states = len(rows) / self.states, len(rows)
        if len(rows) * len(moves) * (2.5 if growth > 3 else 1) > self.most_rows:
            raise TooManyRows
        for key, (score, trail) in rows.items():
            for move in moves:
                play(score, (trail, move), *key, *move[1])

    def _moves(self, name: str, domains: list[Domain]) -> list[Move]:
        if name not in self.options or self.options[name][0] != domains:
            sizes = (max(0, high - low + 1) for domain in domains for low, high in domain.bounds)
            # A wide action soon makes many states, so there is no point in starting on it.
            if math.prod(sizes) > self.most_rows / 4:
                raise TooManyRows
            self.options[name] = (
                domains,
                [(name, [*each]) for each in product(*map(_values, domains))],
            )
        return self.options[name][1]

    def frozen(self, array: Value, rank: int) -> Value:
        return tuple(array) if rank == 1 else tuple([self.frozen(row, rank - 1) for row in array])

    def thawed(self, array: Value, rank: int) -> Value:
        return list(array) if rank == 1 else [self.thawed(row, rank - 1) for row in array]


def _values(domain: Domain) -> list[Value]:
    cells = [
        (False, True) if domain.kind == "bool" else range(low, high + 1)
        for low, high in domain.bounds
    ]
    return [nest(list(each), domain.axes) for each in product(*cells)]
