"""The machine for a stretch of play: every row runs every statement, under masks."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import reduce

import numpy as np

from vhd.compiler.errors import EngineError
from vhd.compiler.support.builtins import Builtin
from vhd.compiler.support.dp.columns import INT_LIMIT, Array, Column, bounds_of, evaluate, hull, raw
from vhd.compiler.support.dp.frontier import Frontier, columns_in, mapped
from vhd.compiler.support.dp.merging import best_rows, keys_of
from vhd.compiler.support.dp.tables import Lookup, Table
from vhd.compiler.support.machine import Machine
from vhd.compiler.support.numbers import Fault, Value
from vhd.compiler.support.scalar import flatten

EXACT_FLOATS = 2**53
MERGE_AT_ONCE = 400  # fewer rows wait for those of the other actions, to save a merge


class Rows(Machine):
    """The rows are `states` by `options`. A row is dead once it is refused or has moved on."""

    def __init__(self) -> None:
        self.lookups: dict[int, tuple[object, Lookup]] = {}
        self.weights: dict[str | None, float] = {}
        self.start(np.zeros(1), np.zeros(1, np.int64))

    def start(self, scores: Array, trails: Array, options: Frontier | None = None) -> None:
        self.trails, self.moves = trails, options.trails if options else None
        self.shape = (options.scores.size if options else 1, scores.size)
        self.alive: Value = True
        self.active = True
        # Gains are summed by shape, so that few of the additions are as large as the product.
        self.gains: dict[tuple[int, ...], Value] = {scores.shape: scores}
        if options:
            self.gains[self.shape[0], 1] = options.scores[:, None]

    def weigh(self, maximize: bool, weights: dict[str, float]) -> None:
        self.sense = 1.0 if maximize else -1.0
        self.weights = {total: weight * self.sense for total, weight in weights.items()}
        self.weights[None] = self.sense

    def gain(self, total: str | None, amount: Value, factor: Value = 1) -> None:
        bounds = None if type(factor) is float else bounds_of(amount)
        if bounds and max(-bounds[0], bounds[1]) * abs(factor) > EXACT_FLOATS:
            bounds = amount.measured() if type(amount) is Column else bounds
            if max(-bounds[0], bounds[1]) * abs(factor) > EXACT_FLOATS:
                raise EngineError("this adds an int past 2 ** 53, which the DP cannot compare")
        values = raw(amount) * (self.weights[total] * factor)
        if type(self.active) is Column:
            values = np.where(self.active.values, values, 0.0)
        elif not self.active:
            return
        shape = getattr(values, "shape", ())
        self.gains[shape] = self.gains[shape] + values if shape in self.gains else values

    def require(self, test: Value) -> None:
        if self.active is not True:
            test = self.either(self.not_(self.active), test)
        self.alive = test if self.alive is True else self.both(self.alive, test)

    def depart(self, values: Sequence[Value], merge: bool = True) -> Frontier | None:
        """Takes the active rows out of play, and keeps the best of those with equal values."""
        leaving = self.alive if self.active is True else self.both(self.alive, self.active)
        self.require(False)
        shape, states = self.shape, self.shape[1]
        rows: Array | None = None
        if type(leaving) is Column:
            rows = _spread(leaving.values, shape).nonzero()[0]
            if not rows.size:
                return None
        elif not leaving:
            return None

        def chosen(array: Array) -> Array:
            array = _spread(array, shape)
            return array if rows is None else array.take(rows)

        scores = chosen(reduce(np.add, sorted(self.gains.values(), key=np.size)))
        if not math.isfinite(np.add.reduce(scores)):
            self.alive, self.active = leaving, True
            raise Fault("the objective has grown too large to hold")
        merge = merge and scores.size > 1
        if rows is None and self.moves is not None and shape[0] == 1:  # each state, just once
            same_move = self.moves.repeat(states)
            return Frontier(mapped(values, chosen), scores, self.trails, same_move, merge)
        if merge and (self.moves is None or scores.size > MERGE_AT_ONCE):
            merge = False
            keys, span = keys_of(columns_in(values))
            best = best_rows([*map(chosen, keys)], span, scores)
            rows, scores = best if rows is None else rows.take(best), scores.take(best)
        elif rows is None:
            rows = np.arange(scores.size)
        option = rows // states
        state = rows - option * states

        def gathered(array: Array) -> Array:
            if array.ndim == 1:
                return array.take(state)
            return array.take(option if array.shape[1] == 1 else rows)

        moves = None if self.moves is None else self.moves.take(option)
        return Frontier(mapped(values, gathered), scores, self.trails.take(state), moves, merge)

    def apply(self, builtin: Builtin, operands: Sequence[Value]) -> Value:
        if builtin.arity is None and len(operands) > 2:
            return reduce(getattr(self, builtin.name), operands)
        if builtin.invalid:
            invalid = builtin.invalid(np, *map(raw, operands))
            if np.any(invalid):
                test = Column(invalid, (0, 1)) if np.ndim(invalid) else True
                self.fail_if(test, builtin.scalar, *operands)
        return evaluate(builtin, operands)

    def number(self, value: Value) -> Value:
        is_bool = type(value) is Column and value.values.dtype.kind == "b"
        return self.int(value) if is_bool else value

    def weighted(self, terms: Iterable[tuple[Value, Value]], zero: Value) -> Value:
        listed = list(terms)
        if len(listed) < 4 or not all(type(value) is Column for _, value in listed):
            return super().weighted(listed, zero)
        weights, arrays = [weight for weight, _ in listed], [value.values for _, value in listed]
        bounds = None
        if type(zero) is int:
            ends = [(w * v.bounds[0], w * v.bounds[1]) for w, v in listed]
            bounds = sum(map(min, ends)), sum(map(max, ends))
        too_wide = bounds and max(-bounds[0], bounds[1], *map(abs, weights)) >= INT_LIMIT
        if too_wide or len({array.shape for array in arrays}) > 1:
            return super().weighted(listed, zero)
        return Column(np.einsum("i,i...", np.array(weights, type(zero)), np.array(arrays)), bounds)

    def conjunction(self, tests: Sequence[Value]) -> Value:
        return Column(reduce(np.logical_and, sorted(map(raw, tests), key=np.size)), (0, 1))

    def disjoint_union(self, a: Value, b: Value) -> Value:
        return self.either(a, b)

    def switch(self, test: Value, then: Value, otherwise: Value) -> Value:
        bounds = hull((then, otherwise))
        values: Value = np.where(test.values, raw(then), raw(otherwise))
        return Column(values, bounds)

    def fail_if(self, test: Value, fail: Callable[..., object], *operands: Value) -> None:
        failing = raw(self.both(self.alive, self.active, test))
        if np.any(failing):
            row = _spread(np.asarray(failing), self.shape).argmax()
            fail(*(_spread(np.asarray(raw(o)), self.shape)[row].item() for o in operands))
            raise Fault("a real has grown too large to hold")

    def absorbs_fault(self) -> bool:
        return not np.any(raw(self.both(self.alive, self.active)))

    def within(self, value: Value, members: range) -> Value:
        bounds = bounds_of(value)
        if bounds and members[0] <= bounds[0] and bounds[1] <= members[-1]:
            return value
        return super().within(value, members)

    def clamp(self, value: Value, members: range) -> Value:
        return self.max(self.min(value, members[-1]), members[0])

    def array(self, axes: Sequence[range], cells: list[Value], packed: bool = False) -> Table:
        table = Table(self, axes, cells, len(cells))
        if packed and (bounds := hull(cells)):
            table.pack(*bounds)
        return table

    def lookup(self, nested: list[Value], axes: Sequence[range]) -> Lookup:
        if id(nested) not in self.lookups:  # the entry keeps `nested` alive, and so its id
            self.lookups[id(nested)] = nested, Lookup(self, axes, flatten(nested, len(axes)))
        return self.lookups[id(nested)][1]


def _spread(array: Array, shape: tuple[int, int]) -> Array:
    """One entry for each row, in order."""
    if array.size != shape[0] * shape[1]:
        full = np.empty(shape, array.dtype)
        full[...] = array
        array = full
    return array.ravel()
