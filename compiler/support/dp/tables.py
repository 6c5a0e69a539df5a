"""An array of the spec whose cells differ from row to row."""

from collections.abc import Iterator, Sequence

import numpy as np

from vhd.compiler.support.dp.integers import Array, extent
from vhd.compiler.support.numbers import Value

STATES_PER_VALUE = 4  # from which it pays to work by value


class Table:
    """`cells` has the shape (cells, options or 1, states or 1).

    An update of a cell that differs from row to row waits in `patches`, since applying it would
    make the whole table as large as states times options.
    """

    __slots__ = ("as_unpacked", "axes", "cells", "last_read", "owned", "patches")

    def __init__(self, axes: Sequence[range], cells: Array, as_unpacked: bool = False) -> None:
        self.axes, self.cells, self.as_unpacked = axes, cells, as_unpacked
        self.owned = False  # whether `cells` may be changed in place
        self.patches: list[tuple[Array, Value, Value]] = []  # position, new value, old value
        self.last_read: tuple[Value, Value] = None, None  # `x[i] += d` reads x[i] again

    def _position(self, index: Value) -> Value:
        axes = self.axes
        if len(axes) == 1:
            return index - 1 if axes[0].start else index
        position, offset = index[0], axes[0].start
        for member, members in zip(index[1:], axes[1:]):
            position = position * len(members) + member
            offset = offset * len(members) + members.start
        return position - offset if offset else position

    def __getitem__(self, index: Value) -> Value:
        if index is self.last_read[0]:
            return self.last_read[1]
        position, cells = self._position(index), self.cells
        patches, same = self.patches, _same_in_each_row(position)
        if patches and np.ndim(same):  # every cell is read, so one copy costs least
            copy = Table(self.axes, cells)
            copy.patches, patches = patches, []
            cells = copy.settled()
        if same is not None:
            value = cells.take(same, 0)
        elif cells.shape[1] == 1 and position.shape[-1] == 1:
            value = cells[:, 0].take(position[..., 0], 0)
        else:
            value = cells.take(_flat(position, cells))
        for place, new, _ in patches:
            value = np.where(position == place, new, value)
        self.last_read = index, value
        return value

    def __setitem__(self, index: Value, value: Value) -> None:
        position = self._position(index)
        if (same := _same_in_each_row(position)) is None:
            self.patches.append((position, value, self[index]))
        elif np.ndim(value) == 3 and len(value) == len(self.cells) == np.size(same):
            self.replace(value)  # a `for` has set every cell at once
        else:
            self.settled()
            self._writable(value)[same] = value
        self.last_read = None, None

    def changes(self) -> Iterator[tuple[Array, Value, Value]]:
        """Each patch's position, its value, and what it adds to its cell."""
        for position, new, old in self.patches:
            yield position, new, np.subtract(new, old, dtype=np.int64)

    def settled(self) -> Array:
        """The cells, with the patches applied."""
        for position, new, _ in self.patches:
            cells = self._writable(position, new)
            cells.reshape(-1)[_flat(position, cells)] = new
        self.patches = []
        return self.cells

    def by_value(self) -> Array | None:
        """Puts the values that a cell takes in place of the states, if they are fewer.

        Gives the place among them of each cell of each state.
        """
        cells = self.settled()
        low, high = extent(cells)
        if cells.shape[1] > 1 or STATES_PER_VALUE * (high - low + 1) > cells.shape[2]:
            return None
        values = np.empty((len(cells), 1, high - low + 1), cells.dtype)
        values[...] = np.arange(low, high + 1)
        self.replace(values)
        return np.subtract(cells[:, 0], low, dtype=np.int64)

    def replace(self, cells: Array) -> None:
        self.cells, self.patches, self.last_read = cells, [], (None, None)
        self.owned = self.as_unpacked = False

    def _writable(self, *values: Value) -> Array:
        """The cells, with a place for each row that the values tell apart."""
        shape = np.broadcast(self.cells[0], *values).shape[-2:]
        if not self.owned or shape != self.cells.shape[1:]:
            cells = np.empty((len(self.cells), *shape), self.cells.dtype)
            cells[...] = self.cells
            self.cells, self.owned, self.as_unpacked = cells, True, False
        return self.cells


def by_state(cells: Array, places: Array | None) -> Array:
    """Undoes `Table.by_value`."""
    if places is None or cells.shape[2] == 1:
        return cells
    result = np.empty((*cells.shape[:2], places.shape[1]), cells.dtype)
    for by_value, place, out in zip(cells, places, result):
        by_value.take(place, 1, out, "clip")  # any other mode would buffer `out`
    return result


def _same_in_each_row(position: Value) -> Value:
    """The position without the rows' axes, or None if it depends on the row."""
    if type(position) is not np.ndarray or not position.ndim:
        return position
    if position.size == 1 and position.ndim < 3:
        return position.item()
    return position[..., 0, 0] if position.shape[-2:] == (1, 1) else None


def _flat(position: Array, cells: Array) -> Array:
    rows = cells[0].size
    return position * rows + np.arange(rows).reshape(cells.shape[1:]) if rows > 1 else position
