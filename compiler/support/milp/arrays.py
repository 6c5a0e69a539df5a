"""Arrays whose cells or whose indexes depend on decisions."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from vhd.compiler.support.milp.linear import Linear, interval
from vhd.compiler.support.numbers import Value

if TYPE_CHECKING:
    from vhd.compiler.support.milp.unrolling import Unrolling


class Array:
    __slots__ = ("axes", "cells", "model")

    def __init__(self, model: "Unrolling", axes: Sequence[range], cells: list[Value]) -> None:
        self.model, self.axes, self.cells = model, axes, cells

    def __getitem__(self, index: Value) -> Value:
        if (position := self._position(index)) is not None:
            return self.cells[position]
        options = [(test, self.cells[position]) for position, test in self._candidates(index)]
        return self.model.selected(options) if options else self.cells[0]

    def __setitem__(self, index: Value, value: Value) -> None:
        model, cells = self.model, self.cells
        if (position := self._position(index)) is not None:
            cells[position] = model.assign(cells[position], value)
            return
        # `load[b] += w` adds to each cell a share of `w`, as a hand-written model does.
        change = value - self[index] if type(value) is Linear else None
        adds = change is not None and len(getattr(change, "terms", ())) < len(value.terms)
        for position, named in self._candidates(index):
            old, test = cells[position], model.both(model.active, named)
            if adds:
                lows, highs = zip(interval(old), interval(value))
                new = old + model.gated(test, change)
                cells[position] = model.bounded(new, min(lows), max(highs))
            else:
                cells[position] = model.where(test, value, old)

    def _position(self, index: Value) -> int | None:
        """Of the cell in row order, or None if that depends on decisions."""
        if type(index) is not tuple:
            return None if type(index) is Linear else index - self.axes[0].start
        position = 0
        for member, members in zip(index, self.axes):
            if type(member) is Linear:
                return None
            position = position * len(members) + member - members.start
        return position

    def _candidates(self, index: Value) -> Iterable[tuple[int, Value]]:
        """Each cell that `index` may name, by position, with the test that it does."""
        model = self.model
        found: list[tuple[int, Value]] = [(0, True)]
        for value, members in zip(index if self.axes[1:] else [index], self.axes):
            size, start = len(members), members.start
            if type(value) is not Linear:
                found = [(place * size + value - start, test) for place, test in found]
                continue
            cases = [(k - start, test) for k, test in model.cases(value).items() if k in members]
            found = [
                (place * size + k, test if so_far is True else model.both(so_far, test))
                for place, so_far in found
                for k, test in cases
            ]
        return found
