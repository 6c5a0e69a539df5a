"""Keeps int64 from wrapping, by measuring what the emitter cannot prove safe."""

from typing import Any

import numpy as np

from vhd.compiler.errors import EngineError
from vhd.compiler.support.builtins import ARRAY_INT_BITS, Interval
from vhd.compiler.support.numbers import Value

Array = np.ndarray[Any, Any]

INT_LIMIT = 2**ARRAY_INT_BITS


def extent(value: Value) -> Interval:
    if type(value) is np.ndarray:
        return value.item(value.argmin()), value.item(value.argmax())  # quicker than min and max
    return (value.item(),) * 2 if isinstance(value, np.generic) else (value, value)


def magnitude(value: Value) -> Value:
    low, high = extent(value)
    return max(-low, high)


def check_range(low: Value, high: Value) -> None:
    if not -INT_LIMIT <= low <= high <= INT_LIMIT:
        overflow()


def overflow() -> None:
    raise EngineError(f"an int grows past the {ARRAY_INT_BITS} bits that the DP can hold")
