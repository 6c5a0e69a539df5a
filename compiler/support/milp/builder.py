"""Collects variables and rows, and lowers them to the matrices of one model."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

from vhd.compiler.errors import EngineError
from vhd.compiler.support.milp.linear import Definition, Linear, Quadratic, Variable
from vhd.compiler.support.numbers import Value

MAX_VARIABLES = 1_000_000


class Row(NamedTuple):
    """`sum(weight * variable) <= limit`, or `==`."""

    terms: dict[Variable, Value]
    limit: Value
    equality: bool
    label: str
    line: int


class Lowered(NamedTuple):
    variables: list[Variable]
    rows: list[Row]
    maximize: bool
    objective: dict[Variable, Value]
    constant: Value
    squares: dict[tuple[Variable, Variable], float]  # each pair's weight in the objective
    line: int  # of the objective


class Builder:
    def __init__(self) -> None:
        self.line, self.label = 0, "require"
        self.variables: list[Variable] = []
        self.definitions: list[Definition] = []
        self.rows: list[Row] = []

    def variable(self, name: str, low: Value, high: Value, integer: bool) -> Variable:
        if len(self.variables) >= MAX_VARIABLES:
            raise EngineError(
                f"too large for the MILP: over {MAX_VARIABLES:,} variables", self.line
            )
        self.variables.append(Variable(name, len(self.variables), self.line, low, high, integer))
        return self.variables[-1]

    def expression(self, variable: Variable) -> Value:
        if variable.low == variable.high:
            return variable.low if variable.whole else float(variable.low)
        bounds = variable.low, variable.high
        return Linear(self, {variable: 1}, 0, bounds, variable.whole, variable.finite)

    def binary(self, name: str) -> Value:
        return self.expression(self.variable(name, 0, 1, integer=True))

    def define(
        self, label: str, variables: Sequence[Variable], write: Callable[[bool, bool], None]
    ) -> None:
        self.definitions.append(Definition(label, self.line, write))
        for variable in variables:
            variable.definition = self.definitions[-1]

    def derived(
        self,
        label: str,
        bounds: tuple[Value, Value],
        whole: bool,
        values: Callable[[], set[Value] | None] | None,
        denominator: Callable[[], int | None],
        write: Callable[[Value, bool, bool], None],
    ) -> Value:
        """A value that rows define, finite if `values` is given. The solver sees a real."""
        variable = self.variable(label, *bounds, integer=False)
        variable.whole, variable.finite = whole, values is not None
        if values:
            variable.values, variable.denominator = cache(values), cache(denominator)
        result = self.expression(variable)
        self.define(label, [variable], lambda at_most, at_least: write(result, at_most, at_least))
        return result

    def one_of(self, name: str, count: int) -> list[Variable]:
        group = [self.variable(name, 0, 1, integer=True) for _ in range(count)]
        for variable in group:
            variable.group = group
        return group

    def row(self, value: Value, equality: bool = False) -> None:
        """Adds `value <= 0`, or `value == 0`."""
        if type(value) is not Linear:
            if value > 1e-9 or (equality and value < -1e-9):  # no plan gets past this row
                self.row(self.binary("never") + 1)
            return
        self.rows.append(Row(value.terms, -value.constant, equality, self.label, self.line))
        if self.definitions:
            _press(value.terms, equality)

    def pin(self, value: Linear) -> None:
        """Makes an expression exact in every solution, and not just at the optimum's side."""
        _press(value.terms, both_ways=True)

    def lower(self, objective: Value, maximize: bool) -> Lowered:
        line, squares = self.line, dict[tuple[Variable, Variable], float]()
        if type(objective) is Quadratic:
            objective = self._expand(objective, squares)
        terms = objective.terms if type(objective) is Linear else {}
        _press({v: -weight for v, weight in terms.items()} if maximize else terms, False)
        _press({variable: 1 for pair in squares for variable in pair}, both_ways=True)
        # A definition's rows name only earlier variables, so one backward pass finds all needs.
        for definition in reversed(self.definitions):
            if definition.at_most or definition.at_least:
                self.line, self.label = definition.line, definition.label
                definition.write(definition.at_most, definition.at_least)
        used = set(terms).union(*(row.terms for row in self.rows), *squares)
        variables = [variable for variable in self.variables if variable in used or variable.index]
        constant = objective.constant if type(objective) is Linear else objective
        return Lowered(variables, self.rows, maximize, terms, constant, squares, line)

    def _expand(
        self, objective: Quadratic, squares: dict[tuple[Variable, Variable], float]
    ) -> Value:
        rest = objective.rest
        for weight, left, right in objective.products:
            for a, x in left.terms.items():
                for b, y in right.terms.items():
                    squares[a, b] = squares.get((a, b), 0.0) + weight * x * y
            if left.constant or right.constant:
                cross = left * right.constant + (right - right.constant) * left.constant
                rest = rest + cross * weight
        return rest


def _press(terms: dict[Variable, Value], both_ways: bool) -> None:
    """Notes that the solver gains by making `terms` small."""
    for variable, weight in terms.items():
        if definition := variable.definition:
            definition.at_least |= both_ways or weight > 0
            definition.at_most |= both_ways or weight < 0
