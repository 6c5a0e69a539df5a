"""The language's rules for numbers, on plain Python values."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

Value = Any  # a Python number, or an engine's stand-in for one that depends on decisions

ABSOLUTE_TOLERANCE = 1e-6
RELATIVE_TOLERANCE = 1e-12
NOISE = 1e-12
MAX_INT_BITS = 1000  # so that an int can always stand for a real


class Fault(ArithmeticError):
    """An expression has no value. Python's own arithmetic errors are treated alike."""


def tolerance(a: Value, b: Value) -> Value:
    if isinstance(a, int) and isinstance(b, int):
        return 0
    return ABSOLUTE_TOLERANCE + RELATIVE_TOLERANCE * max(abs(a), abs(b))


def at_most(a: Value, b: Value) -> bool:
    return bool(a <= b or a - b <= tolerance(a, b))


def equal(a: Value, b: Value) -> bool:
    return bool(abs(a - b) <= tolerance(a, b))


def floor(x: Value) -> int:
    if isinstance(x, int):
        return x
    nearest = round(finite(x))
    return int(nearest if abs(x - nearest) <= NOISE * max(1.0, abs(x)) else math.floor(x))


def nearest(x: Value) -> int:
    """Rounds halves away from zero."""
    if isinstance(x, int):
        return x
    whole = math.floor(abs(finite(x)))
    noise = min(0.25, NOISE * max(1.0, abs(x)))
    size = whole + (abs(x) - whole >= 0.5 - noise)
    return int(size if x >= 0 else -size)


def round_to(x: Value, digits: int) -> Value:
    if abs(digits) > 300:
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
    if not at_most(0.0, x):
        raise Fault(f"sqrt of the negative number {x}")
    return math.sqrt(max(x, 0.0))


def log(x: Value) -> float:
    if x <= 0:
        raise Fault(f"log of {x}, which is not positive")
    return math.log(x)


def finite(x: Value) -> Value:
    if isinstance(x, float) and not math.isfinite(x):
        raise Fault("a real has grown too large to hold")
    if isinstance(x, int) and x.bit_length() > MAX_INT_BITS:
        raise Fault(f"an int has grown past {MAX_INT_BITS} bits")
    return x


def within(x: int, members: range) -> int:
    if x not in members:
        raise Fault(f"index {x} is out of range: the set's members are 1..{len(members)}")
    return x


def empty(function: str) -> Fault:
    return Fault(f"{function} of nothing: no value passes its filter, and it has no default")


def min_of(values: Iterable[Value], default: Value = None) -> Value:
    least = min(values, default=default)
    if least is None:
        raise empty("min")
    return least


def max_of(values: Iterable[Value], default: Value = None) -> Value:
    most = max(values, default=default)
    if most is None:
        raise empty("max")
    return most


def argmin_of(pairs: Iterable[tuple[int, Value]], default: Value = None) -> Value:
    return _earliest_least("argmin", list(pairs), default)


def argmax_of(pairs: Iterable[tuple[int, Value]], default: Value = None) -> Value:
    return _earliest_least("argmax", [(member, -value) for member, value in pairs], default)


def _earliest_least(function: str, pairs: Sequence[tuple[int, Value]], default: Value) -> Value:
    if not pairs:
        if default is None:
            raise empty(function)
        return default
    least = finite(min([value for _, value in pairs]))
    limit = least + tolerance(least, least)
    return next(member for member, value in pairs if value <= limit)
