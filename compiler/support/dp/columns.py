"""A value for each row of a sweep.

A column that depends on the state alone has shape (states,), one that depends on the option alone
(options, 1), and only one that depends on both is as large as their product.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from vhd.compiler.errors import EngineError
from vhd.compiler.support.builtins import BUILTINS, Builtin, Interval
from vhd.compiler.support.machine import Symbolic
from vhd.compiler.support.numbers import Value

Array = np.ndarray[Any, Any]

INT_LIMIT = 2**62


class Column(Symbolic):
    """`bounds` holds Python ints, or None for reals. They size keys and rule out overflow."""

    __slots__ = ("bounds", "values")

    def __init__(self, values: Array, bounds: Interval | None) -> None:
        self.values, self.bounds = values, bounds

    def measured(self) -> Interval:
        self.bounds = int(self.values.min()), int(self.values.max())
        return self.bounds


def overflow() -> EngineError:
    return EngineError("an int grows past the 62 bits that the DP can hold")


def raw(value: Value) -> Value:
    return value.values if type(value) is Column else value


def bounds_of(value: Value) -> Interval | None:
    if type(value) is Column:
        return value.bounds
    return None if type(value) is float else (value, value)


def hull(values: Sequence[Value]) -> Interval | None:
    low, high = math.inf, -math.inf
    for value in values:
        bounds = bounds_of(value)
        if bounds is None:
            return None
        low, high = min(low, bounds[0]), max(high, bounds[1])
    if not -INT_LIMIT < low <= high < INT_LIMIT:
        raise overflow()
    return low, high


def evaluate(builtin: Builtin, operands: Sequence[Value]) -> Column:
    """A built-in's array form, on operands of which at least one is a column."""
    arrays, intervals = [raw(o) for o in operands], [bounds_of(o) for o in operands]
    result = builtin.result
    if result == "bool":
        return Column(builtin.array(np, *arrays), (0, 1))
    if result == "int":
        values = np.nan_to_num(builtin.array(np, *arrays), posinf=0, neginf=0)
        if abs(values).max() >= INT_LIMIT:
            raise overflow()
        column = Column(values.astype(np.int64), None)
        column.measured()
        return column
    if result == "real" or None in intervals:
        return Column(builtin.array(np, *arrays), None)
    assert builtin.bounds
    bounds: Any = builtin.bounds(*intervals)
    if not -INT_LIMIT < bounds[0] <= bounds[1] < INT_LIMIT:
        exact = (o.measured() if type(o) is Column else (o, o) for o in operands)
        bounds = builtin.bounds(*exact)
        if not -INT_LIMIT < bounds[0] <= bounds[1] < INT_LIMIT:
            raise overflow()
    return Column(builtin.array(np, *arrays), bounds)


def _operator(name: str, reflected: bool) -> Callable[[Column, Value], Column]:
    """`evaluate` for the arithmetic that most of a sweep's calls are, with less overhead."""
    builtin = BUILTINS[name]
    compute: Any = builtin.scalar
    limits: Any = builtin.bounds

    def method(self: Column, other: Value) -> Column:
        if type(other) is Column:
            values, bounds = other.values, other.bounds
        else:
            values, bounds = other, None if type(other) is float else (other, other)
        if bounds is not None and self.bounds is not None:
            bounds = limits(bounds, self.bounds) if reflected else limits(self.bounds, bounds)
            if bounds[0] <= -INT_LIMIT or bounds[1] >= INT_LIMIT:
                return evaluate(builtin, (other, self) if reflected else (self, other))
        else:
            bounds = None
        if reflected:
            return Column(compute(values, self.values), bounds)
        return Column(compute(self.values, values), bounds)

    return method


for _name, _dunder in (("add", "add"), ("subtract", "sub"), ("multiply", "mul")):
    setattr(Column, f"__{_dunder}__", _operator(_name, reflected=False))
    setattr(Column, f"__r{_dunder}__", _operator(_name, reflected=True))
setattr(Column, "__neg__", lambda self: evaluate(BUILTINS["negate"], (self,)))  # noqa: B010
