"""Runs a program for every plan at once, under a guard that says which plans are at this point.

The DP's values are NumPy columns and the MILP's are linear expressions. Either kind mixes freely
with Python numbers, which stand for what is the same in every plan.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from itertools import product
from types import TracebackType
from typing import TYPE_CHECKING, Any, Self

from vhd.compiler.support import numbers
from vhd.compiler.support.builtins import BUILTINS, Builtin
from vhd.compiler.support.numbers import Value

Kept = tuple[Value, Value]  # a filter's result, and the value that it guards


class Symbolic:
    """A value that depends on decisions."""

    __slots__ = ()

    def __bool__(self) -> bool:
        raise TypeError("a value that depends on decisions has no single truth")


class Machine(ABC):
    active: Value = True

    if TYPE_CHECKING:  # one method for each built-in, added below

        def __getattr__(self, name: str) -> Callable[..., Value]: ...

    @abstractmethod
    def apply(self, builtin: Builtin, operands: Sequence[Value]) -> Value: ...

    @abstractmethod
    def conjunction(self, tests: Sequence[Value]) -> Value:
        """Of two or more symbolic tests."""

    @abstractmethod
    def disjoint_union(self, a: Value, b: Value) -> Value: ...

    @abstractmethod
    def switch(self, test: Value, then: Value, otherwise: Value) -> Value:
        """`where`, for a symbolic test."""

    @abstractmethod
    def fail_if(self, test: Value, fail: Callable[..., object], *operands: Value) -> None:
        """It is a spec error for an active plan to pass `test`; `fail(*operands)` says why."""

    @abstractmethod
    def absorbs_fault(self) -> bool:
        """Called when the active plans have all hit a fault. True if the run can go on."""

    @abstractmethod
    def clamp(self, value: Value, members: range) -> Value: ...

    def both(self, *tests: Value) -> Value:
        open_tests = [test for test in tests if isinstance(test, Symbolic)]
        if not all(test for test in tests if not isinstance(test, Symbolic)):
            return False
        return self.conjunction(open_tests) if open_tests[1:] else (*open_tests, True)[0]

    def either(self, *tests: Value) -> Value:
        return self.not_(self.both(*map(self.not_, tests)))

    def where(self, test: Value, then: Value, otherwise: Value) -> Value:
        """None stands for a value that no plan needs."""
        if then is None or otherwise is None:
            return otherwise if then is None else then
        if not isinstance(test, Symbolic):
            return then if test else otherwise
        return then if then is otherwise else self.switch(test, then, otherwise)

    def assign(self, old: Value, new: Value) -> Value:
        return new if self.active is True else self.where(self.active, new, old)

    def given(self, test: Value, value: Value) -> Value:
        """Evaluates a lazy value for the plans that pass `test`."""
        if not callable(value):
            return value
        result = None
        if isinstance(test, Symbolic) or test:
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
                if not isinstance(tests[-1], Symbolic) and not tests[-1]:
                    return False
        return self.both(*tests)

    def any(self, items: Iterable[Value]) -> Value:
        return self.not_(self.all(items, negated=True))

    def sum(self, items: Iterable[Value], zero: Value = 0) -> Value:
        return sum(items, zero)

    def weighted(self, terms: Iterable[tuple[Value, Value]], zero: Value) -> Value:
        """The sum of plain numbers times values, which may be bools."""
        return self.sum((weight * self.number(value) for weight, value in terms), zero)

    def number(self, value: Value) -> Value:
        return value

    def within(self, value: Value, members: range) -> Value:
        if not isinstance(value, Symbolic):
            return numbers.within(value, members)
        outside = self.either(self.less(value, members[0]), self.greater(value, members[-1]))
        self.fail_if(outside, lambda index: numbers.within(index, members), value)
        return self.clamp(value, members)

    def kept(self, test: Value, value: Value) -> Kept:
        value = self.given(test, value)
        return (False, None) if value is None else (test, value)

    def min_of(self, items: Iterable[Kept], default: Value = None, name: str = "min") -> Value:
        entries = [entry for entry in items if _possible(entry)]
        if not entries:
            if default is None:
                raise numbers.empty(name)
            return default
        found = self.either(*(test for test, _ in entries))
        if default is None:
            self.fail_if(self.not_(found), lambda: _raise(numbers.empty(name)))
        return self.where(found, self.least_kept(entries), default)

    def least_kept(self, entries: Sequence[Kept]) -> Value:
        """The least value that passes its filter, or any value if none does."""
        values = [value for _, value in entries]
        if not any(isinstance(test, Symbolic) for test, _ in entries):
            return self.min(*values) if values[1:] else values[0]
        ceiling = self.ceiling(values)
        return self.min(ceiling, *(self.where(test, value, ceiling) for test, value in entries))

    def ceiling(self, values: Sequence[Value]) -> Value:
        return self.max(*values) if values[1:] else values[0]

    def max_of(self, items: Iterable[Kept], default: Value = None) -> Value:
        return -self.min_of(map(_negated, items), None if default is None else -default, "max")

    def argmin_of(
        self, items: Iterable[tuple[int, Kept]], default: Value = None, name: str = "argmin"
    ) -> Value:
        entries = [(member, entry) for member, entry in items if _possible(entry)]
        if not entries and default is not None:
            return default
        kept = [entry for _, entry in entries]
        least = self.min_of(kept, None, name) if default is None else self.least_kept(kept)
        result = default
        for member, (test, value) in reversed(entries):
            result = self.where(self.both(test, self.at_most(value, least)), member, result)
        return result

    def argmax_of(self, items: Iterable[tuple[int, Kept]], default: Value = None) -> Value:
        return self.argmin_of(((m, _negated(entry)) for m, entry in items), default, "argmax")

    def branch(self, test: Value) -> "Branch":
        return Branch(self, test)

    def loop(self) -> "Loop":
        return Loop(self)


def _possible(entry: Kept) -> bool:
    return isinstance(entry[0], Symbolic) or bool(entry[0])


def _negated(entry: Kept) -> Kept:
    return entry if entry[1] is None else (entry[0], -entry[1])


def _raise(error: Exception) -> None:
    raise error


def _method(builtin: Builtin) -> Callable[..., Value]:
    scalar = builtin.scalar

    def method(self: Machine, *operands: Value) -> Value:
        for operand in operands:
            if isinstance(operand, Symbolic):
                return self.apply(builtin, operands)
        return scalar(*operands)

    return method


for _builtin in BUILTINS.values():
    setattr(Machine, _builtin.name, _method(_builtin))


class Guarded:
    """A block that a fault can cut short, since a fault matters only if a plan gets there."""

    def __init__(self, machine: Machine) -> None:
        self.machine = machine

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: Any, trace: TracebackType | None
    ) -> bool:
        if error is not None:
            fatal = not isinstance(error, ArithmeticError) or hasattr(error, "reached")
            if fatal or not self.machine.absorbs_fault():
                error.reached = True  # so that no outer block absorbs it
                return False
        self.close()
        return True

    def close(self) -> None:
        pass


class Branch(Guarded):
    """An `if`. Entering it again gives the plans that no arm has taken yet."""

    def __init__(self, machine: Machine, test: Value) -> None:
        self.machine, self.first_test = machine, test
        self.outer = self.untaken = machine.active
        self.survivors: list[Value] = []
        self.intact = True  # whether every plan that entered an arm came out of it

    def __enter__(self) -> Self:
        if self.first_test is None:
            self.taken = self.machine.active = self.remaining()
            self.untaken = False
        else:
            self.machine.active = self.untaken
            self.only(self.first_test)
        return self

    def remaining(self) -> Value:
        return self.machine.both(self.untaken, self.machine.not_(self.last_test))

    def only(self, test: Value) -> None:
        machine = self.machine
        self.untaken, self.last_test, self.first_test = machine.active, test, None
        self.taken = machine.active = machine.both(machine.active, test)

    def close(self) -> None:
        machine = self.machine
        self.intact = self.intact and machine.active is self.taken
        self.survivors.append(machine.active)
        if self.intact:
            machine.active = self.outer
            return
        machine.active = self.remaining()
        for survivors in self.survivors:
            machine.active = machine.disjoint_union(machine.active, survivors)


class Loop(Guarded):
    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self.left: Value = False

    def leave(self) -> None:
        machine = self.machine
        self.left, machine.active = machine.disjoint_union(self.left, machine.active), False

    def close(self) -> None:
        self.machine.active = self.machine.disjoint_union(self.machine.active, self.left)


class Cells:
    """An array whose cells or whose indexes may depend on decisions."""

    __slots__ = ("axes", "cells", "machine")

    def __init__(self, machine: Machine, axes: Sequence[range], cells: list[Value]) -> None:
        self.machine, self.axes, self.cells = machine, axes, cells

    def position(self, index: Value) -> Value:
        axes = self.axes
        if len(axes) == 1:
            return index - 1 if axes[0].start else index
        position, offset = index[0], axes[0].start
        for member, members in zip(index[1:], axes[1:]):
            position = position * len(members) + member
            offset = offset * len(members) + members.start
        return position - offset if offset else position

    def varies(self, index: Value) -> bool:
        if len(self.axes) == 1:
            return isinstance(index, Symbolic)
        return any(isinstance(member, Symbolic) for member in index)

    def candidates(self, index: Value) -> Iterable[tuple[int, Value]]:
        """Each cell that `index` may name, by position, with the test that it does."""
        machine, single = self.machine, len(self.axes) == 1
        options = [
            [(k, machine.equal(member, k)) for k in members]
            if isinstance(member, Symbolic)
            else [(member, True)]
            for member, members in zip([index] if single else index, self.axes)
        ]
        for choice in product(*options):
            members, tests = zip(*choice)
            yield self.position(members[0] if single else members), machine.both(*tests)

    def __getitem__(self, index: Value) -> Value:
        if type(index) is int:
            return self.cells[index - self.axes[0].start]
        return self.select(index) if self.varies(index) else self.cells[self.position(index)]

    def select(self, index: Value) -> Value:
        raise NotImplementedError

    def __setitem__(self, index: Value, value: Value) -> None:
        machine, cells = self.machine, self.cells
        if not self.varies(index):
            position = self.position(index)
            cells[position] = machine.assign(cells[position], value)
            return
        for position, named in self.candidates(index):
            test = machine.both(machine.active, named)
            cells[position] = machine.where(test, value, cells[position])
