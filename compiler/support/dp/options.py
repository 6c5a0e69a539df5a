"""Numbers the options of an action: every combination of its arguments' cells."""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from vhd.compiler.support.dp.columns import Array, Column, hull
from vhd.compiler.support.dp.tables import Table
from vhd.compiler.support.machine import Machine
from vhd.compiler.support.numbers import Value
from vhd.compiler.support.scalar import Domain, flatten, nest

Cell = tuple[int, int, bool]  # low, high, and whether it is a bool
_CACHED_CELLS = 1 << 19


class Options:
    def __init__(self, domains: Sequence[Domain]) -> None:
        self.domains = domains
        self.cells = tuple(
            (low, high, domain.kind == "bool") for domain in domains for low, high in domain.bounds
        )
        self.count = math.prod(max(0, high - low + 1) for low, high, _ in self.cells)

    def only(self, arguments: Sequence[Value]) -> "Options":
        def fixed(domain: Domain, value: Value) -> Domain:
            cells = flatten(value, len(domain.axes))
            return domain._replace(bounds=[(int(cell), int(cell)) for cell in cells])

        return Options([*map(fixed, self.domains, arguments)])

    def columns(self, machine: Machine, start: int, stop: int) -> list[Value]:
        """Each argument, with a row for each option from `start` up to `stop`."""
        small = self.count * len(self.cells) <= _CACHED_CELLS
        digits = (_cached_digits if small else _digits)(self.cells, start, stop)
        cells = (
            Column(values, (low, high)) if low < high else bool(low) if is_bool else low
            for values, (low, high, is_bool) in zip(digits, self.cells)
        )
        return [
            Table(machine, d.axes, [next(cells) for _ in d.bounds], len(d.bounds))
            if d.axes
            else next(cells)
            for d in self.domains
        ]

    def arguments(self, number: int) -> list[Value]:
        cells: list[Value] = []
        for low, high, is_bool in reversed(self.cells):
            number, digit = divmod(number, high - low + 1)
            cells.append(bool(low + digit) if is_bool else low + digit)
        return [nest([cells.pop() for _ in d.bounds], d.axes) for d in self.domains]


def _digits(cells: tuple[Cell, ...], start: int, stop: int) -> list[Array]:
    numbers, digits = np.arange(start, stop), []
    for low, high, is_bool in reversed(cells):
        hull([low, high])
        rest = numbers // (high - low + 1)
        values = numbers - rest * (high - low + 1) + low
        digits.append(values.astype(np.bool_) if is_bool else values)
        numbers = rest
    return digits[::-1]


_cached_digits = lru_cache(maxsize=32)(_digits)
