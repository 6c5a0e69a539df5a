"""Packs the values of a row into as few int64 words as hold them. The words are also its key."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache, reduce
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from vhd.compiler.support.dp.integers import INT_LIMIT, Array, check_range, extent
from vhd.compiler.support.dp.tables import Table
from vhd.compiler.support.numbers import Value

# A name; "bool", "int", "real" or the members of a set; the axes; and whether more of it is
# better (1), less is (-1), or neither.
Variable = tuple[str, str | range, tuple[range, ...], int]

WORD_BITS = 63
# An int's range is not known in advance, so it gets an equal share of the room, within these.
FEWEST_BITS, MOST_BITS = 5, 20
EVERY_INT = ""  # in place of a name
_ZERO = np.array(0)  # quicker as an operand than a Python int
_SIZE = attrgetter("size")


class Outgrown(Exception):
    """An int needs more bits than its field has, so the sweep must start again."""

    def __init__(self, name: str, bits: int) -> None:
        self.name, self.bits = name, bits


class Run(NamedTuple):
    """The cells of a variable that share a word."""

    word: int
    cells: slice
    shifts: Array  # with the shape of a table's cells, or a scalar's
    units: Array  # 1 << shifts
    lowest: int  # the lowest bit of each cell, all in one int


class Field:
    """Where one variable lives. A cell holds `value - low`, and a real has a whole word."""

    def __init__(self, variable: Variable, int_bits: int, position: int) -> None:
        self.name, self.kind, self.axes, self.better = variable
        if isinstance(self.kind, range):
            self.low, self.bits = self.kind.start, max(1, (len(self.kind) - 1).bit_length())
        elif self.kind == "int":
            self.low, self.bits = -(1 << int_bits - 2), int_bits
        else:
            self.low, self.bits = 0, 1 if self.kind == "bool" else WORD_BITS
        self.high = min(INT_LIMIT, self.low + (1 << self.bits) - 1)
        self.ones = -1 if self.kind == "real" else (1 << self.bits) - 1
        self._ones, self._low = np.array(self.ones), np.array(self.low)
        self.size = math.prod(map(len, self.axes))
        self.step = self.bits + abs(self.better)  # a resource has a guard bit
        fits = position % WORD_BITS + self.size * self.step <= WORD_BITS
        self.start = position if fits else position + -position % WORD_BITS
        full_words, rest = divmod(self.size - 1, WORD_BITS // self.step)
        self.end = self.start + full_words * WORD_BITS + (rest + 1) * self.step

    @cached_property
    def runs(self) -> list[Run]:
        (word, shift), most, runs = divmod(self.start, WORD_BITS), WORD_BITS // self.step, []
        for k, first in enumerate(range(0, self.size, most)):
            count = min(self.size - first, most)
            shifts = (shift + self.step * np.arange(count)).reshape((-1, 1, 1) if self.axes else ())
            units = np.asarray(1 << shifts)
            runs.append(Run(word + k, slice(first, first + count), shifts, units, int(units.sum())))
        return runs

    def unpacked(self, words: Sequence[Array]) -> Array:
        if len(self.runs) == 1:
            return self._cells(words[self.runs[0].word], self.runs[0])
        return np.concatenate([self._cells(words[run.word], run) for run in self.runs])

    def _cells(self, word: Array, run: Run) -> Array:
        if self.kind == "real":
            return word.view(np.float64)[None, None] if self.axes else word.view(np.float64)
        if self.kind == "bool":
            return (word & run.units) != _ZERO  # type: ignore[no-any-return]
        cells: Array = word >> run.shifts
        cells &= self._ones
        if self.low:
            cells += self._low
        return cells

    def check(self, value: Value, leaving: Value) -> None:
        if self.kind != "int":
            return
        low, high = extent(value)
        if low < self.low or high > self.high:  # perhaps only in rows that are dead
            low, high = extent(value * leaving)
            if low < self.low or high > self.high:
                check_range(low, high)
                raise Outgrown(self.name, min(WORD_BITS - 1, max(-low, high).bit_length() + 5))

    def term(self, cells: Value, run: Run) -> Value:
        """What the cells add to their word, apart from the offset for `low`."""
        if self.kind == "real":  # adding 0.0 removes -0.0
            return np.add(cells[run.cells.start] if self.axes else cells, 0.0).view(np.int64)
        if self.axes:
            return np.einsum("i,i...", run.units.ravel(), cells[run.cells])
        return cells * (run.units if type(cells) is np.ndarray else run.lowest)


class Layout:
    def __init__(self, variables: Sequence[Variable], share: int, grown: Mapping[str, int]) -> None:
        self.names = [variable[0] for variable in variables]
        self.fields: dict[str, Field] = {}
        self._masks: dict[tuple[str, ...], list[int]] = {}
        end, least = 0, max(share, grown.get(EVERY_INT, 0))
        # Ints come late, so that a lone one leaves the keys dense.
        for variable in sorted(variables, key=lambda v: (v[1] == "real", v[1] == "int", len(v[2]))):
            field = Field(variable, max(least, grown.get(variable[0], 0)), end)
            self.fields[field.name], end = field, field.end
        self.words = max(1, math.ceil(end / WORD_BITS))

    def masks(self, names: tuple[str, ...]) -> list[int]:
        """For each word, the bits of these variables."""
        if names not in self._masks:
            masks = [0] * self.words
            for field in map(self.fields.__getitem__, names):
                for run in field.runs:
                    masks[run.word] |= field.ones * run.lowest
            self._masks[names] = masks
        return self._masks[names]

    def packed(
        self,
        words: Sequence[Array],
        kept: tuple[str, ...],
        changed: Mapping[str, Value],
        leaving: Value = True,
    ) -> list[Value]:
        """Words with the values of `kept` that `words` has, with `changed`, and with no other."""
        terms: list[list[Value]] = [[] for _ in range(self.words)]
        offsets = [0] * self.words
        for name, value in changed.items():
            field = self.fields[name]
            if type(value) is Table:
                if value.as_unpacked and len(field.runs) == 1 and field.kind != "real":
                    # Changing the old word spares a copy of the table for each row.
                    kept, run = (*kept, name), field.runs[0]
                    for position, new, change in value.changes():
                        field.check(new, leaving)
                        terms[run.word].append(run.units.take(position) * change)
                    continue
                value = value.settled()
            field.check(value, leaving)
            for run in field.runs:
                term = field.term(value, run)
                offsets[run.word] -= field.low * run.lowest
                if type(term) is np.ndarray:
                    terms[run.word].append(term)
                else:
                    offsets[run.word] += int(term)
        for k, mask in enumerate(self.masks(kept)):
            if mask:
                terms[k].append(words[k] & mask)
        return [*map(smallest_first_sum, terms, offsets)]

    def words_of(self, values: Mapping[str, Value], rows: int) -> list[Array]:
        """New rows that hold these values and no other."""
        return [w.ravel() if np.ndim(w) else np.full(rows, w) for w in self.packed([], (), values)]


def smallest_first_sum(arrays: list[Value], start: Value = 0) -> Value:
    """So that few of the additions are as large as states times options."""
    arrays.sort(key=_SIZE)
    return reduce(np.add, arrays, start) if start or not arrays else reduce(np.add, arrays)


@lru_cache(maxsize=256)
def layout_of(variables: tuple[Variable, ...], grown: frozenset[tuple[str, int]]) -> Layout:
    """`grown` has the bits of each int that is known to need more than its share."""
    layout = Layout(variables, FEWEST_BITS, dict(grown))
    for share in range(FEWEST_BITS + 1, MOST_BITS + 1):
        if (roomier := Layout(variables, share, dict(grown))).words > layout.words:
            break
        layout = roomier
    return layout
