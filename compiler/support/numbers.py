"""The language's rules for numbers, on plain Python values."""

import math
import operator
from collections.abc import Iterable, Mapping
from functools import partial, reduce
from typing import Any

Value = Any  # a Python number, or an engine's stand-in for one that depends on decisions

ABSOLUTE_TOLERANCE = 1e-6
RELATIVE_TOLERANCE = 1e-12
NOISE = 1e-12
MAX_INT_BITS = 1000  # so that an int can always stand for a real


class Fault(ArithmeticError):
    """An expression has no value. Python's own arithmetic errors are treated alike."""


def at_most(a: Value, b: Value) -> bool:
    """Every comparison of reals comes down to this one."""
    if a <= b:
        return True
    if a - b <= ABSOLUTE_TOLERANCE + RELATIVE_TOLERANCE * (a if a > -b else -b):
        return not (isinstance(a, int) and isinstance(b, int))
    return False


def equal(a: Value, b: Value) -> bool:
    return at_most(a, b) and at_most(b, a)


def lesser(a: Value, b: Value) -> Value:
    """As `min`, whose call costs three times as much."""
    return b if b < a else a


def larger(a: Value, b: Value) -> Value:
    return b if b > a else a


def floor(x: Value) -> int:
    if isinstance(x, int):
        return x
    nearest = round(finite(x))
    return int(nearest if abs(x - nearest) <= NOISE * max(1.0, abs(x)) else math.floor(x))


def nearest(x: Value) -> int:
    """Rounds halves away from zero."""
    if isinstance(x, int):
        return x
    size = abs(x)
    noise = NOISE if size < 1.0 else NOISE * size
    if not noise < 0.25:
        size, noise = finite(size), 0.25
    whole = int(size)
    if size - whole >= 0.5 - noise:
        whole += 1
    return whole if x >= 0.0 else -whole


def round_to(x: Value, digits: int) -> Value:
    if not -300 <= digits <= 300:
        raise Fault(f"cannot round to {digits} digits")
    scale = 10 ** abs(digits)
    if digits >= 0:
        return x if isinstance(x, int) else nearest(x * scale) / scale
    if isinstance(x, int):
        return (abs(x) + scale // 2) // scale * scale * (1 if x >= 0 else -1)
    return float(nearest(x / scale) * scale)


def power(base: Value, exponent: Value) -> Value:
    if isinstance(base, int) and isinstance(exponent, int):
        if exponent < 0:
            raise Fault(f"{base} ** {exponent} is not an int; make the base a real, as in 2.0")
        if (abs(base).bit_length() - 1) * exponent > MAX_INT_BITS:
            raise Fault(f"a power has more than {MAX_INT_BITS} bits")
    elif base < 0 and exponent % 1:
        raise Fault(f"{base} ** {exponent} is not a real number")
    return base**exponent


def sqrt(x: Value) -> float:
    if x > 0:
        return math.sqrt(x)
    if not at_most(0.0, x):
        raise Fault(f"sqrt of the negative number {x}")
    return 0.0


def log(x: Value) -> float:
    if x <= 0:
        raise Fault(f"log of {x}, which is not positive")
    return math.log(x)


def finite(x: Value) -> Value:
    if isinstance(x, float):
        if not math.isfinite(x):
            raise Fault("a real has grown too large to hold")
    elif isinstance(x, int) and x.bit_length() > MAX_INT_BITS:
        raise Fault(f"an int has grown past {MAX_INT_BITS} bits")
    return x


def within(x: int, members: range) -> int:
    if x not in members:
        raise Fault(f"index {x} is out of range: the set's members are 1..{len(members)}")
    return x


def empty(function: str) -> Fault:
    return Fault(f"{function} of nothing: no value passes its filter, and it has no default")


# From Python 3.12 on, `sum` rounds reals differently, and a seed must give the same numbers on all.
sum_of = partial(reduce, operator.add)


def min_of(values: Iterable[Value], default: Value = None) -> Value:
    least = min(values, default=default)
    return _otherwise("min", default) if least is None else least


def max_of(values: Iterable[Value], default: Value = None) -> Value:
    most = max(values, default=default)
    return _otherwise("max", default) if most is None else most


def argmin_of(values: Mapping[int, Value], default: Value = None) -> Value:
    return _earliest(values, min(values.values())) if values else _otherwise("argmin", default)


def argmax_of(values: Mapping[int, Value], default: Value = None) -> Value:
    return _earliest(values, max(values.values())) if values else _otherwise("argmax", default)


def _earliest(values: Mapping[int, Value], best: Value) -> int:
    """The first member whose value ties with the best."""
    margin = ABSOLUTE_TOLERANCE + RELATIVE_TOLERANCE * abs(finite(best))
    low, high = (best, best) if isinstance(best, int) else (best - margin, best + margin)
    for member, value in values.items():
        if low <= value <= high:
            return member
    raise AssertionError("the best is among the values")


def _otherwise(function: str, default: Value) -> Value:
    if default is None:
        raise empty(function)
    return default
