"""Exact linear encodings of `min`, conditions, products, rounding and tables."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise, repeat
from operator import itemgetter

from vhd.compiler.errors import EngineError
from vhd.compiler.support import numbers
from vhd.compiler.support.builtins import BUILTINS
from vhd.compiler.support.machine import Kept
from vhd.compiler.support.milp.domains import (
    MAX_TABLE,
    combined,
    denominator_of,
    values_of,
)
from vhd.compiler.support.milp.linear import (
    Linear,
    Quadratic,
    Terms,
    Variable,
    interval,
    is_boolean,
    is_finite,
    is_whole,
    total,
    weighted_total,
    written_out,
)
from vhd.compiler.support.milp.logic import Logic
from vhd.compiler.support.numbers import Value

SMALL_TABLE = 64


class Arithmetic(Logic):
    has_choices = False  # whether any value is picked from among several

    def picked(
        self,
        label: str,
        values: Sequence[Value],
        bounds: tuple[Value, Value],
        write: Callable[[Value, bool, bool], None],
    ) -> Value:
        """A new value that always equals one of `values`. The solver sees a real."""
        variable = self.variable(label, *bounds, integer=False)
        self.has_choices |= len(values) > 1
        variable.options, variable.is_least = values, label == "min"
        variable.whole, variable.finite = all(map(is_whole, values)), all(map(is_finite, values))
        result = self.expression(variable)
        self.define(label, [variable], partial(write, result))
        return result

    def least(self, values: Sequence[Value]) -> Value:
        self.learn_bounds()
        values = list({_key(value): value for value in values}.values())
        lows, highs = zip(*map(interval, values))
        cap = min(highs)
        lowest = highs.index(cap)
        rivals = [value for k, value in enumerate(values) if lows[k] < cap or k == lowest]
        if len(rivals) == 1:
            return rivals[0]

        def write(result: Value, at_most: bool, at_least: bool) -> None:
            for rival in rivals if at_most else ():
                if type(rival) is Linear:  # any other is the variable's bound
                    self.row(result - rival)
            if at_least and self.may_loosen:
                self.loosened = True
            elif at_least:
                picks = [self.binary("pick") for _ in rivals[1:]]
                picks.append(1 - total(picks))
                if len(rivals) > 2:
                    self.row(-picks[-1])
                for pick, rival in zip(picks, rivals):
                    lead = max(interval(rival - other)[1] for other in rivals)
                    self.implies(pick, self.bounded(rival - result, -math.inf, lead))

        return self.picked("min", rivals, (min(lows), cap), write)

    def ceiling(self, values: Sequence[Value]) -> Value:
        return max(interval(value)[1] for value in values)

    def least_kept(self, entries: Sequence[Kept]) -> Value:
        if any(type(value) is Linear for _, value in entries):
            return super().least_kept(entries)
        # Climb the sorted values for as long as no filter has passed. This is as tight as a
        # hand-written assignment model.
        ranked = sorted(entries, key=itemgetter(1))
        passed: list[Linear] = []
        rungs: list[tuple[Variable, list[Linear]]] = []
        rises: Terms = {}
        for (test, value), (_, higher) in pairwise(ranked):
            if type(test) is not Linear:
                break
            passed.append(test)
            if higher > value:
                rung = self.variable("none_yet", 0, 1, integer=False)
                rung.whole = rung.finite = True
                rungs.append((rung, passed))
                rises[rung], passed = higher - value, []

        def write(at_most: bool, at_least: bool) -> None:
            below: Value = 1
            for rung, tests in rungs:
                here = self.expression(rung)
                if at_least:
                    self.row(weighted_total([(1, below), (-1, here), *zip(repeat(-1), tests)], 0))
                if at_most:
                    for cap in (below, *(1 - test for test in tests)):
                        self.row(here - cap)
                below = here

        least = ranked[0][1]
        if not rises:
            return least
        self.define("none_yet", list(rises), write)
        most = least + sum(rises.values())
        return Linear(self, rises, least, least, most, type(most) is not float, True)

    def switch(self, test: Value, then: Value, otherwise: Value) -> Value:
        self.learn_bounds()
        (a, b), (c, d) = interval(then), interval(otherwise)
        bounds, change = (min(a, c), max(b, d)), then - otherwise
        if type(change) is not Linear or type(otherwise) is not Linear:
            return self.bounded(otherwise + self.gated(test, change), *bounds)
        if type(then) is not Linear:
            return self.bounded(then + self.gated(1 - test, -change), *bounds)
        if len(change.terms) < len(then.terms):
            return self.bounded(otherwise + self.gated(test, change), *bounds)
        return self.selected([(test, then), (1 - test, otherwise)])

    def selected(self, options: Sequence[tuple[Value, Value]]) -> Value:
        """The value whose test holds. Exactly one test does."""
        tests, values = zip(*options)
        if Linear not in map(type, values):
            return self.bounded(weighted_total(zip(values, tests), 0), min(values), max(values))
        lows, highs = zip(*map(interval, values))
        bounds = min(lows), max(highs)

        def write(result: Value, at_most: bool, at_least: bool) -> None:
            for sign in [1] * at_most + [-1] * at_least:
                for test, value in options:
                    excess = (result - value) * sign
                    if len(values) == 2:
                        most = max(interval((other - value) * sign)[1] for other in values)
                        excess = self.bounded(excess, -math.inf, most)
                    self.implies(test, excess)

        key = "choice", tuple((_key(test), _key(value)) for test, value in options)
        if key not in self.known:
            self.known[key] = self.picked("choice", values, bounds, write)
        return self.known[key]

    def gated(self, test: Value, value: Value) -> Value:
        """`value` where `test` is 1, and 0 elsewhere."""
        self.learn_bounds()
        if type(test) is not Linear or type(value) is not Linear:
            return test * value
        if (cases := self.listed_cases(value)) and len(cases) == 2:
            (a, _), (b, is_b) = cases.items()
            return self.bounded(
                test * a + self.both(test, is_b) * (b - a), min(0, a, b), max(0, a, b)
            )
        if is_boolean(value):
            return self.both(test, value)

        def write(result: Value, at_most: bool, at_least: bool) -> None:
            low, high = interval(value)
            if at_most:
                self.row(result - test * high)
                self.row(result - value + (1 - test) * low)
            if at_least:
                self.row(test * low - result)
                self.row(value - (1 - test) * high - result)

        low, high = interval(value)
        return self.picked("product", [value, 0], (min(0, low), max(0, high)), write)

    def product(self, a: Value, b: Value) -> Value:
        if type(a) is not Linear or type(b) is not Linear:
            return a * b
        if not a.finite and not b.finite:
            # A variable for a running sum could hide that the objective is convex.
            a, b = (written_out(a),) * 2 if a is b else (written_out(a), written_out(b))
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
            self.fail_if(failed, function)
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
            listed = values_of(base) if is_finite(base) else None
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


def _key(value: Value) -> object:
    return value.key if type(value) is Linear else (value, type(value))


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
