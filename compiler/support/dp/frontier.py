"""Sets of rows at rest between two stretches of play, and the points where they meet."""

from collections.abc import Callable, Sequence

import numpy as np

from vhd.compiler.errors import EngineError
from vhd.compiler.support.dp.columns import Array, Column, hull, raw
from vhd.compiler.support.dp.merging import best_rows, keys_of
from vhd.compiler.support.dp.tables import Table, align
from vhd.compiler.support.numbers import Value

MAX_FRONTIER_BYTES = 1_000_000_000
_MERGE_EVERY = 1 << 21
_WORTH_COMPARING = 600


def columns_in(values: Sequence[Value]) -> list[Column]:
    cells = (cell for v in values for cell in (v.cells if type(v) is Table else (v,)))
    return [cell for cell in cells if type(cell) is Column]


def mapped(values: Sequence[Value], change: Callable[[Array], Array]) -> list[Value]:
    """Copies of the values, with each column's array changed."""

    def cell(value: Value) -> Value:
        return Column(change(value.values), value.bounds) if type(value) is Column else value

    return [v.with_cells([*map(cell, v.cells)]) if type(v) is Table else cell(v) for v in values]


class Frontier:
    """Rows, each with its score so far and its place in the history."""

    __slots__ = ("moves", "scores", "trails", "unmerged", "values")

    def __init__(
        self,
        values: list[Value],
        scores: Array,
        trails: Array,
        moves: Array | None,
        unmerged: bool = False,
    ) -> None:
        self.values, self.scores, self.unmerged = values, scores, unmerged
        self.trails, self.moves = trails, moves  # a move is one not yet in the history

    def taken(self, rows: Array) -> "Frontier":
        values = mapped(self.values, lambda array: array.take(rows))
        moves = None if self.moves is None else self.moves.take(rows)
        return Frontier(values, self.scores.take(rows), self.trails.take(rows), moves)

    def tighten(self) -> None:
        """Narrows bounds that interval arithmetic has let grow, and makes one row plain numbers."""
        single = self.scores.size == 1

        def cell(value: Value) -> Value:
            if type(value) is not Column:
                return value
            if single:
                return value.values.item()
            if value.bounds and value.bounds[1] - value.bounds[0] > 12:
                value.measured()
            return value

        for k, value in enumerate(self.values):
            if type(value) is not Table:
                self.values[k] = cell(value)
            elif single or not value.packing:
                value.cells = [*map(cell, value.cells)]


class Point:
    """A place in the program, which collects the rows that get there."""

    def __init__(self) -> None:
        self.parts: list[Frontier] = []
        self._unmerged = 0

    def add(self, part: Frontier) -> None:
        self.parts.append(part)
        self._unmerged += part.scores.size
        if self._unmerged > _MERGE_EVERY and self._unmerged > 2 * self.parts[0].scores.size:
            self.merged()

    def improved_by(self, rows: Frontier) -> Frontier | None:
        """Adds `rows`, and gives back those that beat every row with their values so far."""
        self.parts.insert(
            0, Frontier(mapped(rows.values, np.asarray), rows.scores, rows.trails, None)
        )
        if len(self.parts) == 1 or sum(part.scores.size for part in self.parts) < _WORTH_COMPARING:
            return rows
        stacked = _stacked(self.parts)
        best = best_rows(
            *keys_of(columns_in(stacked.values)), stacked.scores
        )  # the later wins a tie
        self.parts = [stacked.taken(best)]
        fresh = best.compress(best < rows.scores.size)
        return rows.taken(fresh) if fresh.size else None

    def merged(self) -> Frontier:
        if len(self.parts) > 1 or self.parts[0].unmerged:
            stacked = _stacked(self.parts) if self.parts[1:] else self.parts[0]
            self.parts.clear()
            keys, span = keys_of(columns_in(stacked.values))
            self.parts.append(stacked.taken(best_rows(keys, span, stacked.scores)))
            self._unmerged = 0
        return self.parts[0]


def _stacked(parts: Sequence[Frontier]) -> Frontier:
    sizes = [part.scores.size for part in parts]
    if sum(sizes) * (len(columns_in(parts[0].values)) + 3) * 8 > MAX_FRONTIER_BYTES:
        raise EngineError(f"too many states for the DP: over {sum(sizes):,} at one point of play")

    def stack(cells: Sequence[Value]) -> Value:
        if all(type(cell) is not Column and cell == cells[0] for cell in cells):
            return cells[0]
        pieces = [
            c.values if type(c) is Column else np.full(n, raw(c)) for c, n in zip(cells, sizes)
        ]
        return Column(np.concatenate(pieces), hull(cells))

    values = []
    for versions in zip(*(part.values for part in parts)):
        if type(versions[0]) is Table:
            align(versions)
            cells = zip(*(table.cells for table in versions))
            values.append(versions[0].with_cells([*map(stack, cells)]))
        else:
            values.append(stack(versions))
    moves = None
    if any(part.moves is not None for part in parts):
        moves = np.concatenate(
            [np.full(n, -1) if part.moves is None else part.moves for part, n in zip(parts, sizes)]
        )
    scores = np.concatenate([part.scores for part in parts])
    return Frontier(values, scores, np.concatenate([part.trails for part in parts]), moves)
