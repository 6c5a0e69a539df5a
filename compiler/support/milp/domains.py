"""What values a finite expression can take: listed, or as multiples of a fraction."""

import math
from collections.abc import Callable
from fractions import Fraction
from itertools import product
from typing import Any

from vhd.compiler.support.milp.linear import Linear, interval
from vhd.compiler.support.milp.variables import Variable
from vhd.compiler.support.numbers import Value

MAX_TABLE = 20_000
MAX_DENOMINATOR = 100_000  # its inverse stays ten times the tolerance of comparisons


def values_of(value: Value) -> set[Value] | None:
    """A superset of the values, or None if there are too many to list."""
    if type(value) is not Linear:
        return {value}
    low, high = interval(value)
    parts: dict[int, set[Value] | None] = {}
    for variable, weight in value.terms.items():
        if variable.group is None:
            own = _of_variable(variable, value.model)
            parts[id(variable)] = own and {weight * each for each in own}
        elif id(variable.group) not in parts:
            parts[id(variable.group)] = {value.terms.get(member, 0) for member in variable.group}
    found: set[Value] | None = {value.constant}
    for part in parts.values():
        found = combined(lambda a, b: a + b, found, part)
    if found is None:
        scale = denominator_of(value)
        if scale is None or (high - low) * scale > MAX_TABLE:
            return None
        steps = range(round(low * scale), round(high * scale) + 1)
        return set(steps) if value.whole else {step / scale for step in steps}
    slack = 1e-9 * max(1, -low, high)
    kind = int if value.whole else float
    return {kind(each) for each in found if low - slack <= each <= high + slack}


def _of_variable(variable: Variable, model: Any) -> set[Value] | None:
    if variable.whole and variable.high - variable.low <= 100:
        return set(range(variable.low, variable.high + 1))
    if variable.values and (listed := variable.values()):
        return listed
    if variable.options and (listed := _of_options(union_of, variable, model)):
        return set(listed)
    if variable.whole and variable.high - variable.low <= MAX_TABLE:
        return set(range(variable.low, variable.high + 1))
    return None


def _of_options(fact: Callable[..., Value], variable: Variable, model: Any) -> Value:
    """Remembered, since options are built on one another."""
    if not variable.finite:
        return None
    if (fact, variable) not in model.known:
        model.known[fact, variable] = fact(*variable.options)
    return model.known[fact, variable]


def combined(
    function: Callable[[Value, Value], Value], left: set[Value] | None, right: set[Value] | None
) -> set[Value] | None:
    if left is None or right is None or len(left) * len(right) > 50 * MAX_TABLE:
        return None
    # Sums that differ by float noise alone are one value.
    found = {round(result, 10): result for result in (function(*p) for p in product(left, right))}
    return set(found.values()) if len(found) <= MAX_TABLE else None


def union_of(*values: Value) -> set[Value] | None:
    found: set[Value] = set()
    for value in values:
        if (own := values_of(value)) is None:
            return None
        found |= own
    return found


def denominator_of(*values: Value) -> int | None:
    """A small int that makes each of the values whole in every plan, if there is one."""
    scale = 1
    for value in values:
        if type(value) is not Linear:
            steps = {value}
        elif value.whole:
            continue
        else:
            steps = {value.constant}
            for variable, weight in value.terms.items():
                own = 1 if variable.whole else _of_options(denominator_of, variable, value.model)
                if not own:
                    return None
                steps.add(weight / own)
        for step in steps:
            if abs(step * scale - round(step * scale)) <= 1e-13 * scale * max(1, abs(step)):
                continue
            near = Fraction(step).limit_denominator(MAX_DENOMINATOR)
            scale = math.lcm(scale, near.denominator)
            if abs(near - step) > 1e-13 * max(1, abs(step)) or scale > MAX_DENOMINATOR:
                return None
    return scale
