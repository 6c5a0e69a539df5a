"""Exact encodings of a value that is one of several: a minimum, or what a test selects."""

import math
from collections.abc import Callable, Sequence
from functools import partial

from vhd.compiler.support.milp.linear import (
    Linear,
    interval,
    is_boolean,
    is_finite,
    is_whole,
    key_of,
    minus,
    total,
    weighted_total,
)
from vhd.compiler.support.milp.logic import Logic
from vhd.compiler.support.numbers import Value


class Selection(Logic):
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
        if list(map(type, values)).count(Linear) > 1:
            values = list({key_of(value): value for value in values}.values())
        lows, highs = zip(*map(interval, values))
        cap = min(highs)
        lowest = highs.index(cap)
        rivals = [value for k, value in enumerate(values) if lows[k] < cap or k == lowest]
        if len(rivals) == 1:
            return rivals[0]

        def write(result: Value, at_most: bool, at_least: bool) -> None:
            for rival in rivals if at_most else ():
                if type(rival) is Linear:  # any other is the variable's bound
                    self.row(minus(result, rival))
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

    def where(self, test: Value, then: Value, otherwise: Value) -> Value:
        """None stands for a value that no plan needs."""
        if then is None or otherwise is None:
            return otherwise if then is None else then
        if type(test) is not Linear:
            return then if test else otherwise
        if then is otherwise:
            return then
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

        key = "choice", tuple((key_of(test), key_of(value)) for test, value in options)
        if key not in self.known:
            self.known[key] = self.picked("choice", values, bounds, write)
        return self.known[key]

    def clamp(self, value: Value, least: int, most: int) -> Value:
        low, high = interval(value)
        return value if least <= low and high <= most else self.max(self.min(value, most), least)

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
