"""Numbers the options of an action: every combination of its arguments' cells."""

import math
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache

import numpy as np

from vhd.compiler.support.dp.frontier import Frontier
from vhd.compiler.support.dp.integers import check_range
from vhd.compiler.support.dp.layout import Layout
from vhd.compiler.support.dp.tables import Table
from vhd.compiler.support.numbers import Value
from vhd.compiler.support.scalar import Domain, Move, flatten, nest

Bounds = tuple[tuple[str, tuple[tuple[int, int], ...]], ...]  # of each cell, by argument
_CACHED_CELLS = 1 << 19


class Options:
    def __init__(self, action: str, domains: Sequence[Domain]) -> None:
        self.action, self.domains = action, domains
        self.cells = [pair for domain in domains for pair in domain.bounds]
        sizes = [high - low + 1 for low, high in self.cells]
        self.bits = -math.inf if min(sizes, default=1) < 1 else sum(map(math.log2, sizes))
        self.count = 0 if self.bits < 0 else math.prod(sizes) if self.bits < 100 else 2**100

    def only(self, arguments: Sequence[Value]) -> "Options":
        def fixed(domain: Domain, value: Value) -> Domain:
            cells = flatten(value, len(domain.axes))
            return domain._replace(bounds=[(int(cell), int(cell)) for cell in cells])

        return Options(self.action, [*map(fixed, self.domains, arguments)])

    def chunks(self, layout: Layout, size: int) -> Iterable[Frontier]:
        """A row for each option, with its number for a trail. `layout` opens with the arguments."""
        bounds = tuple(zip(layout.names, (tuple(domain.bounds) for domain in self.domains)))
        rows = _cached_rows if self.count * len(self.cells) <= _CACHED_CELLS else _rows
        starts = range(0, self.count, size)
        return (rows(layout, bounds, start, min(self.count, start + size)) for start in starts)

    @cached_property
    def moves(self) -> list[Move]:
        return [*map(self.move, range(self.count))]

    def move(self, number: int) -> Move:
        arguments = []
        for domain in reversed(self.domains):
            cells: list[Value] = []
            for low, high in reversed(domain.bounds):
                number, digit = divmod(number, high - low + 1)
                cells.append(low + digit == 1 if domain.kind == "bool" else low + digit)
            arguments.append(nest(cells[::-1], domain.axes))
        return self.action, arguments[::-1]


def _rows(layout: Layout, bounds: Bounds, start: int, stop: int) -> Frontier:
    numbers = rest = np.arange(start, stop)
    values: dict[str, Value] = {}
    for name, pairs in reversed(bounds):
        cells = np.empty((len(pairs), 1, numbers.size), np.int64)
        for k, (low, high) in reversed([*enumerate(pairs)]):
            check_range(low, high)
            rest, digits = np.divmod(rest, high - low + 1)
            cells[k] = digits + low
        axes = layout.fields[name].axes
        values[name] = Table(axes, cells) if axes else cells[0]
    words = layout.words_of(values, numbers.size)
    return Frontier(layout, words, np.zeros(numbers.size), numbers, is_merged=True)


_cached_rows = lru_cache(maxsize=48)(_rows)
