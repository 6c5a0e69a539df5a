"""Linear and quadratic expressions over the variables, with their bounds."""

from collections.abc import Iterable
from itertools import repeat
from math import inf
from typing import Any

from vhd.compiler.support.milp.variables import Terms, Variable
from vhd.compiler.support.numbers import Value

MOST_OPTIONS = 3  # of a value whose bounds are worked out option by option


class Symbolic:
    """A value that depends on decisions."""

    __slots__ = ()

    def __bool__(self) -> bool:
        raise TypeError("a value that depends on decisions has no single truth")


class Linear(Symbolic):
    """`low` and `high` bound it in every legal plan. Int arithmetic keeps to Python ints."""

    __slots__ = ("_key", "cases", "constant", "finite", "high", "low", "model", "terms", "whole")

    def __init__(
        self,
        model: Any,
        terms: Terms,
        constant: Value,
        low: Value,
        high: Value,
        whole: bool,
        finite: bool,
    ) -> None:
        self.model, self.terms, self.constant = model, terms, constant
        self.low, self.high = low, high
        self.whole, self.finite = whole, finite
        self.cases: dict[Value, Value] | None = None
        self._key: tuple[object, Value, bool] | None = None

    @property
    def key(self) -> tuple[object, Value, bool]:
        """Alike for equal expressions. Its first part stands for the terms."""
        if self._key is None:
            self._key = frozenset(self.terms.items()), self.constant, self.whole
        return self._key

    def __add__(self, other: Value) -> Value:
        if isinstance(other, Symbolic):
            return weighted_total(((1, self), (1, other)), 0)
        whole = self.whole and type(other) is not float
        low, high = self.low + other, self.high + other
        return Linear(self.model, self.terms, self.constant + other, low, high, whole, self.finite)

    __radd__ = __add__

    def __sub__(self, other: Value) -> Value:
        if not isinstance(other, Symbolic):
            return self + -other
        difference = minus(self, other)
        if type(difference) is Linear and type(other) is Linear and len(other.terms) == 1:
            _correlate(difference, *other.terms)
        return difference

    def __rsub__(self, other: Value) -> Value:
        return self.scaled(-1, other)

    def __neg__(self) -> Value:
        return self.scaled(-1, 0)

    def __mul__(self, factor: Value) -> Value:
        if isinstance(factor, Symbolic):
            return self.model.product(self, factor) if type(factor) is Linear else NotImplemented
        if not factor:
            return 0 if self.whole and type(factor) is not float else 0.0
        return self.scaled(factor, 0)

    __rmul__ = __mul__

    def scaled(self, factor: Value, shift: Value) -> "Linear":
        """`self * factor + shift`, for plain numbers and a factor that is not 0."""
        terms = self.terms
        if factor != 1:
            terms = terms.copy()
            for variable, weight in self.terms.items():
                terms[variable] = weight * factor
        low, high = self.low * factor + shift, self.high * factor + shift
        if factor < 0:
            low, high = high, low
        constant = self.constant * factor + shift
        whole = self.whole and type(constant) is not float
        return Linear(self.model, terms, constant, low, high, whole, self.finite)


Product = tuple[Value, Linear, Linear]  # a weight, and two factors


class Quadratic(Symbolic):
    """`rest` plus each of the products. The checker lets it reach only the objective."""

    __slots__ = ("products", "rest")

    def __init__(self, products: list[Product], rest: Value) -> None:
        self.products, self.rest = products, rest

    def __add__(self, other: Value) -> Value:
        return weighted_total(((1, self), (1, other)), 0)

    __radd__ = __add__

    def __sub__(self, other: Value) -> Value:
        return minus(self, other)

    def __rsub__(self, other: Value) -> Value:
        return minus(other, self)

    def __neg__(self) -> Value:
        return self * -1

    def __mul__(self, factor: Value) -> Value:
        return weighted_total(((factor, self),), 0)

    __rmul__ = __mul__


