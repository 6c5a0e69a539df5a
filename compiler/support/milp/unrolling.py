"""The machine that unrolls `play` into one model, and reads a plan back from its solution."""

from collections import deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import product

from vhd.compiler.support.builtins import Builtin
from vhd.compiler.support.machine import Cells, Guarded, Loop
from vhd.compiler.support.milp.arithmetic import Arithmetic
from vhd.compiler.support.milp.builder import Lowered
from vhd.compiler.support.milp.linear import Linear, Variable, bound_update, interval, total
from vhd.compiler.support.milp.logic import Closure
from vhd.compiler.support.numbers import Value, at_most
from vhd.compiler.support.scalar import Domain, Move, flatten, nest

Solution = Mapping[Variable, float]

# Longer ones get a variable, or the rows would grow with the square of the horizon.
LONGEST_RUNNING_SUM = 120


class Unrolling(Arithmetic):
    def __init__(
        self, opening: Iterable[Move] = (), closure: Closure | None = None, hunting: bool = False
    ) -> None:
        """Every plan starts with `opening`. With `hunting`, the model seeks a spec error."""
        super().__init__(closure or Closure())
        self.opening, self.hunting = deque(opening), hunting
        self.gains: list[Value] = []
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
            self.gains.append(amount)
        elif weight := self.weights[name] * factor:
            self.gains.append(self.where(self.active, amount, 0) * weight)

    def assign(self, old: Value, new: Value) -> Value:
        if self.definitions and type(old) is Linear and type(new) is Linear:
            bound_update(old, new)
        value = super().assign(old, new)
        if type(old) is Linear and type(value) is Linear and value is not new:
            bound_update(old, value)
        if type(old) is not Linear or type(value) is not Linear:
            return value
        if min(len(old.terms), len(value.terms)) < LONGEST_RUNNING_SUM:
            return value

        def write(result: Value, at_most: bool, at_least: bool) -> None:
            self.row(result - value if at_most else value - result, equality=at_most and at_least)

        return self.picked("state", [value], interval(value), write)

    def require(self, test: Value) -> None:
        self.demand(test, self.active)

    def require_at_most(self, a: Value, b: Value) -> None:
        """`require(at_most(a, b))`, which for reals is one row with no test variable."""
        excess = a - b
        if self.active is True and type(excess) is Linear and not excess.finite:
            self.implies(True, excess - self.closure.reach if self.closure.reach else excess)
        else:
            self.require(self.at_most(a, b))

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

    def lowered(self) -> Lowered:
        for move in self.moves:  # a plan is read off these, so they must be exact
            if type(move.reached) is Linear:
                self.pin(move.reached)
        if self.hunting:
            return self.lower(total(self.faults), maximize=True)
        return self.lower(total(self.gains), self.maximize)

    def plan(self, solution: Solution) -> list[Move]:
        return [move for choice in self.moves if (move := choice.read(solution))]


class Array(Cells):
    __slots__ = ()
    machine: Unrolling

    def candidates(self, index: Value) -> Iterable[tuple[int, Value]]:
        model, single = self.machine, len(self.axes) == 1
        options = [
            [(member, test) for member, test in model.cases(value).items() if member in members]
            for value, members in zip([index] if single else index, self.axes)
        ]
        for choice in product(*options):
            members, tests = zip(*choice)
            yield self.position(members[0] if single else members), model.both(*tests)

    def select(self, index: Value) -> Value:
        options = [(test, self.cells[position]) for position, test in self.candidates(index)]
        return self.machine.selected(options) if options else self.cells[0]

    def __setitem__(self, index: Value, value: Value) -> None:
        """`load[b] += w` adds to each cell a share of `w`, as a hand-written model does."""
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
        model.scopes = []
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
            model.row(total(self.taken.values()) - self.reached, equality=True)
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
        model = self.model
        for k, domain in enumerate(domains):
            if self.forced and self.forced[0] == self.name:
                cells = flatten(self.forced[1][k], len(domain.axes))
            else:
                numbered = product(*(range(1, len(axis) + 1) for axis in domain.axes))
                cells = [self._cell(domain, *each) for each in zip(numbered, domain.bounds)]
            self.values[self.name].append((domain, cells))
        return [
            Array(model, domain.axes, list(cells)) if domain.axes else cells[0]
            for domain, cells in self.values[self.name]
        ]

    def _cell(self, domain: Domain, cell: tuple[int, ...], bounds: tuple[Value, Value]) -> Value:
        model, (low, high) = self.model, bounds
        if not at_most(low, high):
            model.require(False)
        if low >= high or (type(model.active) is not Linear and not model.active):
            return low
        name, index = f"{self.name}_{domain.name}", (self.number, *cell)
        if domain.kind != "member":
            variable = model.variable(name, low, high, integer=domain.kind != "real")
            variable.index = index
            self.own.add(variable)
            return model.expression(variable)
        group = model.one_of(name, high - low + 1)
        for position, variable in enumerate(group, start=1):
            variable.index = (*index, position)
        model.label = "one_member"
        model.row(Linear(model, dict.fromkeys(group, 1), -1, (0, 0), True, True), equality=True)
        model.label = "require"
        return Linear(model, dict(zip(group[1:], range(1, len(group)))), low, bounds, True, True)

    def read(self, solution: Solution) -> Move | None:
        def cell(value: Value, domain: Domain, bounds: tuple[Value, Value]) -> Value:
            number = evaluated(value, solution)
            if domain.kind == "real":
                return float(min(max(number, bounds[0]), max(bounds))) + 0.0
            return bool(round(number)) if domain.kind == "bool" else round(number)

        for name, taken in self.taken.items():
            if evaluated(taken, solution) > 0.5:
                return name, [
                    nest([cell(v, domain, b) for v, b in zip(cells, domain.bounds)], domain.axes)
                    for domain, cells in self.values[name]
                ]
        return None


class _Action(Guarded):
    def __init__(self, choice: Choice) -> None:
        self.machine, self.choice = choice.model, choice

    def close(self) -> None:
        self.choice.close()


def evaluated(value: Value, solution: Solution) -> Value:
    if type(value) is not Linear:
        return value
    return value.constant + sum(w * solution.get(v, v.low) for v, w in value.terms.items())
