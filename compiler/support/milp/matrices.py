"""A lowered model as arrays, to be minimized, once its numbers are known to be safe to solve."""

import math
from itertools import chain

import numpy as np

from vhd.compiler.errors import EngineError, SpecError
from vhd.compiler.support.milp.builder import Lowered
from vhd.compiler.support.milp.scaling import COMFORTABLE, Array, units_of

# Past these, HiGHS's tolerances no longer tell a right answer from a wrong one.
MAX_SWITCHED_COEFFICIENT = 1e8  # on an integer variable, in grains of its row
MAX_COEFFICIENT = 1e13
MIN_COEFFICIENT = 1e-11
MAX_BOUND = 1e18
MAX_QUADRATIC_VARIABLES = 5000


class Matrices:
    def __init__(self, model: Lowered, rescale: bool) -> None:
        self.model, rows = model, model.rows
        self.column = {variable: k for k, variable in enumerate(model.variables)}
        self.integers = np.array([variable.integer for variable in model.variables])
        try:
            self.lows, self.highs = np.array([v.declared for v in model.variables], float).T.copy()
            self.weights = np.fromiter(chain.from_iterable(r.terms.values() for r in rows), float)
            self.limits = np.array([row.limit for row in rows], float)
            cost = np.array([model.objective.get(v, 0) for v in model.variables], float)
        except OverflowError:
            raise EngineError("an int is too large for the MILP", model.line) from None
        self.columns = np.array([self.column[v] for row in rows for v in row.terms], np.int32)
        self.starts = np.cumsum([0, *(len(row.terms) for row in rows)], dtype=np.int32)
        owners = np.repeat(np.arange(len(rows)), np.diff(self.starts))
        reach = np.maximum(-self.lows, self.highs)
        with np.errstate(all="ignore"):  # what is not finite is refused next
            units = units_of(owners, self.columns, self.weights, self.limits, reach, self.integers)
        largest = max([abs(cost).max(), *map(abs, model.squares.values())])
        self._check_scale(largest, reach, units.grains[owners])
        self.rescaled = rescale and max(units.columns.max(), units.rows.max(initial=1)) > 1
        self.units = units.columns if self.rescaled else np.ones(len(cost))
        if self.rescaled:
            self.weights *= self.units[self.columns] / units.rows[owners]
            self.limits /= units.rows
            self.lows, self.highs = self.lows / self.units, self.highs / self.units
        self.floors = np.where([row.equality for row in rows], self.limits, -np.inf)
        self.squares = {
            (self.column[a], self.column[b]): weight for (a, b), weight in model.squares.items()
        }
        self.scale = self._objective_scale(cost * self.units) * (-1 if model.maximize else 1)
        self.cost = cost * self.units * self.scale
        self.origin, self.offset = np.zeros(len(cost)), 0.0

    def move_origin(self) -> None:
        """Adds an uneven amount to each variable of a QP, and keeps `offset` of the objective."""
        self.origin = origin = 1 + np.sqrt(np.arange(2, len(self.cost) + 2) / 3) % 1
        owners = np.repeat(np.arange(len(self.limits)), np.diff(self.starts))
        rise = np.bincount(owners, self.weights * origin[self.columns], len(self.limits))
        self.lows, self.highs = self.lows + origin, self.highs + origin
        self.floors, self.limits = self.floors + rise, self.limits + rise
        pull = self.hessian()[0] @ origin
        self.offset, self.cost = float((pull / 2 - self.cost) @ origin), self.cost - pull

    def _objective_scale(self, cost: Array) -> float:
        """A small objective is scaled up, and one that the units have made large, back down."""
        squares = [w * self.units[a] * self.units[b] for (a, b), w in self.squares.items()]
        sizes = abs(np.concatenate((cost, squares)))
        largest = sizes.max()
        if largest < 1:
            return 2.0 ** -math.frexp(largest)[1] if largest > 1e-300 else 1.0
        excess = min(largest / COMFORTABLE, self.units.max())
        if not squares:  # a QP's bound is certified apart, so it may lose sight of a small cost
            excess = min(excess, sizes[sizes > 0].min())
        return 2.0 ** -max(0, math.frexp(excess)[1] - 1)

    def _check_scale(self, largest_cost: float, reach: Array, grains: Array) -> None:
        model, size = self.model, abs(self.weights)

        def refuse(what: str, number: float, line: int) -> None:
            raise EngineError(
                f"{what} of {number:.3g} is past what the MILP solves exactly: "
                "rescale the spec's units, or tighten the bounds of its arguments",
                line,
            )

        switched = np.minimum(MAX_SWITCHED_COEFFICIENT * grains, MAX_COEFFICIENT)
        most = np.where(self.integers[self.columns], switched, MAX_COEFFICIENT)
        too_small = (size < MIN_COEFFICIENT) & (size * reach[self.columns] > 1e-9)
        for k in (~(size <= most) | too_small).nonzero()[0]:
            row = model.rows[np.searchsorted(self.starts, k, "right") - 1]
            refuse("a coefficient", size[k], row.line)
        for k in (~(abs(self.limits) <= MAX_BOUND)).nonzero()[0]:
            refuse("a constant", self.limits[k], model.rows[k].line)
        for k in (~(reach <= np.where(self.integers, MAX_COEFFICIENT, MAX_BOUND))).nonzero()[0]:
            refuse("a bound", reach[k], model.variables[k].line)
        if not largest_cost <= MAX_COEFFICIENT:
            refuse("a coefficient", largest_cost, model.line)

    def hessian(self) -> tuple[Array, float]:
        """With its least curvature. HiGHS accepts an indefinite one and answers wrongly."""
        model, count = self.model, len(self.cost)
        if count > MAX_QUADRATIC_VARIABLES:
            message = f"too large for the QP: over {MAX_QUADRATIC_VARIABLES:,} variables"
            raise EngineError(message, model.line)
        matrix = np.zeros((count, count))
        for (a, b), weight in self.squares.items():
            matrix[a, b] += weight * self.scale * self.units[a] * self.units[b]
        matrix += matrix.T
        diagonal = np.count_nonzero(matrix) == np.count_nonzero(matrix.diagonal())
        curvatures = matrix.diagonal() if diagonal else np.linalg.eigvalsh(matrix)
        if curvatures.min() < -1e-12 * abs(curvatures).max() * (not diagonal):
            shape = "concave to maximize" if model.maximize else "convex to minimize"
            raise SpecError(f"with these params, the objective is not {shape}", model.line)
        return matrix, float(curvatures.min() - 1e-12 * curvatures.max())
