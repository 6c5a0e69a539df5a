"""Arrays in a sweep: params looked up by a column, and state with one column a cell or in all."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vhd.compiler.support.dp.columns import Column, bounds_of, hull, raw
from vhd.compiler.support.machine import Cells, Machine
from vhd.compiler.support.numbers import Value

WORD_BITS = 62


class Lookup(Cells):
    """An array of plain numbers."""

    __slots__ = ("array", "bounds")

    def __init__(self, machine: Machine, axes: Sequence[range], cells: list[Value]) -> None:
        super().__init__(machine, axes, cells)
        self.bounds = None if type(cells[0]) is float else hull([min(cells), max(cells)])
        self.array = np.array(cells)

    def select(self, index: Value) -> Value:
        return Column(self.array.take(self.position(index).values), self.bounds)


class Packing(NamedTuple):
    """Each cell as `value - low` in a field of `bits` bits, all in one int."""

    low: int
    bits: int
    boolean: bool

    @property
    def high(self) -> int:
        return self.low + (1 << self.bits) - 1


class Table(Cells):
    """With a packing, `cells` holds one word, so that updating a chosen cell is one addition."""

    __slots__ = ("last_read", "packing", "size")

    def __init__(
        self,
        machine: Machine,
        axes: Sequence[range],
        cells: list[Value],
        size: int,
        packing: Packing | None = None,
    ) -> None:
        self.machine, self.axes, self.cells = machine, axes, cells
        self.size, self.packing = size, packing
        self.last_read: tuple[Value, ...] = (None, None, None)  # `x[i] += d` reads x[i] again

    def with_cells(self, cells: list[Value]) -> "Table":
        return Table(self.machine, self.axes, cells, self.size, self.packing)

    def separate(self) -> list[Value]:
        """One value for each cell."""
        return [*map(self._field, range(self.size))] if self.packing else self.cells

    def unpack(self) -> None:
        self.cells, self.packing = self.separate(), None

    def pack(self, low: int, high: int) -> None:
        """Packs the cells in fields that hold `low..high`, if those fit in a word."""
        self.unpack()
        low, high = int(low), int(high)
        bits = max(1, (high - low).bit_length())
        if bits * self.size <= WORD_BITS:
            boolean = all(np.result_type(raw(cell)) == np.bool_ for cell in self.cells)
            self.packing = Packing(low, bits, boolean)
            self._store(sum((raw(c) - low) << k * bits for k, c in enumerate(self.cells)))

    def _store(self, word: Value) -> None:
        assert self.packing
        if isinstance(word, np.ndarray):
            word = Column(word, (0, (1 << self.packing.bits * self.size) - 1))
        self.cells = [word]

    def _field(self, position: Value) -> Value:
        assert self.packing
        low, bits, boolean = self.packing
        word, shift = raw(self.cells[0]), raw(position) * bits if bits > 1 else raw(position)
        if boolean and bits == 1 and low == 0:
            value = word & (1 << shift) != 0
        else:
            value = (word >> shift) & ((1 << bits) - 1)
            value = value + low if low else value
            value = value != 0 if boolean else value
        if not isinstance(value, np.ndarray):
            return value
        return Column(value, (0, 1) if boolean else (low, self.packing.high))

    def __getitem__(self, index: Value) -> Value:
        if not self.packing:
            return Cells.__getitem__(self, index)
        if self.last_read[0] is not index or self.last_read[1] is not self.cells:
            self.last_read = index, self.cells, self._field(self.position(index))
        return self.last_read[2]

    def select(self, index: Value) -> Value:
        position = self.position(index).values
        *cells, position = np.broadcast_arrays(*map(raw, self.cells), position)
        return Column(np.take_along_axis(np.stack(cells), position[None], 0)[0], hull(self.cells))

    def __setitem__(self, index: Value, value: Value) -> None:
        if self.packing:
            low, high = bounds_of(value) or (0, 0)
            if not self.packing.low <= low <= high <= self.packing.high:
                low, high = value.measured() if type(value) is Column else (low, high)
            if not self.packing.low <= low <= high <= self.packing.high:
                self.pack(min(low, self.packing.low), max(high, self.packing.high))
        if not self.packing:
            return super().__setitem__(index, value)
        low, bits, _ = self.packing
        word, position = raw(self.cells[0]), raw(self.position(index))
        shift = position * bits if bits > 1 else position
        field = raw(value) - low if low else raw(value)
        if type(field) is not np.ndarray and field == (1 << bits) - 1:
            changed = word | (field << shift)
        else:
            changed = word & ~(((1 << bits) - 1) << shift) | (field << shift)
        active = self.machine.active
        if type(active) is Column:
            self._store(np.where(active.values, changed, word))
        elif active:
            self._store(changed)


def align(tables: Sequence[Table]) -> None:
    """Gives tables that are about to be stacked the same packing."""
    packings = {table.packing for table in tables}
    if len(packings) > 1:
        for table in tables:
            table.unpack()
            if None not in packings:
                table.pack(min(p.low for p in packings if p), max(p.high for p in packings if p))
