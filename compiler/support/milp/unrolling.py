"""The machine that unrolls `play` into one model, and reads a plan back from its solution."""

from collections import deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import product

from vhd.compiler.support.builtins import Builtin
from vhd.compiler.support.machine import Cells, Guarded, Loop
from vhd.compiler.support.milp.arithmetic import Arithmetic
from vhd.compiler.support.milp.builder import Lowered, Row, Sense
from vhd.compiler.support.milp.linear import Linear, Variable, interval, total, weighted_total
from vhd.compiler.support.milp.logic import Closure
from vhd.compiler.support.milp.narrowing import narrow_update
from vhd.compiler.support.numbers import Value, at_most
from vhd.compiler.support.scalar import Domain, Move, flatten, nest

Solution = Mapping[Variable, float]

# Longer ones get a variable, or the rows would grow with the square of the horizon.
LONGEST_RUNNING_SUM = 32
_BUILTINS: dict[Sense, str] = {"<=": "at_most", "==": "equal", ">=": "at_least"}
_MIRRORED: dict[Sense, Sense] = {"<=": ">=", "==": "==", ">=": "<="}


class Unrolling(Arithmetic):
    def __init__(
        self, opening: Iterable[Move] = (), closure: Closure | None = None, hunting: bool = False
    ) -> None:
        """Every plan starts with `opening`. With `hunting`, the model seeks a spec error."""
        super().__init__(closure or Closure())
        self.opening, self.hunting = deque(opening), hunting
        self.gains: list[tuple[Value, Value]] = []  # each with its weight
        self.faults: list[Value] = []
        self.moves: list[Choice] = []
        self.lookups: dict[int, tuple[object, Array]] = {}

    def weigh(self, maximize: bool, weights: dict[str, float]) -> None:
        self.maximize, self.weights = maximize, weights

    def play(self) -> Guarded:
        self.running = Loop(self)
        return self.running

    def stop(self) -> None:
        self.running.leave()

    def gain(self, name: str | None, amount: Value, factor: Value = 1) -> None:
        if name is None:
            self.gains.append((1, amount))
        elif weight := self.weights[name] * factor:
            self.gains.append((weight, self.where(self.active, amount, 0)))

    def assign(self, old: Value, new: Value) -> Value:
        if type(old) is not Linear:
            return self.where(self.active, new, old)
        if type(new) is Linear and new.terms is not old.terms and self.has_choices:
            narrow_update(old, new)
        value = new if self.active is True else self.where(self.active, new, old)
        if type(value) is not Linear:
            return value
        if value is not new:
            narrow_update(old, value)
        if len(old.terms) < LONGEST_RUNNING_SUM or len(value.terms) < LONGEST_RUNNING_SUM:
            return value

        def write(result: Value, at_most: bool, at_least: bool) -> None:
            # An equality gives the solver no slack to try, but only one side needs to be exact.
            link = value - result
            self.rows.append(Row(link.terms, "==", -link.constant, self.label, self.line))
            self.press(value.terms, down=at_least, up=at_most)

        return self.picked("state", [value], interval(value), write)

    def require(self, test: Value) -> None:
        self.demand(test, self.active)

    def require_that(self, a: Value, sense: Sense, b: Value) -> None:
        """Requires a comparison, which for reals is one row, with no variable for the test."""
        if type(a) is not Linear:  # so that its terms need not be negated
            a, sense, b = b, _MIRRORED[sense], a
        difference = a - b
        is_real = type(difference) is Linear and not difference.finite
        if is_real and self.active is True and not self.closure.reach:
            self.always(difference, sense)
        else:
            self.require(getattr(self, _BUILTINS[sense])(a, b))

    def apply(self, builtin: Builtin, operands: Sequence[Value]) -> Value:
        if builtin.linear:
            return builtin.linear(self, *operands)
        return self.tabulate(builtin.scalar, *operands)

    def fail_if(self, test: Value, fail: Callable[..., object], *operands: Value) -> None:
        failing = self.both(self.active, test)
        if type(failing) is Linear or failing:
            self.faults.append(failing)
            if self.hunting:  # the episode ends there, so no later `require` applies
                self.active = self.bounded(self.active - failing, 0, 1)

    def absorbs_fault(self) -> bool:
        self.fail_if(True, print)
        return True

    def within(self, value: Value, members: range) -> Value:
        self.learn_bounds()
        return super().within(value, members)

    def clamp(self, value: Value, members: range) -> Value:
        low, high = interval(value)
        if members[0] <= low and high <= members[-1]:
            return value
        return self.max(self.min(value, members[-1]), members[0])

    def array(self, axes: Sequence[range], cells: list[Value]) -> "Array":
        return Array(self, axes, cells)

    def lookup(self, nested: list[Value], axes: Sequence[range]) -> "Array":
        if id(nested) not in self.lookups:  # the entry keeps `nested` alive, and so its id
            self.lookups[id(nested)] = nested, Array(self, axes, flatten(nested, len(axes)))
        return self.lookups[id(nested)][1]

    def decide(self, *actions: str) -> "Choice":
        self.moves.append(Choice(self, actions, len(self.moves) + 1))
        return self.moves[-1]

    def lowered(self, may_loosen: bool = False) -> Lowered:
        for move in self.moves:  # a plan is read off these, so they must be exact
            if type(move.reached) is Linear:
                self.press(move.reached.terms, down=True, up=True)
        if self.hunting:
            return self.lower(total(self.faults), True, may_loosen)
        return self.lower(weighted_total(self.gains, 0), self.maximize, may_loosen)

    def plan(self, solution: Solution) -> list[Move]:
        return [move for choice in self.moves if (move := choice.read(solution))]


