"""Statements on NumPy arrays: a stretch of play without a decision, for states times options."""

from collections.abc import Iterator

import numpy as np

from vhd.compiler.errors import EngineError
from vhd.compiler.support.dp.arithmetic import Arithmetic, indexes_of
from vhd.compiler.support.dp.frontier import EXACT_SCORES, Frontier, check_exact
from vhd.compiler.support.dp.integers import Array, magnitude
from vhd.compiler.support.dp.layout import smallest_first_sum
from vhd.compiler.support.dp.points import Point
from vhd.compiler.support.dp.tables import Table, by_state
from vhd.compiler.support.numbers import Value


class Stretch(Arithmetic):
    looping: tuple[range, ...] = ()  # the set of the `for` that is running at once

    def begin(
        self, states: Frontier, options: Frontier | None = None, first_trail: int = 0
    ) -> None:
        self.states, self.options, self.first_trail = states, options, first_trail
        self.shape = (options.size if options else 1, states.size)
        self.alive = self.active = True
        self.gained = 0  # a bound on the ints that have been added to the scores
        self.going: Value = True  # the rows that have not left an open loop
        self.gains: dict[tuple[int, ...], Value] = {states.scores.shape: states.scores}
        if options and np.count_nonzero(options.scores):
            self.gains[options.size, 1] = options.scores[:, None]

    def weigh(self, maximize: bool, weights: dict[str, Value]) -> dict[str, Value]:
        """Each total's worth in score, which is maximized. The objective's rest has no name."""
        self.sense = 1 if maximize else -1
        self.weights = {"": self.sense, **{total: w * self.sense for total, w in weights.items()}}
        return self.weights

    def state(self, name: str) -> Value:
        values, axes = self.states.values(name), self.states.layout.fields[name].axes
        return Table(axes, values, as_unpacked=True) if axes else values

    def option(self, name: str) -> Value:
        assert self.options
        values, axes = self.options.values(name), self.options.layout.fields[name].axes
        return Table(axes, values.swapaxes(1, 2)) if axes else values[:, None]

    def gain(self, total: str, amount: Value, factor: Value = 1, whole: bool = False) -> None:
        """Adds `amount * factor` to a total. Scores are floats, which must hold an int exactly."""
        if whole:
            self._check_whole(amount, factor, max(1, abs(self.weights[total])))
        if getattr(amount, "size", 0) < getattr(factor, "size", 0):
            amount, factor = factor, amount
        values = np.multiply(amount, factor * float(self.weights[total]))
        if self.active is not True:
            values = np.where(self.active, values, 0.0)
        if self.looping:
            self.round_gains.append(values)
        else:
            self._add_gain(values)

    def _check_whole(self, amount: Value, factor: Value, weight: Value) -> None:
        weight *= len(self.looping[0]) if self.looping else 1
        most = magnitude(amount) * magnitude(factor) * weight
        if self.gained + most >= EXACT_SCORES:  # perhaps only in rows that do not count
            most = magnitude(np.where(self.counts(True), 1.0 * amount * factor, 0.0)) * weight
        self.gained += most
        if self.gained >= EXACT_SCORES:
            raise EngineError("this adds an int past 2 ** 52, which the DP cannot compare")

    def _add_gain(self, values: Value) -> None:
        shape = values.shape
        self.gains[shape] = self.gains[shape] + values if shape in self.gains else values

    def at_once(self, members: range, sole_state: Table | None = None) -> Iterator[Array]:
        """A `for` in one round, whose variable is an axis.

        If a round reads no state but its own cell of `sole_state`, then the values that such a
        cell takes stand in for the states, which are far more. Should any of them meet a fault,
        the round is run again on the states, to see whether it counts.
        """
        self.looping, self.depth, self.round_gains = (members,), 1, list[Value]()
        places = None
        if sole_state:
            cells, places = sole_state.settled(), sole_state.by_value()
            if places is not None:
                alive, before, self.alive = self.alive, self.suspicions, False
                yield indexes_of(self.looping, 1)[0]
                self.alive = alive
                if self.suspicions > before:
                    places, self.round_gains = None, []
                sole_state.replace(cells if places is None else by_state(sole_state.cells, places))
        if places is None:
            yield indexes_of(self.looping, 1)[0]
        self.depth = 0
        if self.round_gains:
            gains = self.spanning(self.looping, smallest_first_sum(self.round_gains))
            self._add_gain(np.add.reduce(by_state(gains, places)))
        self.looping = ()

    def summed(self, value: Value) -> Value:
        """What the active rounds of a `for` that runs at once add up to."""
        self.depth = 0
        total = self.sum_of(self.looping, value, self.active)
        self.depth = 1
        return total

    def assign(self, old: Value, new: Value) -> Value:
        return new if self.active is True else np.where(self.active, new, old)

    def branch(self, test: Value) -> "Branch":
        return Branch(self, test)

    def rounds(self, members: range) -> Iterator[int]:
        """A loop that some rows may leave before others."""
        outer = self.active, self.going
        for member in members:
            if self.active is not True and not np.count_nonzero(self.active):
                break
            yield member
        self.active, self.going = outer

    def break_(self) -> None:
        self.going, self.active = self.going & self.not_(self.active), False

    def require(self, test: Value) -> None:
        if self.active is not True:
            test = test | self.not_(self.active)
        if self.looping and np.ndim(test) == 3:
            test = np.logical_and.reduce(test)
        self.alive = _both(self.alive, test)

    def leave(self, point: Point, /, *kept: str, **changed: Value) -> None:
        """Sends the active rows to `point`, with the values that play can still read there."""
        leaving = _both(self.alive, self.active)
        self.alive = False if self.active is True else self.alive ^ leaving
        rows = None if leaving is True else self._each_row(leaving).nonzero()[0]
        if rows is not None and not rows.size:
            return
        layout = self.states.layout
        words = layout.packed(self.states.words, kept, changed, leaving)
        scores = smallest_first_sum([*self.gains.values()])
        if self.shape[0] > 4 and not any(map(_differs_by_option, words)):
            rows = self._best_options(scores, leaving)
        columns = [self._each_row(array) for array in (scores, *words)]
        if rows is None:
            rows = np.arange(columns[0].size)
        else:
            columns = [column.take(rows) for column in columns]
        check_exact(columns[0])
        trails = rows + self.first_trail if self.options else self.states.trails.take(rows)
        point.add(Frontier(layout, columns[1:], columns[0], trails), max(self.shape))

    def _best_options(self, scores: Array, leaving: Value) -> Array:
        """One row for each state, where all of a state's options lead to the same values."""
        states = self.shape[1]
        scores = self._each_row(scores if leaving is True else np.where(leaving, scores, -np.inf))
        rows: Array = scores.reshape(self.shape).argmax(axis=0) * states + np.arange(states)
        return rows if leaving is True else rows[self._each_row(leaving).take(rows)]

    def _each_row(self, value: Value) -> Array:
        array = np.asarray(value)
        if array.size != self.shape[0] * self.shape[1]:
            array = np.empty(self.shape, array.dtype)
            array[...] = value
        return array.ravel()


class Branch:
    """An `if`. Entering it again gives the rows that no arm has taken yet."""

    __slots__ = ("is_new", "outer", "stretch", "test", "untaken")

    def __init__(self, stretch: Stretch, test: Value) -> None:
        self.stretch, self.test, self.is_new = stretch, test, True
        self.outer = self.untaken = stretch.active

    def __enter__(self) -> "Branch":
        if self.is_new:
            self.only(self.test)
        else:
            self.stretch.active = self.untaken = _both(self.untaken, np.logical_not(self.test))
        return self

    def only(self, test: Value) -> None:
        self.test, self.is_new, self.stretch.active = test, False, _both(self.untaken, test)

    def __exit__(self, *error: object) -> None:
        self.stretch.active = _both(self.outer, self.stretch.going)


def _both(a: Value, b: Value) -> Value:
    return b if a is True else a if b is True else a & b


def _differs_by_option(value: Value) -> bool:
    return type(value) is np.ndarray and value.ndim == 2 and len(value) > 1
