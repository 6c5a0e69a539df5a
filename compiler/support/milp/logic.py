"""Tests as 0/1 expressions: comparisons, `and`, and requiring them."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from vhd.compiler.support import numbers
from vhd.compiler.support.milp.builder import Sense
from vhd.compiler.support.milp.domains import denominator_of
from vhd.compiler.support.milp.linear import Linear, interval, total, weighted_total, written_out
from vhd.compiler.support.milp.machine import Machine, is_possible
from vhd.compiler.support.milp.narrowing import narrow_variables
from vhd.compiler.support.milp.variables import Variable
from vhd.compiler.support.numbers import ABSOLUTE_TOLERANCE, Value


class Closure(NamedTuple):
    """How `x <= 0` is modelled where x can come arbitrarily close to 0."""

    margin: float = 0.0  # the test is false only from this far above where it is true
    reach: float = 0.0  # it is true up to here


class Logic(Machine):
    def __init__(self, closure: Closure, hunting: bool) -> None:
        super().__init__(hunting)
        self.closure = closure
        self.has_open_sides = False
        self.caps: dict[object, Value] = {}  # on sums of terms, from each `require`
        self.required: list[tuple[Linear, Sense, int]] = []  # not yet used to narrow bounds
        self.before_decision = 0  # how many variables there were at the latest one
        # Guards, each with the arguments that matter only where it holds.
        self.scopes: list[tuple[Value, set[Variable]]] = []
        self.known: dict[object, Value] = {}  # equal expressions share their variables

    def always(self, value: Linear, sense: Sense) -> None:
        """A `require` that every plan meets."""
        self.row(value, sense)
        self.required.append((value, sense, self.before_decision))

    def learn_bounds(self) -> None:
        """Lets each `require` so far shrink the big-Ms. A plain LP never pays for this."""
        for value, sense, since in self.required:
            # A running sum that has only just got its variable passes the bound on to its terms.
            for form in dict.fromkeys((value, written_out(value, since))):
                if type(form) is Linear and sense != ">=":
                    self._learn(form)
                if type(form) is Linear and sense != "<=":
                    self._learn(-form)
        self.required.clear()

    def _learn(self, excess: Linear) -> None:
        narrow_variables(excess, excess.terms)
        if len(excess.terms) > 1:
            terms = excess.key[0]
            self.caps[terms] = min(-excess.constant, self.caps.get(terms, math.inf))

    def disjoint_union(self, a: Value, b: Value) -> Value:
        return self.bounded(a + b, 0, 1)

    def bounded(self, value: Value, low: Value, high: Value) -> Value:
        """The same value, with what is known of its range."""
        if type(value) is not Linear:
            return value
        low, high = max(value.low, low), min(value.high, high)
        return Linear(self, value.terms, value.constant, low, high, value.whole, value.finite)

    def listed_cases(self, value: Linear) -> dict[Value, Value] | None:
        """The test for each of its values, if those need no new variable."""
        if value.cases is None:
            first = next(iter(value.terms))
            group, kind = first.group, int if value.whole else float
            if group and all(variable.group is group for variable in value.terms):
                members: dict[Value, dict[Variable, Value]] = {}
                for variable in group:
                    outcome = kind(value.constant + value.terms.get(variable, 0))
                    members.setdefault(outcome, {})[variable] = 1
                value.cases = {k: Linear(self, t, 0, 0, 1, True, True) for k, t in members.items()}
            elif len(value.terms) == 1 and first.whole and first.declared == (0, 1):
                bit = Linear(self, {first: 1}, 0, 0, 1, True, True)
                other = kind(value.constant + value.terms[first])
                value.cases = {kind(value.constant): 1 - bit, other: bit}
        return value.cases

    def any_case(self, cases: dict[Value, Value], outcomes: Sequence[Value]) -> Value:
        if len(outcomes) in (0, len(cases)):
            return bool(outcomes)
        return self.bounded(total(cases[outcome] for outcome in outcomes), 0, 1)

    def same(self, a: Value, b: Value) -> Value:
        if type(a) is not Linear:
            a, b = b, a
        if type(b) is not Linear and (cases := self.listed_cases(a)):
            if a.whole and type(b) is not float:
                return cases.get(b, False)
            return self.any_case(cases, [case for case in cases if numbers.equal(case, b)])
        difference = a - b
        return self.both(self.nonpositive(difference), self.nonpositive(-difference))

    def nonpositive(self, value: Value) -> Value:
        low, high = interval(value)
        if high <= ABSOLUTE_TOLERANCE or low > ABSOLUTE_TOLERANCE:
            return bool(high <= ABSOLUTE_TOLERANCE)
        if cases := self.listed_cases(value):
            return self.any_case(cases, [case for case in cases if case <= ABSOLUTE_TOLERANCE])
        key = "<=", value.key
        if key not in self.known:
            self.known[key] = self._comparison(value)
        return self.expression(self.known[key])

    def _comparison(self, value: Linear) -> Variable:
        scale = denominator_of(value) if value.finite else None
        true_to = 0.0 if scale else ABSOLUTE_TOLERANCE if value.finite else self.closure.reach
        false_from = 1 / scale if scale else true_to + self.closure.margin

        def enforce(truth: bool, guard: Value) -> None:
            self.has_open_sides |= not truth and not scale
            excess = value - true_to if truth else false_from - value
            self.implies(guard, excess)
            if truth and type(guard) is Linear:
                self._tighten(guard, excess)

        def write(at_most: bool, at_least: bool) -> None:
            if at_most:
                enforce(True, test)
            if at_least:
                enforce(False, 1 - test)

        variable = self.variable("test", 0, 1, integer=True)
        test, variable.enforce = self.expression(variable), enforce
        self.define("test", [variable], write)
        return variable

    def _tighten(self, guard: Linear, excess: Linear) -> None:
        """Where `guard` holds a sum at its least, it holds each term there, with a smaller M."""
        ends = {v: v.low if w > 0 else v.high for v, w in excess.terms.items()}
        least = excess.constant + sum(w * ends[v] for v, w in excess.terms.items())
        if len(ends) > 1 and least >= 0:
            for variable, weight in excess.terms.items():
                distance = self.expression(variable) - ends[variable]
                self.implies(guard, distance if weight > 0 else -distance)

    def implies(self, guard: Value, value: Value) -> None:
        """Where `guard` is 1, `value <= 0`."""
        if type(guard) is Linear:
            self.learn_bounds()
            for scope, arguments in self.scopes:
                if scope is guard and type(value) is Linear and self.label == "require":
                    narrow_variables(value, arguments)
            most = interval(value)[1]
            if type(value) is Linear and len(value.terms) > 1:
                most = min(most, self.caps.get(value.key[0], math.inf) + value.constant)
            self.row(weighted_total(((1, value), (max(0, most), guard - 1)), 0))
        elif guard and type(value) is Linear and self.label == "require":
            self.always(value, "<=")
        elif guard:
            self.row(value)

    def both(self, *tests: Value) -> Value:
        undecided = []
        for test in tests:
            if type(test) is Linear:
                undecided.append(test)
            elif not test:
                return False
        distinct = {test.key: test for test in undecided} if undecided[1:] else {}
        if len(distinct) < 2:
            return undecided[0] if undecided else True
        key = "and", frozenset(distinct)
        if key not in self.known:
            self.known[key] = self._conjunction(list(distinct.values()))
        return self.expression(self.known[key])

    def either(self, *tests: Value) -> Value:
        return self.not_(self.both(*map(self.not_, tests)))

    def _conjunction(self, tests: list[Linear]) -> Variable:
        def enforce(truth: bool, guard: Value) -> None:
            if truth:
                for test in tests:
                    self.demand(test, guard)
            else:
                self.row(total([*tests, guard, -len(tests)]))

        def write(at_most: bool, at_least: bool) -> None:
            for test in tests if at_most else ():
                self.row(result - test)
            if at_least:
                enforce(False, 1 - result)

        variable = self.variable("all", 0, 1, integer=True)
        result, variable.enforce = self.expression(variable), enforce
        self.define("all", [variable], write)
        return variable

    def demand(self, test: Value, guard: Value) -> None:
        """Where `guard` is 1, so is `test`."""
        if not is_possible(guard):
            return
        if type(test) is Linear and len(test.terms) == 1:
            ((variable, weight),) = test.terms.items()
            if variable.enforce:
                variable.enforce(weight > 0, guard)
                if type(guard) is not Linear:
                    variable.low = variable.high = int(weight > 0)
                return
        self.row(guard - test)
