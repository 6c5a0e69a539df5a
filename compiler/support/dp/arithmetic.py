"""Expressions on NumPy arrays, for every row at once.

A value's last two axes are the option and the state, and either has size 1 if it plays no part.
Each open generator or `for` adds an axis in front. Every row evaluates everything, so a fault
counts only in a row that is alive and passes the tests around it; in others the value is junk.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial, reduce
from typing import TYPE_CHECKING

import numpy as np

from vhd.compiler.support import numbers
from vhd.compiler.support.builtins import BUILTINS, Builtin
from vhd.compiler.support.dp.integers import (
    INT_LIMIT,
    Array,
    check_range,
    extent,
    magnitude,
    overflow,
)
from vhd.compiler.support.dp.tables import Table
from vhd.compiler.support.numbers import Fault, Value

Sets = tuple[range, ...]
Cell = Callable[..., Value]  # of one index for each set


class Arithmetic:
    alive: Value = True  # the rows that have been neither refused nor sent on
    active: Value = True  # the rows that the `if`s around a statement let through
    where = staticmethod(np.where)

    if TYPE_CHECKING:  # one method for each built-in, added below

        def __getattr__(self, name: str) -> Callable[..., Value]: ...

    def __init__(self) -> None:
        self.guards: list[Value] = []  # the tests around a part of an expression
        self.suspicions = 0  # faults so far, whether they counted or not
        self.depth = 0  # the axes in front of the rows'
        self.lookups: dict[str, tuple[object, Array]] = {}

    def counts(self, fault: Value) -> Value:
        self.suspicions += 1
        return reduce(np.logical_and, (self.alive, self.active, *self.guards), fault)

    def fail_if(self, test: Value, fail: Callable[..., object], *operands: Value) -> None:
        """It is a spec error for a row to pass `test`. `fail(*operands)` says why."""
        if np.count_nonzero(test) and np.count_nonzero(failing := self.counts(test)):
            failing, *arrays = np.broadcast_arrays(failing, *operands)
            fail(*(array.item(failing.argmax()) for array in arrays))
            raise Fault("a real has grown too large to hold")

    def attempt(self, plain: Callable[[], Value], junk: Value) -> Value:
        """What is the same in every row, but can fail."""
        try:
            return plain()
        except ArithmeticError:
            if np.count_nonzero(self.counts(True)):
                raise
            return junk

    def given(self, test: Value, value: Value, *indexes: Array) -> Value:
        """Evaluates a lazy value for the rows that pass `test`."""
        if callable(value):
            self.guards.append(test)
            value = value(*indexes)
            self.guards.pop()
        return value

    def choose(self, test: Value, then: Value, otherwise: Value) -> Value:
        return np.where(test, self.given(test, then), self.given(self.not_(test), otherwise))

    def both(self, *tests: Value) -> Value:
        return reduce(lambda so_far, test: so_far & self.given(so_far, test), tests, True)

    def either(self, *tests: Value) -> Value:
        return reduce(lambda met, test: met | self.given(self.not_(met), test), tests, False)

    def checked(self, value: Value) -> Value:
        return value if magnitude(value) <= INT_LIMIT else self._tamed(value, value)

    def exact(self, name: str, *operands: Value) -> Value:
        """A built-in on ints, whose result may not fit."""
        builtin, value = BUILTINS[name], getattr(self, name)(*operands)
        low, high = builtin.bounds(*map(extent, operands))  # type: ignore[misc]
        if low >= -INT_LIMIT and high <= INT_LIMIT:
            return value
        return self._tamed(value, builtin.array(np, *(1.0 * operand for operand in operands)))

    def _tamed(self, value: Value, estimate: Value) -> Value:
        """The value, with junk where it is too large in rows that do not count."""
        too_large = np.logical_not(abs(estimate) <= INT_LIMIT)
        self.fail_if(too_large, overflow)
        return np.where(too_large, 1, value) if np.ndim(value) else 1 if too_large else value

    def within(self, value: Value, members: range) -> Value:
        low, high = extent(value)
        if members.start <= low and high < members.stop:
            return value
        clamped = np.minimum(np.maximum(value, members[0]), members[-1])
        self.fail_if(clamped != value, partial(numbers.within, members=members), value)
        return clamped

    def lookup(self, name: str, nested: list[Value], axes: Sets) -> Array:
        """An array of plain numbers, padded so that members index it as they are."""
        if name not in self.lookups or self.lookups[name][0] is not nested:
            cells = np.array(nested)
            if cells.dtype.kind not in "bf" or type(_first(nested, axes)) is int:
                check_range(*extent(cells))
            padded = np.zeros([axis.stop for axis in axes], cells.dtype)
            padded[tuple([slice(axis.start, None) for axis in axes])] = cells
            self.lookups[name] = nested, padded
        return self.lookups[name][1]

    def pick(self, array: Array, *index: Value) -> Value:
        """`array[index]`, which NumPy is slow at where several of the indexes are arrays."""
        position = index[0]
        for member, size in zip(index[1:], array.shape[1:]):
            position = position * size + member
        return array.take(position)

    def table(self, axes: Sets, cells: Cell | list[Value]) -> Table:
        if isinstance(cells, list):
            return Table(axes, np.array(np.broadcast_arrays(*map(np.atleast_2d, cells))))
        return Table(axes, self.spanning(axes, self._items(axes, cells)[0]))

    def _items(self, sets: Sets, cell: Cell, keep: Cell | None = None) -> tuple[Value, Value]:
        """A generator's values, and which of them pass its filter."""
        self.depth += len(sets)
        indexes = indexes_of(sets, self.depth)
        kept = keep(*indexes) if keep else True
        values = self.given(kept, cell, *indexes)
        self.depth -= len(sets)
        return values, kept

    def spanning(self, sets: Sets, value: Value) -> Array:
        """A generator's value with one axis in front, even if it does not depend on each index."""
        count, array = len(sets), np.asarray(value)
        sizes, rank = tuple(map(len, sets)), count + self.depth + 2
        if array.ndim != rank or array.shape[:count] != sizes:
            rest = ((1,) * rank + array.shape)[count - rank :]
            array = np.empty(sizes + rest, array.dtype)
            array[...] = value
        return array if count == 1 else array.reshape(-1, *array.shape[count:])

    def sum(self, sets: Sets, cell: Cell, keep: Cell | None = None) -> Value:
        return self.sum_of(sets, *self._items(sets, cell, keep))

    def sum_of(self, sets: Sets, values: Value, kept: Value) -> Value:
        values = self.spanning(sets, values if kept is True else np.where(kept, values, 0))
        if values.dtype.kind != "f":
            check_range(0, magnitude(values) * len(values))
        return np.add.reduce(values)

    def dot(self, sets: Sets, left: Cell, right: Cell) -> Value:
        """A sum of products, which are never all held at once."""
        a, b = (self.spanning(sets, self._items(sets, factor)[0]) for factor in (left, right))
        if "f" not in (a.dtype.kind, b.dtype.kind):
            check_range(0, magnitude(a) * magnitude(b) * len(a))
        return np.einsum("i...,i...", a, b)

    def any(self, sets: Sets, cell: Cell) -> Value:
        """It stops at the first true item, so a fault counts only once that item is known."""
        before = self.suspicions
        items = self.spanning(sets, self.given(False, lambda: self._items(sets, cell)[0]))
        if self.suspicions > before:
            reached = (items.cumsum(axis=0) == items).reshape(*map(len, sets), *items.shape[1:])
            self.given(reached, lambda: self._items(sets, cell))
        return np.logical_or.reduce(items)

    def extreme(
        self, name: str, sets: Sets, cell: Cell, keep: Cell | None = None, default: Value = None
    ) -> Value:
        """`min`, `max`, `argmin` or `argmax` of a generator."""
        values, kept = self._items(sets, cell, keep)
        is_least = name.endswith("min")
        if keep:
            is_real = np.result_type(values).kind == "f"
            worst = (-np.inf, np.inf) if is_real else extent(values)
            values, kept = np.where(kept, values, worst[is_least]), self.spanning(sets, kept)
        values = self.spanning(sets, values)
        result = (np.minimum if is_least else np.maximum).reduce(values)
        if name.startswith("arg"):
            result = (self.equal(values, result) & kept).argmax(axis=0) + sets[0].start
        if keep and np.count_nonzero(none := ~np.logical_or.reduce(kept)):
            if default is None:
                self.fail_if(none, partial(getattr(numbers, f"{name}_of"), ()))
            else:
                result = np.where(none, default, result)
        return result


