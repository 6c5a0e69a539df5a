"""Variables, and the linear and quadratic expressions over them."""

import math
from collections.abc import Callable, Iterable, Sequence
from itertools import repeat
from typing import Any

from vhd.compiler.support.machine import Symbolic
from vhd.compiler.support.numbers import Value

MAX_SPLITS = 4  # how many of an update's `min`s and conditions are taken case by case


class Definition:
    """The rows that tie some variables to what they stand for, written only if they are needed.

    `write(at_most, at_least)` is told which way the solver would bend them. A `min` that the
    objective pushes up needs only rows that cap it, and so no binary.
    """

    __slots__ = ("at_least", "at_most", "label", "line", "write")

    def __init__(self, label: str, line: int, write: Callable[[bool, bool], None]) -> None:
        self.label, self.line, self.write = label, line, write
        self.at_most = self.at_least = False


class Variable:
    __slots__ = (
        "declared", "definition", "denominator", "enforce", "finite", "group", "high", "index",
        "integer", "line", "low", "name", "number", "options", "rivals", "values", "whole",
    )  # fmt: skip

    def __init__(
        self, name: str, number: int, line: int, low: Value, high: Value, integer: bool
    ) -> None:
        self.name, self.number, self.line = name, number, line
        self.index: tuple[int, ...] = ()
        self.declared = low, high
        self.low, self.high = low, high  # narrowed by each `require` that every plan meets
        self.integer = integer  # as the solver sees it
        self.whole = self.finite = integer  # as the language does
        self.definition: Definition | None = None
        self.group: list[Variable] | None = None  # binaries of which exactly one is 1
        self.options: Sequence[Value] = ()  # if it always equals one of them
        self.rivals: Sequence[Value] = ()  # if it is their minimum
        # Lazy facts about a finite value: what it can be, and an int that makes it whole.
        self.values: Callable[[], set[Value] | None] | None = None
        self.denominator: Callable[[], int | None] | None = None
        # Of a test: requires it to be true or false under a guard, without the variable itself.
        self.enforce: Callable[[bool, Value], None] | None = None


class Linear(Symbolic):
    """`low` and `high` bound it in every legal plan. Int arithmetic keeps to Python ints."""

    __slots__ = ("cases", "constant", "finite", "high", "low", "model", "terms", "whole")

    def __init__(
        self,
        model: Any,
        terms: dict[Variable, Value],
        constant: Value,
        bounds: tuple[Value, Value],
        whole: bool,
        finite: bool,
    ) -> None:
        self.model, self.terms, self.constant = model, terms, constant
        self.low, self.high = bounds
        self.whole, self.finite = whole, finite
        self.cases: dict[Value, Value] | None = None

    @property
    def direction(self) -> object:
        return frozenset(self.terms.items())

    @property
    def key(self) -> object:
        return self.direction, self.constant, self.whole

    def __add__(self, other: Value) -> Value:
        return weighted_total(((1, self), (1, other)), 0)

    __radd__ = __add__

    def __sub__(self, other: Value) -> Value:
        difference = weighted_total(((1, self), (-1, other)), 0)
        if type(difference) is Linear and type(other) is Linear and len(other.terms) == 1:
            _correlate(difference, *other.terms)
        return difference

    def __rsub__(self, other: Value) -> Value:
        return weighted_total(((1, other), (-1, self)), 0)

    def __neg__(self) -> Value:
        return self * -1

    def __mul__(self, factor: Value) -> Value:
        if isinstance(factor, Symbolic):
            return self.model.product(self, factor) if type(factor) is Linear else NotImplemented
        whole = self.whole and type(factor) is not float
        if not factor:
            return 0 if whole else 0.0
        terms = {variable: weight * factor for variable, weight in self.terms.items()}
        ends = self.low * factor, self.high * factor
        bounds = ends if factor > 0 else ends[::-1]
        return Linear(self.model, terms, self.constant * factor, bounds, whole, self.finite)

    __rmul__ = __mul__


class Quadratic(Symbolic):
    """`rest` plus each `weight * left * right`. The checker lets it reach only the objective."""

    __slots__ = ("products", "rest")

    def __init__(self, products: list[tuple[Value, Linear, Linear]], rest: Value) -> None:
        self.products, self.rest = products, rest

    __add__ = __radd__ = Linear.__add__
    __sub__, __rsub__, __neg__ = Linear.__sub__, Linear.__rsub__, Linear.__neg__

    def __mul__(self, factor: Value) -> Value:
        scaled = [(weight * factor, left, right) for weight, left, right in self.products]
        return Quadratic(scaled, self.rest * factor)

    __rmul__ = __mul__


def total(items: Iterable[Value]) -> Value:
    return weighted_total(zip(repeat(1), items), 0)


