"""Collects variables and rows, and lowers them to one model."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from attrs import define

from vhd.compiler.errors import EngineError
from vhd.compiler.support.milp.linear import Linear, Product, Quadratic, weighted_total
from vhd.compiler.support.milp.variables import Definition, Terms, Variable
from vhd.compiler.support.numbers import Value

# Either takes about 1 GB.
MAX_VARIABLES = 1_000_000
MAX_DEFINITIONS = 300_000

Sense = Literal["<=", "==", ">="]


@define
class Row:
    terms: Terms
    sense: Sense
    limit: Value
    label: str
    line: int


class Lowered(NamedTuple):
    variables: list[Variable]
    rows: list[Row]
    maximize: bool
    objective: Terms
    constant: Value
    products: list[tuple[Value, Terms, Terms]]  # added to the objective: a weight, and two sums
    line: int  # of the objective
    loose: bool  # whether some `min` may fall short, so that the optimum is only a bound


class Builder:
    def __init__(self) -> None:
        self.line, self.label = 0, "require"
        self.variables: list[Variable] = []
        self.definitions: list[Definition] = []
        self.rows: list[Row] = []
        self.may_loosen = self.loosened = False

    def variable(self, name: str, low: Value, high: Value, integer: bool) -> Variable:
        number = len(self.variables)
        if number % 1000 == 999:
            self.check_size()
        variable = Variable(name, number, self.line, low, high, integer)
        self.variables.append(variable)
        return variable

    def check_size(self, growth: float = 1) -> None:
        """Refuses a model that is too large, or that will be once it has grown by this factor."""
        for items, most, what in (
            (self.variables, MAX_VARIABLES, "variables"),
            (self.definitions, MAX_DEFINITIONS, "conditions, minima and products"),
        ):
            if len(items) * growth > most and len(items) > most / 20:  # too early to tell before
                raise EngineError(f"too large for the MILP: over {most:,} {what}", self.line)

    def expression(self, variable: Variable) -> Value:
        low, high = variable.low, variable.high
        if low == high:
            return low if variable.whole else float(low)
        return Linear(self, {variable: 1}, 0, low, high, variable.whole, variable.finite)

    def binary(self, name: str) -> Value:
        return self.expression(self.variable(name, 0, 1, integer=True))

    def one_of(self, name: str, count: int) -> list[Variable]:
        group = [self.variable(name, 0, 1, integer=True) for _ in range(count)]
        for variable in group:
            variable.group = group
        return group

    def define(
        self, label: str, variables: Sequence[Variable], write: Callable[[bool, bool], None]
    ) -> None:
        definition = Definition(label, self.line, write)
        self.definitions.append(definition)
        for variable in variables:
            variable.definition = definition

    def row(self, value: Value, sense: Sense = "<=") -> None:
        """Compares `value` with 0."""
        down, up = sense != ">=", sense != "<="
        if type(value) is Linear:
            self.rows.append(Row(value.terms, sense, -value.constant, self.label, self.line))
            self.press(value.terms, down, up)
        elif (down and value > 1e-9) or (up and value < -1e-9):  # no plan gets past this row
            self.row(self.binary("never") + 1)

    def press(self, terms: Terms, down: bool, up: bool) -> None:
        """Notes which way the solver gains by moving a sum. Pressed both ways, it is exact."""
        for variable in terms if self.definitions else ():
            if definition := variable.definition:
                is_positive = terms[variable] > 0
                definition.at_least |= down if is_positive else up
                definition.at_most |= up if is_positive else down

    def lower(self, objective: Value, maximize: bool, may_loosen: bool) -> Lowered:
        """Adds the rows of the definitions that are needed. It can be called again."""
        line, stated, products = self.line, self.rows, list[Product]()
        if type(objective) is Quadratic:
            objective, products = _linear_part(objective), objective.products
        terms = objective.terms if type(objective) is Linear else {}
        constant = objective.constant if type(objective) is Linear else objective
        self.press(terms, down=not maximize, up=maximize)
        factors = [factor.terms for product in products for factor in product[1:]]
        for factor in factors:
            self.press(factor, down=True, up=True)
        self.rows = rows = stated.copy()
        self.may_loosen, self.loosened = may_loosen, False
        # A definition's rows name only earlier variables, so one backward pass finds all needs.
        for definition in reversed(self.definitions):
            if definition.at_most or definition.at_least:
                self.line, self.label = definition.line, definition.label
                definition.write(definition.at_most, definition.at_least)
        self.line, self.rows = line, stated
        used = set(terms).union(*[row.terms for row in rows], *factors)
        variables = [variable for variable in self.variables if variable in used or variable.index]
        sums = [(weight, left.terms, right.terms) for weight, left, right in products]
        return Lowered(variables, rows, maximize, terms, constant, sums, line, self.loosened)

    def discard(self) -> None:
        """Breaks the cycles, which frees a model at half the cost of the garbage collector."""
        for definition in self.definitions:
            del definition.write
        vars(self).clear()


def _linear_part(objective: Quadratic) -> Value:
    """What is left once the products of the factors' terms are taken out."""
    parts = [(1, objective.rest)]
    for weight, left, right in objective.products:
        if left.constant or right.constant:
            parts += [
                (weight * right.constant, left),
                (weight * left.constant, right - right.constant),
            ]
    return weighted_total(parts, 0)
