"""Sums, `all`, `any` and extremes over generators, and the laziness that they need."""

from collections.abc import Iterable, Sequence
from itertools import pairwise, repeat
from operator import itemgetter

from vhd.compiler.support import numbers
from vhd.compiler.support.milp.arithmetic import Arithmetic
from vhd.compiler.support.milp.linear import Linear, interval, total, weighted_total
from vhd.compiler.support.milp.machine import is_possible
from vhd.compiler.support.milp.variables import Terms
from vhd.compiler.support.numbers import Value

Kept = tuple[Value, Value]  # a filter's result, and the value that it guards


class Reductions(Arithmetic):
    sum = staticmethod(total)
    weighted = staticmethod(weighted_total)

    def given(self, test: Value, value: Value) -> Value:
        """Evaluates a lazy value for the plans that pass `test`."""
        if not callable(value):
            return value
        result = None
        if is_possible(test):
            with self.branch(test):
                result = value()
        return result

    def choose(self, test: Value, then: Value, otherwise: Value) -> Value:
        then = self.given(test, then)
        if callable(otherwise):
            otherwise = self.given(self.not_(test), otherwise)
        result = self.where(test, then, otherwise)
        if result is None:
            raise numbers.Fault("neither side of `if … else` has a value")
        return result

    def all(self, items: Iterable[Value], negated: bool = False) -> Value:
        tests: list[Value] = []
        for item in items:
            if callable(item):
                tests = [self.both(*tests)]
                item = self.given(tests[0], item)
            if item is not None:
                tests.append(self.not_(item) if negated else item)
                if not is_possible(tests[-1]):
                    return False
        return self.both(*tests)

    def any(self, items: Iterable[Value]) -> Value:
        return self.not_(self.all(items, negated=True))

    def kept(self, test: Value, value: Value) -> Kept:
        value = self.given(test, value)
        return (False, None) if value is None else (test, value)

    def min_of(self, items: Iterable[Kept], default: Value = None) -> Value:
        entries = [entry for entry in items if is_possible(entry[0])]
        if not entries:
            if default is None:
                raise numbers.empty("min")
            return default
        found = self.either(*(test for test, _ in entries))
        if default is None:
            self.fail_if(self.not_(found))
        return self.where(found, self._least_kept(entries), default)

    def max_of(self, items: Iterable[Kept], default: Value = None) -> Value:
        return -self.min_of(map(_negated, items), None if default is None else -default)

    def argmin_of(self, items: Iterable[tuple[int, Kept]], default: Value = None) -> Value:
        entries = [(member, entry) for member, entry in items if is_possible(entry[0])]
        if not entries and default is not None:
            return default
        kept = [entry for _, entry in entries]
        least = self.min_of(kept) if default is None else self._least_kept(kept)
        result = default
        for member, (test, value) in reversed(entries):
            result = self.where(self.both(test, self.at_most(value, least)), member, result)
        return result

    def argmax_of(self, items: Iterable[tuple[int, Kept]], default: Value = None) -> Value:
        return self.argmin_of(((m, _negated(entry)) for m, entry in items), default)

    def _least_kept(self, entries: Sequence[Kept]) -> Value:
        """The least value that passes its filter, or any value if none does."""
        tests, values = zip(*entries)
        if Linear not in map(type, tests):
            return self.min(*values) if values[1:] else values[0]
        if Linear not in map(type, values):
            return self._least_constant(entries)
        ceiling = max(interval(value)[1] for value in values)
        return self.min(ceiling, *(self.where(test, value, ceiling) for test, value in entries))

    def _least_constant(self, entries: Sequence[Kept]) -> Value:
        """Climbs the sorted values while no filter has passed: as tight as an assignment model."""
        ranked = sorted(entries, key=itemgetter(1))
        passed: list[Linear] = []
        rungs: list[tuple[Linear, list[Linear]]] = []  # each is 1 until one of its tests passes
        rises: Terms = {}
        for (test, value), (_, higher) in pairwise(ranked):
            if type(test) is not Linear:
                break
            passed.append(test)
            if higher > value:
                rung = self.variable("none_yet", 0, 1, integer=False)
                rung.whole = rung.finite = True
                rungs.append((self.expression(rung), passed))
                rises[rung], passed = higher - value, []

        def write(at_most: bool, at_least: bool) -> None:
            below: Value = 1
            for here, tests in rungs:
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


def _negated(entry: Kept) -> Kept:
    return entry if entry[1] is None else (entry[0], -entry[1])
