"""Every operator and function, defined once: its type, bounds, and scalar, array and MILP forms.

`array` takes the NumPy module first and `linear` the model under construction, so importing this
table imports neither. A function with no `linear` form reaches the MILP as a table of its scalar
form, so a new one needs only `scalar`, `array` and `result`.
"""

import math
import operator
import sys
from collections.abc import Callable
from typing import Any, Literal

from attrs import frozen

from vhd.compiler.support import numbers
from vhd.compiler.support.numbers import ABSOLUTE_TOLERANCE, NOISE, RELATIVE_TOLERANCE, Value

Interval = tuple[Any, Any]

ARRAY_INT_BITS = 60  # a few such ints can be added before int64 wraps


@frozen
class Builtin:
    name: str  # in emitted code
    written: str  # in a spec
    arity: int | None  # None: two or more
    # `same` is int for int operands and real otherwise; `whole` takes and gives ints.
    result: Literal["bool", "int", "real", "same", "whole"]
    scalar: Callable[..., Value]
    array: Callable[..., Value]
    linear: Callable[..., Value] | None = None
    bounds: Callable[..., Interval | None] | None = None  # from the operands' intervals
    invalid: Callable[..., Value] | None = None  # the array form of "scalar raises"
    # What it does to a value that depends on a real argument; None if it may not take one.
    shape: Literal["linear", "kink", "product", "quotient", "power"] | None = None


def _product_bounds(a: Interval, b: Interval) -> Interval:
    corners = [x * y if x and y else 0 for x in a for y in b]
    return min(corners), max(corners)


def _abs_bounds(a: Interval) -> Interval:
    return max(0, a[0], -a[1]), max(-a[0], a[1])


