"""Rows in arrays, at rest between two stretches of play."""

import math
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from vhd.compiler.errors import EngineError
from vhd.compiler.support.dp.integers import Array, magnitude
from vhd.compiler.support.dp.layout import Layout
from vhd.compiler.support.dp.merging import best_rows
from vhd.compiler.support.dp.tables import Table
from vhd.compiler.support.numbers import Fault, Value

EXACT_SCORES = 2**52  # a float holds the sum of two such ints exactly


class Frontier:
    """Rows, each with its packed values, its score so far and its place in the history."""

    __slots__ = ("is_merged", "layout", "scores", "size", "trails", "unpacked", "words")

    def __init__(
        self,
        layout: Layout,
        words: list[Array],
        scores: Array,
        trails: Array,
        is_merged: bool = False,
    ) -> None:
        self.layout, self.words, self.scores, self.trails = layout, words, scores, trails
        self.size, self.is_merged = scores.size, is_merged or scores.size == 1
        self.unpacked: dict[str, Array] = {}

    def values(self, name: str) -> Array:
        if name not in self.unpacked:
            self.unpacked[name] = self.layout.fields[name].unpacked(self.words)
        return self.unpacked[name]

    def taken(self, rows: Array | slice) -> "Frontier":
        words = [word[rows] for word in self.words]
        return Frontier(self.layout, words, self.scores[rows], self.trails[rows], True)

    def chunks(self, size: int) -> Iterable["Frontier"]:
        if self.size <= size:
            return (self,)
        return (self.taken(slice(start, start + size)) for start in range(0, self.size, size))

    def best(self, expected: int) -> Array:
        return best_rows(self.words, self.scores, expected)

    def merged(self, expected: int = 0) -> "Frontier":
        return self if self.is_merged else self.taken(self.best(expected or self.size))


def frontier_of(
    layout: Layout,
    columns: Mapping[str, Sequence[Value]],
    scores: Sequence[Value],
    first_trail: int,
) -> Frontier:
    """Distinct rows, from each variable's value in each."""
    values, size = dict[str, Value](), len(scores)
    for name, column in columns.items():
        field = layout.fields[name]
        array = np.array(column, np.float64 if field.kind == "real" else np.int64)
        values[name] = Table(field.axes, array.reshape(size, 1, -1).T) if field.axes else array
    words = layout.words_of(values, size)
    check_exact(exact := np.array(scores, np.float64))
    return Frontier(layout, words, exact, np.arange(first_trail, first_trail + size), True)


def check_exact(scores: Array) -> None:
    if not (most := magnitude(scores)) < EXACT_SCORES:
        if not math.isfinite(most):
            raise Fault("the objective has grown too large to hold")
        raise EngineError("the objective is past 2 ** 52, where the DP cannot compare plans")
