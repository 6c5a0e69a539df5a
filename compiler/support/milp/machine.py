"""Runs a program for every plan at once, under a guard that says which plans are at this point.

Linear expressions mix freely with Python numbers, which stand for what is the same in every plan.
"""

from collections.abc import Callable
from types import TracebackType
from typing import TYPE_CHECKING, Self

from vhd.compiler.support.builtins import BUILTINS, Builtin
from vhd.compiler.support.milp.builder import Builder
from vhd.compiler.support.milp.linear import Linear, Symbolic
from vhd.compiler.support.numbers import Value


class Machine(Builder):
    if TYPE_CHECKING:  # one method for each built-in, added below, and those of the subclasses

        def __getattr__(self, name: str) -> Callable[..., Value]: ...

    def __init__(self, hunting: bool) -> None:
        """With `hunting`, the model seeks a plan that reaches a spec error."""
        super().__init__()
        self.hunting = hunting
        self.active: Value = True
        self.faults: list[Value] = []  # tests, each true of the plans that reach one

    def fail_if(self, test: Value) -> None:
        """It is a spec error for an active plan to pass `test`. Replay will say why."""
        failing = self.both(self.active, test)
        if is_possible(failing):
            self.faults.append(failing)
            if self.hunting:  # the episode ends there, so no later `require` applies
                self.active = self.bounded(self.active - failing, 0, 1)

    def branch(self, test: Value) -> "Branch":
        return Branch(self, test)

    def loop(self) -> "Loop":
        return Loop(self)


def is_possible(test: Value) -> bool:
    return type(test) is Linear or bool(test)


def _method(builtin: Builtin) -> Callable[..., Value]:
    scalar = builtin.scalar
    linear = builtin.linear or (lambda machine, *operands: machine.tabulate(scalar, *operands))

    def method(self: Machine, *operands: Value) -> Value:
        for operand in operands:
            if isinstance(operand, Symbolic):
                return linear(self, *operands)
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
        self, kind: type[BaseException] | None, error: object, trace: TracebackType | None
    ) -> bool:
        if error is not None:
            if not isinstance(error, ArithmeticError):
                return False
            self.machine.fail_if(True)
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
