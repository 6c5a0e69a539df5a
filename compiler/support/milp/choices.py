"""The variables of a decision, and the move that a solution gives them."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import TYPE_CHECKING, Self

from vhd.compiler.support.milp.builder import Row
from vhd.compiler.support.milp.linear import Linear, total
from vhd.compiler.support.milp.machine import Guarded, is_possible
from vhd.compiler.support.milp.variables import Variable
from vhd.compiler.support.numbers import Value, at_most
from vhd.compiler.support.scalar import Domain, Move, flatten, nest

if TYPE_CHECKING:
    from vhd.compiler.support.milp.unrolling import Unrolling

Solution = Mapping[Variable, float]


class Choice(Guarded):
    """One decision: which action is called, and with which arguments."""

    machine: "Unrolling"

    def __init__(self, model: "Unrolling", actions: Sequence[str], number: int) -> None:
        self.machine, self.number = model, number
        self.reached = model.active
        self.taken: dict[str, Value] = dict.fromkeys(actions, False)
        self.values: dict[str, list[tuple[Domain, list[Value]]]] = {name: [] for name in actions}
        self.forced: Move | None = None
        self.survivors: Value = False
        self.intact = True
        model.scopes, model.before_decision = [], len(model.variables)
        if not is_possible(self.reached):
            return
        if model.opening:
            self.forced = model.opening.popleft()
            self.taken[self.forced[0]] = True
        elif len(actions) == 1:
            self.taken[actions[0]] = self.reached
        else:
            for name in actions:
                variable = model.variable(f"call_{name}", 0, 1, integer=True)
                variable.index, self.taken[name] = (number,), model.expression(variable)
            called = total(self.taken.values()) - self.reached
            model.rows.append(Row(called.terms, "==", -called.constant, "one_action", model.line))
            model.press(called.terms, down=True, up=True)

    def action(self, name: str) -> Self:
        self.name, self.machine.active = name, self.taken[name]
        self.own: set[Variable] = set()
        self.machine.scopes += [(self.taken[name], self.own), (self.reached, self.own)]
        return self

    def close(self) -> None:
        model = self.machine
        self.intact = self.intact and model.active is self.taken[self.name]
        self.survivors = model.disjoint_union(self.survivors, model.active)
        model.active = self.reached if self.intact else self.survivors

    def arguments(self, domains: Sequence[Domain]) -> list[Value]:
        """Each argument's value, with an array as nested lists."""
        forced = self.forced[1] if self.forced and self.forced[0] == self.name else None
        for k, domain in enumerate(domains):
            cells = self._cells(domain) if forced is None else flatten(forced[k], len(domain.axes))
            self.values[self.name].append((domain, cells))
        return [nest(cells, domain.axes) for domain, cells in self.values[self.name]]

    def _cells(self, domain: Domain) -> list[Value]:
        model, name, cells = self.machine, f"{self.name}_{domain.name}", []
        possible = is_possible(model.active)
        indexes = product([self.number], *[range(1, len(axis) + 1) for axis in domain.axes])
        for index, (low, high) in zip(indexes, domain.bounds):
            if low >= high or not possible:
                if not at_most(low, high):
                    model.require(False)
                cells.append(low)
            elif domain.kind == "member":
                cells.append(self._member(name, index, low, high))
            else:
                variable = model.variable(name, low, high, domain.kind != "real")
                variable.index = index
                self.own.add(variable)
                cells.append(model.expression(variable))
        return cells

    def _member(self, name: str, index: tuple[int, ...], low: int, high: int) -> Linear:
        model, group = self.machine, self.machine.one_of(name, high - low + 1)
        for position, variable in enumerate(group, start=1):
            variable.index = (*index, position)
        model.rows.append(Row(dict.fromkeys(group, 1), "==", 1, "one_member", model.line))
        return Linear(model, dict(zip(group[1:], range(1, len(group)))), low, low, high, True, True)

    def read(self, solution: Solution) -> Move | None:
        if self.forced:  # as it was played, which may be a hair outside its bounds
            return self.forced
        for name, taken in self.taken.items():
            if _evaluated(taken, solution) > 0.5:
                return name, [_argument(*each, solution) for each in self.values[name]]
        return None


def _argument(domain: Domain, cells: list[Value], solution: Solution) -> Value:
    """Clears the solver's round-off."""
    numbers = [_evaluated(cell, solution) for cell in cells]
    if domain.kind == "real":
        numbers = [
            (low if number < low or high < low else high if number > high else number) + 0.0
            for number, (low, high) in zip(numbers, domain.bounds)
        ]
    else:
        numbers = [number > 0.5 if domain.kind == "bool" else round(number) for number in numbers]
    return nest(numbers, domain.axes)


def _evaluated(value: Value, solution: Solution) -> Value:
    if type(value) is not Linear:
        return value
    number = value.constant
    for variable, weight in value.terms.items():
        number += weight * solution.get(variable, variable.low)
    return number