def total(items: Iterable[Value], zero: Value = 0) -> Value:
    return weighted_total(zip(repeat(1), items), zero)


def weighted_total(items: Iterable[tuple[Value, Value]], zero: Value) -> Value:
    terms: Terms = {}
    products: list[Product] = []
    constant = low = high = zero
    model, whole, finite = None, True, True
    cancelled = False
    for factor, item in items:
        if type(item) is not Linear:
            if type(item) is Quadratic:
                for weight, left, right in item.products:
                    products.append((weight * factor, left, right))
                item = item.rest
            if type(item) is not Linear:
                item *= factor
                constant, low, high = constant + item, low + item, high + item
                continue
        constant += factor * item.constant
        if factor > 0:
            low += factor * item.low
            high += factor * item.high
        elif factor:
            low += factor * item.high
            high += factor * item.low
        else:
            continue
        model, own = item.model, item.terms
        if not item.whole:
            whole, finite = False, finite and item.finite
        if not terms and factor == 1:
            terms = own.copy()
            continue
        for variable in own:
            if variable not in terms:
                terms[variable] = factor * own[variable]
            elif summed := terms[variable] + factor * own[variable]:
                terms[variable] = summed
            else:
                del terms[variable]
                cancelled = True
    whole = whole and type(constant) is not float
    if terms:
        finite = finite or (cancelled and all(variable.finite for variable in terms))
        rest: Value = Linear(model, terms, constant, low, high, whole, finite)
    else:
        rest = constant if whole else float(constant)
    return Quadratic(products, rest) if products else rest


def minus(a: Value, b: Value) -> Value:
    """`a - b` for a row, which has no use for the closest bounds."""
    return weighted_total(((1, a), (-1, b)), 0)


def substituted(value: Linear, variable: Variable, replacement: Value) -> Value:
    """`value` with `variable` replaced. It carries no bounds along."""
    terms = value.terms.copy()
    weight = terms.pop(variable)
    rest = Linear(value.model, terms, value.constant, -inf, inf, value.whole, value.finite)
    return weighted_total(((1, rest), (weight, replacement)), 0)


def written_out(value: Value, since: int = 0) -> Value:
    """With their terms in place of the running sums that it names, from variable `since` on."""
    for variable in value.terms if type(value) is Linear else ():
        is_sum = len(variable.options) == 1 and variable.number >= since
        if is_sum and type(value) is Linear and variable in value.terms:
            value = substituted(value, variable, *variable.options)
    return value


def _correlate(value: Linear, least: Variable) -> None:
    """Sees that `x - min(x, y)` is at least 0. Intervals alone would widen at every update."""
    if least.is_least and least in value.terms and len(least.options) <= MOST_OPTIONS:
        lows, highs = zip(*[span(substituted(value, least, rival)) for rival in least.options])
        pick = min if value.terms[least] > 0 else max
        value.low, value.high = max(value.low, pick(lows)), min(value.high, pick(highs))


def interval(value: Value) -> tuple[Value, Value]:
    """The tightest bounds known: those carried along, and those that its variables give now."""
    if type(value) is not Linear:
        return value, value
    low, high = span(value)
    if low > value.low:
        value.low = low
    if high < value.high:
        value.high = high
    return value.low, value.high


def span(value: Value) -> tuple[Value, Value]:
    """The bounds that its variables give."""
    if type(value) is not Linear:
        return value, value
    low = high = value.constant
    for variable, weight in value.terms.items():
        if weight > 0:
            low += weight * variable.low
            high += weight * variable.high
        else:
            low += weight * variable.high
            high += weight * variable.low
    return low, high


def key_of(value: Value) -> object:
    return value.key if type(value) is Linear else (value, type(value))


def is_whole(value: Value) -> bool:
    return value.whole if type(value) is Linear else type(value) is not float


def is_finite(value: Value) -> bool:
    return type(value) is not Linear or value.finite


def is_boolean(value: Linear) -> bool:
    return bool(value.whole and value.low >= 0 and value.high <= 1)