@lru_cache(maxsize=256)
def indexes_of(sets: Sets, depth: int) -> list[Array]:
    """The members of each set on an axis of their own. The first set's is in front."""
    return [
        np.arange(members.start, members.stop).reshape(-1, *[1] * (depth + 1 - k))
        for k, members in enumerate(sets)
    ]


def _first(nested: list[Value], axes: Sequence[range]) -> Value:
    return reduce(lambda row, _: row[0], axes, nested)


def _method(builtin: Builtin) -> object:
    array = partial(builtin.array, np)
    if builtin.arity is None:
        return staticmethod(lambda *operands: reduce(array, operands))
    if not builtin.invalid and builtin.result != "int":
        return staticmethod(array)

    def method(self: Arithmetic, *operands: Value) -> Value:
        if builtin.invalid:
            self.fail_if(builtin.invalid(np, *operands), builtin.scalar, *operands)
        if builtin.result != "int":
            return array(*operands)
        if np.result_type(*operands).kind != "f":  # rounding would go through a float
            return operands[0]
        values = array(*operands)
        if not magnitude(values) <= INT_LIMIT:
            self.fail_if(~np.isfinite(values), builtin.scalar, *operands)
            values = self.checked(values)
        return np.asarray(values, np.int64)

    return method


for _builtin in BUILTINS.values():
    setattr(Arithmetic, _builtin.name, _method(_builtin))
