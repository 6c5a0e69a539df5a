"""The machine that unrolls `play` into one model, and reads a plan back from its solution."""

from collections import deque
from collections.abc import Iterable, Sequence

from vhd.compiler.support import numbers
from vhd.compiler.support.milp.arrays import Array
from vhd.compiler.support.milp.builder import Lowered, Row, Sense
from vhd.compiler.support.milp.choices import Choice, Solution
from vhd.compiler.support.milp.linear import Linear, interval, minus, total, weighted_total
from vhd.compiler.support.milp.logic import Closure
from vhd.compiler.support.milp.machine import Loop
from vhd.compiler.support.milp.narrowing import narrow_update
from vhd.compiler.support.milp.reductions import Reductions
from vhd.compiler.support.numbers import Value
from vhd.compiler.support.scalar import Move, flatten

# Longer ones get a variable, or the rows would grow with the square of the horizon.
# A QP waits four times as long, since each such variable costs its solver many more steps.
LONGEST_RUNNING_SUM = 32
_BUILTINS: dict[Sense, str] = {"<=": "at_most", "==": "equal", ">=": "at_least"}
_MIRRORED: dict[Sense, Sense] = {"<=": ">=", "==": "==", ">=": "<="}


class Unrolling(Reductions):
    def __init__(
        self,
        opening: Iterable[Move] = (),
        closure: Closure | None = None,
        hunting: bool = False,
        decisions: int = 0,
    ) -> None:
        """Every plan starts with `opening`. `decisions` is how many there can be, if known."""
        super().__init__(closure or Closure(), hunting)
        self.opening, self.decisions = deque(opening), decisions
        self.gains: list[tuple[Value, Value]] = []  # each with its weight
        self.moves: list[Choice] = []
        self.lookups: dict[int, tuple[object, Array]] = {}

    def weigh(self, maximize: bool, weights: dict[str, float]) -> None:
        self.maximize, self.weights = maximize, weights

    def play(self) -> Loop:
        self.running = self.loop()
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
        longest = LONGEST_RUNNING_SUM * (4 if self.has_squares else 1)
        if len(old.terms) < longest or len(value.terms) < longest:
            return value

        def write(result: Value, at_most: bool, at_least: bool) -> None:
            # An equality gives the solver no slack to try, but only one side needs to be exact.
            link = minus(value, result)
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

    def within(self, value: Value, members: range) -> Value:
        if type(value) is not Linear:
            return numbers.within(value, members)
        self.learn_bounds()
        first, last = members[0], members[-1]
        self.fail_if(self.either(self.less(value, first), self.greater(value, last)))
        return self.clamp(value, first, last)

    def array(self, axes: Sequence[range], cells: list[Value]) -> Array:
        return Array(self, axes, cells)

    def lookup(self, nested: list[Value], axes: Sequence[range]) -> Array:
        if id(nested) not in self.lookups:  # the entry keeps `nested` alive, and so its id
            self.lookups[id(nested)] = nested, Array(self, axes, flatten(nested, len(axes)))
        return self.lookups[id(nested)][1]

    def decide(self, *actions: str) -> Choice:
        if len(self.moves) % 100 == 99:
            self.check_size(growth=self.decisions / len(self.moves))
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