class Array(Cells):
    __slots__ = ()
    machine: Unrolling

    def candidates(self, index: Value) -> Iterable[tuple[int, Value]]:
        model = self.machine
        found: list[tuple[int, Value]] = [(0, True)]
        for value, members in zip(index if self.axes[1:] else [index], self.axes):
            size, start = len(members), members.start
            if type(value) is not Linear:
                found = [(place * size + value - start, test) for place, test in found]
                continue
            cases = [(k - start, test) for k, test in model.cases(value).items() if k in members]
            found = [
                (place * size + k, test if so_far is True else model.both(so_far, test))
                for place, so_far in found
                for k, test in cases
            ]
        return found

    def select(self, index: Value) -> Value:
        options = [(test, self.cells[position]) for position, test in self.candidates(index)]
        return self.machine.selected(options) if options else self.cells[0]

    def __setitem__(self, index: Value, value: Value) -> None:
        """`load[b] += w` adds to each cell a share of `w`, as a hand-written model does."""
        if type(index) is int:
            position = index - self.axes[0].start
            self.cells[position] = self.machine.assign(self.cells[position], value)
            return None
        if type(value) is not Linear or not self.varies(index):
            return super().__setitem__(index, value)
        model, change = self.machine, value - self.select(index)
        if type(change) is Linear and len(change.terms) >= len(value.terms):
            return super().__setitem__(index, value)
        for position, named in self.candidates(index):
            old = self.cells[position]
            lows, highs = zip(interval(old), interval(value))
            new = old + model.gated(model.both(model.active, named), change)
            self.cells[position] = model.bounded(new, min(lows), max(highs))


class Choice:
    """One decision: which action is called, and with which arguments."""

    def __init__(self, model: Unrolling, actions: Sequence[str], number: int) -> None:
        self.model, self.number = model, number
        self.reached = model.active
        self.taken: dict[str, Value] = dict.fromkeys(actions, False)
        self.values: dict[str, list[tuple[Domain, list[Value]]]] = {name: [] for name in actions}
        self.forced: Move | None = None
        self.survivors: Value = False
        self.intact = True
        model.scopes, model.before_decision = [], len(model.variables)
        if type(self.reached) is not Linear and not self.reached:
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
            model.label = "one_action"
            model.row(total(self.taken.values()) - self.reached, "==")
            model.label = "require"

    def action(self, name: str) -> Guarded:
        self.name, self.model.active = name, self.taken[name]
        self.own: set[Variable] = set()
        self.model.scopes += [(self.taken[name], self.own), (self.reached, self.own)]
        return _Action(self)

    def close(self) -> None:
        model = self.model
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
        model, name, cells = self.model, f"{self.name}_{domain.name}", []
        possible = type(model.active) is Linear or model.active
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
        model, group = self.model, self.model.one_of(name, high - low + 1)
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


class _Action(Guarded):
    def __init__(self, choice: Choice) -> None:
        self.machine, self.choice = choice.model, choice

    def close(self) -> None:
        self.choice.close()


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