def _quotient_bounds(a: Interval, b: Interval) -> Interval:
    if b[0] > 0 and math.isfinite(b[1]) and math.isfinite(a[1] - a[0]):
        corners = [x // y for x in a for y in b]
        return min(corners), max(corners)
    most = _abs_bounds(a)[1]
    return -most, most


def _power_bounds(a: Interval, b: Interval) -> Interval:
    size = _abs_bounds(a)[1]
    most = 1 if size <= 1 else size ** max(0, b[1]) if b[1] * math.log2(size) < 64 else math.inf
    return (0 if a[0] >= 0 else -most), most


def _at_most(np: Any, a: Value, b: Value) -> Value:
    if np.result_type(a, b).kind != "f":
        return a <= b
    return a - b <= ABSOLUTE_TOLERANCE + RELATIVE_TOLERANCE * np.maximum(abs(a), abs(b))


def _equal(np: Any, a: Value, b: Value) -> Value:
    if np.result_type(a, b).kind != "f":
        return a == b
    return _at_most(np, a, b) & _at_most(np, b, a)


def _floor(np: Any, x: Value) -> Value:
    near = np.rint(x)
    return np.where(abs(x - near) <= NOISE * np.maximum(1.0, abs(x)), near, np.floor(x))


def _nearest(np: Any, x: Value) -> Value:
    size = abs(x)
    whole = np.floor(size)
    noise = np.minimum(0.25, NOISE * np.maximum(1.0, size))
    return np.copysign(whole + (size - whole >= 0.5 - noise), x)


def _round_to(np: Any, x: Value, digits: Value) -> Value:
    if np.result_type(x).kind != "f":
        step = 10 ** np.clip(-digits, 0, 18)
        return (abs(x) + step // 2) // step * step * np.sign(x)
    scale = 10.0 ** abs(digits)
    return np.where(digits >= 0, _nearest(np, x * scale) / scale, _nearest(np, x / scale) * scale)


def _power(np: Any, a: Value, b: Value) -> Value:
    return np.power(a, b if np.result_type(a, b).kind == "f" else np.maximum(b, 0))


def _power_invalid(np: Any, a: Value, b: Value) -> Value:
    return ~np.isfinite(np.power(a, b)) if np.result_type(a, b).kind == "f" else b < 0


def _zero_divisor(np: Any, a: Value, b: Value) -> Value:
    return b == 0


_TABLE = [
    Builtin(
        "add", "+", 2, "same", operator.add,
        array=lambda np, a, b: a + b,
        linear=lambda m, a, b: m.sum([a, b]),
        bounds=lambda a, b: (a[0] + b[0], a[1] + b[1]),
        shape="linear",
    ),
    Builtin(
        "subtract", "-", 2, "same", operator.sub,
        array=lambda np, a, b: a - b,
        linear=lambda m, a, b: m.sum([a, -b]),
        bounds=lambda a, b: (a[0] - b[1], a[1] - b[0]),
        shape="linear",
    ),
    Builtin(
        "negate", "-", 1, "same", operator.neg,
        array=lambda np, a: -a,
        linear=lambda m, a: -a,
        bounds=lambda a: (-a[1], -a[0]),
        shape="linear",
    ),
    Builtin(
        "multiply", "*", 2, "same", operator.mul,
        array=lambda np, a, b: a * b,
        linear=lambda m, a, b: m.product(a, b),
        bounds=_product_bounds,
        shape="product",
    ),
    Builtin(
        "divide", "/", 2, "real", operator.truediv,
        array=lambda np, a, b: np.true_divide(a, b),
        linear=lambda m, a, b: a * m.tabulate(lambda d: 1 / d, b),
        invalid=_zero_divisor,
        shape="quotient",
    ),
    Builtin(
        "quotient", "//", 2, "whole", operator.floordiv,
        array=lambda np, a, b: np.floor_divide(a, b),
        linear=lambda m, a, b: m.by_cases(b, lambda d: m.floor_quotient(a, d)),
        bounds=_quotient_bounds,
        invalid=_zero_divisor,
    ),
    Builtin(
        "remainder", "%", 2, "whole", operator.mod,
        array=lambda np, a, b: np.mod(a, b),
        linear=lambda m, a, b: m.by_cases(b, lambda d: m.modulo(a, d)),
        bounds=lambda a, b: (min(0, b[0] + 1), max(0, b[1] - 1)),
        invalid=_zero_divisor,
    ),
    Builtin(
        "power", "**", 2, "same", numbers.power,
        array=_power,
        linear=lambda m, a, b: m.raised(a, b),
        bounds=_power_bounds,
        invalid=_power_invalid,
        shape="power",
    ),
    Builtin(
        "at_most", "<=", 2, "bool", numbers.at_most,
        array=_at_most,
        linear=lambda m, a, b: m.nonpositive(a - b),
        shape="kink",
    ),
    Builtin(
        "at_least", ">=", 2, "bool", lambda a, b: numbers.at_most(b, a),
        array=lambda np, a, b: _at_most(np, b, a),
        linear=lambda m, a, b: m.nonpositive(b - a),
        shape="kink",
    ),
    Builtin(
        "less", "<", 2, "bool", lambda a, b: not numbers.at_most(b, a),
        array=lambda np, a, b: np.logical_not(_at_most(np, b, a)),
        linear=lambda m, a, b: m.not_(m.nonpositive(b - a)),
        shape="kink",
    ),
    Builtin(
        "greater", ">", 2, "bool", lambda a, b: not numbers.at_most(a, b),
        array=lambda np, a, b: np.logical_not(_at_most(np, a, b)),
        linear=lambda m, a, b: m.not_(m.nonpositive(a - b)),
        shape="kink",
    ),
    Builtin(
        "equal", "==", 2, "bool", numbers.equal,
        array=_equal,
        linear=lambda m, a, b: m.same(a, b),
        shape="kink",
    ),
    Builtin(
        "unequal", "!=", 2, "bool", lambda a, b: not numbers.equal(a, b),
        array=lambda np, a, b: np.logical_not(_equal(np, a, b)),
        linear=lambda m, a, b: m.not_(m.same(a, b)),
        shape="kink",
    ),
    Builtin(
        "not_", "not", 1, "bool", operator.not_,
        array=lambda np, a: np.logical_not(a),
        linear=lambda m, a: 1 - a,
        shape="kink",
    ),
    Builtin(
        "min", "min", None, "same", min,
        array=lambda np, a, b: np.minimum(a, b),
        linear=lambda m, *values: m.least(values),
        bounds=lambda a, b: (min(a[0], b[0]), min(a[1], b[1])),
        shape="kink",
    ),
    Builtin(
        "max", "max", None, "same", max,
        array=lambda np, a, b: np.maximum(a, b),
        linear=lambda m, *values: -m.least([-value for value in values]),
        bounds=lambda a, b: (max(a[0], b[0]), max(a[1], b[1])),
        shape="kink",
    ),
    Builtin(
        "abs", "abs", 1, "same", abs,
        array=lambda np, a: abs(a),
        linear=lambda m, a: m.bounded(-m.least([a, -a]), *_abs_bounds((a.low, a.high))),
        bounds=_abs_bounds,
        shape="kink",
    ),
    Builtin(
        "floor", "floor", 1, "int", numbers.floor,
        array=_floor,
        linear=lambda m, a: m.rounded_down(a),
    ),
    Builtin(
        "ceil", "ceil", 1, "int", lambda x: -numbers.floor(-x),
        array=lambda np, x: -_floor(np, -x),
        linear=lambda m, a: -m.rounded_down(-a),
    ),
    Builtin(
        "nearest", "round", 1, "int", numbers.nearest,
        array=_nearest,
        linear=lambda m, a: m.rounded(a),
    ),
    Builtin(
        "round_to", "round", 2, "same", numbers.round_to,
        array=_round_to,
        linear=lambda m, a, digits: m.by_cases(digits, lambda d: m.rounded_to(a, d)),
        bounds=lambda a, digits: (min(0, 2 * a[0]), max(0, 2 * a[1])),
    ),
    Builtin(
        "sqrt", "sqrt", 1, "real", numbers.sqrt,
        array=lambda np, x: np.sqrt(np.maximum(x, 0.0)),
        bounds=lambda a: (0, math.inf),
        invalid=lambda np, x: x < -ABSOLUTE_TOLERANCE,
    ),
    Builtin(
        "exp", "exp", 1, "real", math.exp,
        array=lambda np, x: np.exp(x),
        bounds=lambda a: (0, math.inf),
        invalid=lambda np, x: x > math.log(sys.float_info.max),
    ),
    Builtin(
        "log", "log", 1, "real", numbers.log,
        array=lambda np, x: np.log(x),
        invalid=lambda np, x: x <= 0,
    ),
    # The checker inserts these two, so that a value's type never depends on the path taken.
    Builtin(
        "int", "", 1, "whole", int,
        array=lambda np, a: np.asarray(a, np.int64),
        linear=lambda m, a: a,
        bounds=lambda a: a,
        shape="linear",
    ),
    Builtin(
        "float", "", 1, "real", float,
        array=lambda np, a: np.asarray(a, np.float64),
        linear=lambda m, a: a * 1.0,
        bounds=lambda a: a,
        shape="linear",
    ),
]  # fmt: skip

BUILTINS = {builtin.name: builtin for builtin in _TABLE}
