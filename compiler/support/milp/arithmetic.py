"""Exact linear encodings of products, rounding and tables."""

import math
from collections.abc import Callable

from vhd.compiler.errors import EngineError
from vhd.compiler.support import numbers
from vhd.compiler.support.builtins import BUILTINS
from vhd.compiler.support.milp.domains import (
    MAX_TABLE,
    combined,
    denominator_of,
    values_of,
)
from vhd.compiler.support.milp.linear import (
    Linear,
    Quadratic,
    interval,
    is_boolean,
    is_finite,
    total,
    written_out,
)
from vhd.compiler.support.milp.selection import Selection
from vhd.compiler.support.numbers import Value

SMALL_TABLE = 64


class Arithmetic(Selection):
    has_squares = False

    def product(self, a: Value, b: Value) -> Value:
        if type(a) is not Linear or type(b) is not Linear:
            return a * b
        if not a.finite and not b.finite:
            self.has_squares = True
            a, b = (_in_arguments(a),) * 2 if a is b else map(_in_arguments, (a, b))
            return Quadratic([(1, a, b)], 0) if type(a) is type(b) is Linear else a * b
        self.learn_bounds()
        bounds = BUILTINS["multiply"].bounds(interval(a), interval(b))  # type: ignore[misc]
        assert bounds
        if not a.finite or (b.finite and _spread(b) < _spread(a)):
            a, b = b, a
        if is_boolean(a):
            return self.gated(a, b)
        base, parts = self.in_bits(a)
        result = total([b * base, *(self.gated(bit, b) * weight for weight, bit in parts)])
        return self.bounded(result, *bounds)

    def in_bits(self, value: Value) -> tuple[Value, list[tuple[Value, Value]]]:
        """A finite value as a constant plus weighted 0/1 expressions."""
        if type(value) is not Linear:
            return value, []
        scale, (low, high) = denominator_of(value), interval(value)
        count = round((high - low) * scale).bit_length() if scale else math.inf
        if len(value.terms) <= count and all(v.whole and v.declared == (0, 1) for v in value.terms):
            return value.constant, [(w, self.expression(v)) for v, w in value.terms.items()]
        if not scale and _is_sum_of_ints(value) and _spread(value) > math.log2(SMALL_TABLE):
            # Its weights share no grid, but each of its variables has one.
            split = [(w, self.in_bits(self.expression(v))) for v, w in value.terms.items()]
            base = value.constant + sum(w * own for w, (own, _) in split)
            return base, [(w * unit, bit) for w, (_, own) in split for unit, bit in own]
        if not scale:
            return 0, list(self.cases(value).items())
        key = "bits", value.key
        if key not in self.known:
            unit = 1 if value.whole else 1 / scale
            base = math.ceil(low * scale - 1e-6) * unit
            bits = [self.variable("bit", 0, 1, integer=True) for _ in range(int(count))]
            parts = [(unit * 2**k, self.expression(bit)) for k, bit in enumerate(bits)]
            link = total([base, -value, *(bit * weight for weight, bit in parts)])
            self.define("bits", bits, lambda *_: self.row(link, "=="))
            self.known[key] = base, parts
        return self.known[key]  # type: ignore[no-any-return]

    def cases(self, value: Value) -> dict[Value, Value]:
        """The test for each value that a finite expression can take."""
        self.learn_bounds()
        if type(value) is not Linear:
            return {value: True}
        if listed := self.listed_cases(value):
            return listed
        shifted = value - value.constant
        key = "cases", shifted.key
        if key not in self.known:
            found = values_of(shifted)
            if found is None:
                message = f"too large for the MILP: this needs a table of over {MAX_TABLE:,} values"
                raise EngineError(message, self.line)
            outcomes = sorted(found) or [shifted.low]
            group = self.one_of("case", len(outcomes))
            tests = self.known[key] = dict(zip(outcomes, map(self.expression, group)))

            def write(at_most: bool, at_least: bool) -> None:
                self.row(total(tests.values()) - 1, "==")
                self.row(total(test * k for k, test in tests.items()) - shifted, "==")

            self.define("cases", group, write)
        value.cases = {k + value.constant: test for k, test in self.known[key].items()}
        return value.cases

    def by_cases(self, value: Value, function: Callable[[Value], Value]) -> Value:
        """`function`, applied to each value that `value` can take."""
        if type(value) is not Linear:
            return function(value)
        options, failing = [], []
        for case, test in self.cases(value).items():
            try:
                options.append((test, numbers.finite(function(case))))
            except ArithmeticError:
                failing.append(test)
        if not options:
            raise numbers.Fault("no value of this operand is allowed")
        if failing:
            failed = self.bounded(total(failing), 0, 1)
            self.fail_if(failed)
            options[0] = self.disjoint_union(options[0][0], failed), options[0][1]
        return self.selected(options) if options[1:] else options[0][1]

    def tabulate(self, function: Callable[..., Value], *operands: Value) -> Value:
        first, *rest = operands
        if not rest:
            return self.by_cases(first, function)

        def given(case: Value) -> Value:
            with self.branch(self.equal(first, case)):
                return self.tabulate(lambda *others: function(case, *others), *rest)
            raise numbers.Fault("no value of this operand is allowed")

        return self.by_cases(first, given)

    def raised(self, base: Value, exponent: Value) -> Value:
        if type(exponent) is not Linear and exponent == 2:
            if not is_finite(base):
                return self.product(base, base)
            listed = values_of(base)
            if listed is None or len(listed) > SMALL_TABLE:
                square = base * base * (1.0 if type(exponent) is float else 1)
                return self.bounded(square, 0, math.inf)
        return self.tabulate(numbers.power, base, exponent)

    def floor_quotient(self, value: Value, divisor: int) -> Value:
        if type(value) is not Linear or divisor == 0:
            return (0 if divisor == 0 else value) // divisor
        if divisor < 0:
            return self.floor_quotient(-value, -divisor)
        return self._floor(value, divisor, 1)

    def modulo(self, value: Value, divisor: int) -> Value:
        rest = value - self.floor_quotient(value, divisor) * divisor
        return self.bounded(rest, min(0, divisor + 1), max(0, divisor - 1))

    def _floor(self, value: Linear, divisor: int, scale: int) -> Value:
        """The floor of `value / divisor`, where `value * scale` is whole."""
        if cases := self.listed_cases(value):
            return self.selected(
                [(t, round(k * scale) // (divisor * scale)) for k, t in cases.items()]
            )
        key = "floor", value.key, divisor
        if key not in self.known:
            low, high = (numbers.floor(end) // divisor for end in _padded(interval(value), scale))
            variable = self.variable("floor", low, high, integer=True)
            variable.values = lambda: combined(
                lambda k, _: round(k * scale) // (divisor * scale), values_of(value), {0}
            )
            result = self.known[key] = self.expression(variable)

            def write(at_most: bool, at_least: bool) -> None:
                if at_most:
                    self.row((result * divisor - value) * scale)
                if at_least:
                    self.row((value - (result + 1) * divisor) * scale + 1)

            self.define("floor", [variable], write)
        return self.known[key]

    def rounded_down(self, value: Value) -> Value:
        scale = denominator_of(value) if type(value) is Linear else None
        return self._floor(value, 1, scale) if scale else self.by_cases(value, numbers.floor)

    def rounded(self, value: Value) -> Value:
        if type(value) is not Linear or self.listed_cases(value) or not denominator_of(value + 0.5):
            return self.by_cases(value, numbers.nearest)
        return self.choose(
            self.at_least(value, 0),
            lambda: self.rounded_down(value + 0.5),
            lambda: -self.rounded_down(0.5 - value),
        )

    def rounded_to(self, value: Value, digits: int) -> Value:
        if type(value) is not Linear or abs(digits) > 9:
            return self.by_cases(value, lambda case: numbers.round_to(case, digits))
        if digits >= 0:
            return value if value.whole else self.rounded(value * 10**digits) * (1 / 10**digits)
        step = 10**-digits
        return self.rounded(value * (1 / step)) * (step if value.whole else float(step))


def _in_arguments(value: Value) -> Value:
    """A variable for a running sum could hide that the objective is convex."""
    while (written := written_out(value)) is not value:
        value = written
    return value


def _padded(bounds: tuple[Value, Value], scale: int) -> tuple[Value, Value]:
    """Bounds that float noise cannot have moved below a whole number."""
    return bounds if scale == 1 and type(bounds[0]) is int else (bounds[0] + 1e-7, bounds[1] + 1e-7)


def _spread(value: Linear) -> float:
    """About how many binaries it takes to multiply by a finite value."""
    if is_boolean(value):
        return 0
    scale = denominator_of(value)
    if scale:
        return math.log2(1 + max(0, value.high - value.low) * scale)
    if _is_sum_of_ints(value):
        return sum(math.log2(1 + max(0, v.high - v.low)) for v in value.terms)
    return math.inf


def _is_sum_of_ints(value: Linear) -> bool:
    return all(variable.whole for variable in value.terms)
