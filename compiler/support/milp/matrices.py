"""A lowered model as arrays, to be minimized, once its numbers are known to be safe to solve."""

import math
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from vhd.compiler.errors import EngineError
from vhd.compiler.support.milp.builder import Lowered
from vhd.compiler.support.milp.scaling import COMFORTABLE, LARGE, Array, units_of
from vhd.compiler.support.milp.variables import Terms, Variable

# Past these, HiGHS's tolerances no longer tell a right answer from a wrong one.
MAX_SWITCHED_COEFFICIENT = 1e8  # on an integer variable, in grains of its row
MAX_COEFFICIENT = 1e13
MIN_COEFFICIENT = 1e-11
DROPPED_COEFFICIENT = 1e-12  # HiGHS drops it with only a warning, and allows no lower setting
MAX_BOUND = 1e18
MAX_QUADRATIC_VARIABLES = 5000
PRODUCTS_AT_ONCE = 64


class Outcome(NamedTuple):
    bound: float  # no plan is better
    slack: float  # how far a plan that attains the bound may be from it, through round-off
    solution: dict[Variable, float]
    rescaled: bool = False


class Matrices:
    """Minimize `cost @ x + x @ hessian @ x / 2`, with each row `<=` or `==` its limit.

    The rows' entries are listed one by one, in `rows`, `columns` and `weights`.
    """

    def __init__(self, model: Lowered, rescale: bool) -> None:
        self.model, variables = model, model.variables
        self.column = dict(zip(variables, range(len(variables))))
        self.integers = np.array([variable.integer for variable in variables])
        try:
            self.lows = np.array([variable.declared[0] for variable in variables], float)
            self.highs = np.array([variable.declared[1] for variable in variables], float)
            self.limits = np.array([row.limit for row in model.rows], float)
            self.rows, self.columns, self.weights = self._entries([r.terms for r in model.rows])
            self.cost = np.array([model.objective.get(v, 0) for v in variables], float)
            self.hessian = self._hessian() if model.products else np.zeros((0, 0))
        except OverflowError:
            raise EngineError("an int is too large for the MILP", model.line) from None
        signs = np.array([-1.0 if row.sense == ">=" else 1.0 for row in model.rows])
        self.limits *= signs
        self.weights *= signs[self.rows]
        self.starts = self.rows.searchsorted(np.arange(len(self.limits) + 1)).astype(np.int32)
        self.units, self.rescaled = np.ones(len(variables)), False
        self._fit_tolerances(rescale)
        self.floors = np.where([row.sense == "==" for row in model.rows], self.limits, -np.inf)
        self.scale = self._objective_scale() * (-1 if model.maximize else 1)
        self.cost *= self.scale
        self.hessian *= self.scale

    def outcome(self, value: float, slack: float, point: Array) -> Outcome:
        """In the model's own units."""
        bound = value / self.scale + self.model.constant
        slack = 1e-6 + slack / abs(self.scale) + 1e-12 * abs(bound)
        solution = dict(zip(self.model.variables, (point * self.units).tolist()))
        return Outcome(bound, slack, solution, self.rescaled)

    def products_at(self, point: Array) -> float:
        """`point @ hessian @ point / 2`, in which large terms would cancel."""
        rows, columns, entries = self.factors
        sums = np.bincount(rows, entries * (point * self.units)[columns])
        return self.scale * float(self.product_weights * sums[::2] @ sums[1::2])

    def row_sums(self, point: Array) -> Array:
        return np.bincount(self.rows, self.weights * point[self.columns], len(self.limits))

    def column_sums(self, multipliers: Array) -> Array:
        return np.bincount(self.columns, self.weights * multipliers[self.rows], len(self.cost))

    def _entries(self, sums: Sequence[Terms]) -> tuple[Array, Array, Array]:
        rows = np.arange(len(sums)).repeat(np.fromiter(map(len, sums), int, len(sums)))
        columns = map(self.column.__getitem__, chain.from_iterable(sums))
        weights = chain.from_iterable(map(dict.values, sums))
        count = len(rows)
        return rows, np.fromiter(columns, np.int32, count), np.fromiter(weights, float, count)

    def _hessian(self) -> Array:
        model, count = self.model, len(self.column)
        if sum(bool(variable.index) for variable in model.variables) > MAX_QUADRATIC_VARIABLES:
            message = f"too large for the QP: over {MAX_QUADRATIC_VARIABLES:,} variables"
            raise EngineError(message, model.line)
        self.product_weights = np.array([product[0] for product in model.products], float)
        self.factors = self._entries([sum_ for product in model.products for sum_ in product[1:]])
        hessian, (rows, columns, entries) = np.zeros((count, count)), self.factors
        for start in range(0, len(model.products), PRODUCTS_AT_ONCE):
            weights = self.product_weights[start : start + PRODUCTS_AT_ONCE]
            part = slice(*rows.searchsorted([2 * start, 2 * (start + len(weights))]))
            used, places = np.unique(columns[part], return_inverse=True)
            factors = np.zeros((2 * len(weights), len(used)))
            factors[rows[part] - 2 * start, places] = entries[part]
            with np.errstate(all="ignore"):  # what is not finite is refused later
                half = factors[::2].T * weights @ factors[1::2]
                hessian[used[:, None], used] += half + half.T
        return hessian

    def _fit_tolerances(self, rescale: bool) -> None:
        """Gives large amounts their own units, and refuses those that no unit can help."""
        model, size, reach = self.model, abs(self.weights), np.maximum(-self.lows, self.highs)
        if not (largest := self._objective_sizes().max()) <= MAX_COEFFICIENT:
            raise _out_of_scale("a coefficient", largest, model.line)
        with np.errstate(all="ignore"):  # what is not finite is refused next
            terms = size * reach[self.columns]
            is_modest = np.concatenate((size, reach, terms)).max() <= LARGE
            if is_modest and size.min(initial=1) >= MIN_COEFFICIENT:
                return self._check_limits()
            units = units_of(
                self.rows, self.columns, self.weights, self.limits, reach, self.integers
            )
        switched = np.minimum(MAX_SWITCHED_COEFFICIENT * units.grains[self.rows], MAX_COEFFICIENT)
        most = np.where(self.integers[self.columns], switched, MAX_COEFFICIENT)
        for k in (~(size <= most) | ((size < MIN_COEFFICIENT) & (terms > 1e-9))).nonzero()[0]:
            raise _out_of_scale("a coefficient", size[k], model.rows[self.rows[k]].line)
        self._check_limits()
        for k in (~(reach <= np.where(self.integers, MAX_COEFFICIENT, MAX_BOUND))).nonzero()[0]:
            raise _out_of_scale("a bound", reach[k], model.variables[k].line)
        weights = self.weights * units.columns[self.columns] / units.rows[self.rows]
        drops_a_term = ((abs(weights) <= DROPPED_COEFFICIENT) & (terms > 1e-9)).any()
        has_units = max(units.columns.max(), units.rows.max(initial=1)) > 1
        if rescale and has_units and not is_modest and not drops_a_term:
            self.units, self.weights, self.rescaled = units.columns, weights, True
            self.limits /= units.rows
            self.lows, self.highs = self.lows / self.units, self.highs / self.units
            self.cost *= self.units
            if model.products:
                self.hessian *= np.outer(self.units, self.units)

    def _check_limits(self) -> None:
        for k in (~(abs(self.limits) <= MAX_BOUND)).nonzero()[0]:
            raise _out_of_scale("a constant", self.limits[k], self.model.rows[k].line)

    def _objective_sizes(self) -> Array:
        """No entry of a convex Hessian is larger than those on its diagonal."""
        return abs(np.concatenate((self.cost, self.hessian.diagonal() / 2)))

    def _objective_scale(self) -> float:
        """A small objective is scaled up, and one that the units have made large, back down."""
        sizes = self._objective_sizes()
        largest = sizes.max()
        if largest < 1:
            return 2.0 ** -math.frexp(largest)[1] if largest > 1e-300 else 1.0
        if not self.rescaled:
            return 1.0
        excess = min(largest / COMFORTABLE, self.units.max())
        if not self.model.products:  # a QP's bound is certified apart, so it may blur a small cost
            excess = min(excess, sizes[sizes > 0].min())
        return 2.0 ** -max(0, math.frexp(excess)[1] - 1)


def _out_of_scale(what: str, number: float, line: int) -> EngineError:
    return EngineError(
        f"{what} of {number:.3g} is past what the MILP solves exactly: "
        "rescale the spec's units, or tighten the bounds of its arguments",
        line,
    )