def weighted_total(items: Iterable[tuple[Value, Value]], zero: Value) -> Value:
    terms: dict[Variable, Value] = {}
    products: list[tuple[Value, Linear, Linear]] = []
    constant = low = high = zero
    model, whole, finite = None, True, True
    for factor, item in items:
        if type(item) is Quadratic:
            products += (item * factor).products
            item = item.rest
        if type(item) is not Linear:
            item *= factor
            constant, low, high = constant + item, low + item, high + item
            continue
        constant += factor * item.constant
        if not factor:
            continue
        if factor > 0:
            low, high = low + factor * item.low, high + factor * item.high
        else:
            low, high = low + factor * item.high, high + factor * item.low
        if terms or factor != 1:
            for variable, weight in item.terms.items():
                if variable not in terms:
                    terms[variable] = factor * weight
                elif summed := terms[variable] + factor * weight:
                    terms[variable] = summed
                else:
                    del terms[variable]
        else:
            terms = item.terms.copy()
        model, whole, finite = item.model, whole and item.whole, finite and item.finite
    whole = whole and type(constant) is not float
    rest: Value = constant if whole else float(constant)
    if terms:
        finite = finite or all(variable.finite for variable in terms)
        rest = Linear(model, terms, constant, (low, high), whole, finite)
    return Quadratic(products, rest) if products else rest


def _correlate(value: Linear, least: Variable) -> None:
    """Sees that `x - min(x, y)` is at least 0. Intervals alone would widen at every update."""
    weight = value.terms.get(least)
    if weight and 0 < len(least.rivals) <= 3:
        own = value.model.expression(least)
        spans = [
            interval(weighted_total(((1, value), (-weight, own), (weight, rival)), 0))
            for rival in least.rivals
        ]
        pick = min if weight > 0 else max
        value.low = max(value.low, pick(low for low, _ in spans))
        value.high = min(value.high, pick(high for _, high in spans))


def bound_update(old: Linear, new: Linear) -> None:
    """Narrows the bounds of `new` by trying each option of what the update has added to `old`.

    Intervals forget that `x + min(y, cap - x)` stays under `cap`, and that what `x` loses under a
    condition is at most `x`. They can then double at each update, and the big-Ms with them.
    """
    anchor = max(old.terms, key=lambda variable: variable.number)

    def added_to(value: Value) -> list[Variable]:
        terms = value.terms if type(value) is Linear else ()
        return [v for v in terms if v.number > anchor.number and 0 < len(v.options) <= 3]

    def span(value: Value, splits: int) -> tuple[Value, Value]:
        if type(value) is not Linear:
            return value, value
        added = added_to(value)
        if not added or not splits:
            share = value.terms.get(anchor, 0) / old.terms[anchor]
            rest = _of_terms(weighted_total(((1, value), (-share, old)), 0))
            ends = sorted(share * end for end in interval(old))
            low, high = _of_terms(value)
            return max(low, rest[0] + ends[0]), min(high, rest[1] + ends[1])
        latest = max(added, key=lambda variable: variable.number)
        weight = value.terms[latest]
        others = {v: w for v, w in value.terms.items() if v is not latest}
        without = Linear(value.model, others, value.constant, (0, 0), False, False)
        cases = (weighted_total(((1, without), (weight, each)), 0) for each in latest.options)
        lows, highs = zip(*(span(case, splits - 1) for case in cases))
        # A minimum is below all of its options at once.
        low = max(lows) if latest.rivals and weight < 0 else min(lows)
        return low, min(highs) if latest.rivals and weight > 0 else max(highs)

    added, reads_old = set(added_to(new)), False
    if len(added) > MAX_SPLITS:
        return
    for _ in range(MAX_SPLITS):
        options = [option for v in added for option in v.options if type(option) is Linear]
        reads_old = reads_old or any(anchor in option.terms for option in options)
        added = {variable for option in options for variable in added_to(option)}
    if reads_old:
        low, high = span(new, MAX_SPLITS)
        noise = 1e-13 * max(map(abs, (low, high, *interval(old))))
        low, high = low - noise, high + noise
        if noise < 0.1:
            new.low = max(new.low, math.ceil(low) if new.whole else low)
            new.high = min(new.high, math.floor(high) if new.whole else high)


def interval(value: Value) -> tuple[Value, Value]:
    """The tightest bounds known: those carried along, and those that its variables give now."""
    if type(value) is not Linear:
        return value, value
    low, high = _of_terms(value)
    value.low, value.high = max(value.low, low), min(value.high, high)
    return value.low, value.high


def _of_terms(value: Value) -> tuple[Value, Value]:
    if type(value) is not Linear:
        return value, value
    low = high = value.constant
    for variable, weight in value.terms.items():
        if weight > 0:
            low, high = low + weight * variable.low, high + weight * variable.high
        else:
            low, high = low + weight * variable.high, high + weight * variable.low
    return low, high


def is_whole(value: Value) -> bool:
    return value.whole if type(value) is Linear else type(value) is not float


def is_finite(value: Value) -> bool:
    return type(value) is not Linear or value.finite


def is_boolean(value: Linear) -> bool:
    return bool(value.whole and value.low >= 0 and value.high <= 1)
