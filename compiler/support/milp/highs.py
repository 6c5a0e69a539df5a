"""Hands a lowered model to HiGHS as matrices, which costs far less than going through Pyomo."""

import math
from itertools import chain
from typing import Any, NamedTuple

from vhd.compiler.errors import EngineError, SpecError
from vhd.compiler.support.milp.builder import Lowered
from vhd.compiler.support.milp.linear import Variable

# Past these, HiGHS's tolerances no longer tell a right answer from a wrong one.
MAX_SWITCHED_COEFFICIENT = 1e8  # on an integer variable
MAX_NUMBER = 1e13
MIN_COEFFICIENT = 1e-11

OPTIONS = {
    "output_flag": False,
    "threads": 1,
    "mip_rel_gap": 0.0,
    "mip_abs_gap": 1e-7,
    "mip_feasibility_tolerance": 1e-9,
    "primal_feasibility_tolerance": 1e-9,
    "dual_feasibility_tolerance": 1e-9,
    "small_matrix_value": 1e-12,
    "mip_heuristic_run_feasibility_jump": False,
    "qp_regularization_value": 0.0,
}


class Effort(NamedTuple):
    seconds: float
    nodes: int | None = None  # unlike time, this gives the same outcome on a loaded machine


class Outcome(NamedTuple):
    bound: float  # no plan is better
    slack: float  # how far a plan that attains the bound may be from it, through round-off
    solution: dict[Variable, float]


def optimize(model: Lowered, effort: Effort) -> Outcome | None:
    """A proved optimum, or None if the model is infeasible."""
    if not model.variables:
        return Outcome(model.constant, 1e-6, {})
    return _Session(model, effort).outcome()


class _Session:
    def __init__(self, model: Lowered, effort: Effort) -> None:
        import highspy
        import numpy as np

        self.np, self.highspy, self.model, self.effort = np, highspy, model, effort
        self.highs = highspy.Highs()
        options = {**OPTIONS, "time_limit": float(effort.seconds)}
        if effort.nodes is not None:
            options["mip_max_nodes"] = effort.nodes
        for name, value in options.items():
            self.checked(self.highs.setOptionValue(name, value), f"the option {name}")
        self.column = {variable: k for k, variable in enumerate(model.variables)}
        self.integers = np.array([variable.integer for variable in model.variables])
        self.load()

    def checked(self, status: Any, what: str) -> None:
        if status == self.highspy.HighsStatus.kError:
            raise EngineError(f"HiGHS refused {what}", self.model.line)

    def load(self) -> None:
        np, model, rows = self.np, self.model, self.model.rows
        try:
            bounds = np.array([variable.declared for variable in model.variables], float)
            weights = np.fromiter(chain.from_iterable(row.terms.values() for row in rows), float)
            limits = np.array([row.limit for row in rows], float)
            cost = np.array([model.objective.get(v, 0) for v in model.variables], float)
        except OverflowError:
            raise EngineError("an int is too large for the MILP", model.line) from None
        columns = np.array([self.column[v] for row in rows for v in row.terms], np.int32)
        starts = np.cumsum([0, *(len(row.terms) for row in rows)], dtype=np.int32)
        self.check_scale(bounds, weights, limits, cost, columns, starts)
        # HiGHS minimizes, and its tolerances are absolute, so a small objective is scaled up.
        largest = max([abs(cost).max(), *map(abs, model.squares.values())])
        self.scale = (-1 if model.maximize else 1) * (
            2.0 ** -math.frexp(largest)[1] if 0 < largest < 1 else 1
        )
        self.cost = cost * self.scale
        floors = np.where([row.equality for row in rows], limits, -np.inf)
        status = self.highs.passModel(
            len(cost), len(rows), len(weights), 2, 1, 0.0, self.cost, bounds[:, 0].copy(),
            bounds[:, 1].copy(), floors, limits, starts, columns, weights,
            self.integers.astype(np.int32),
        )  # fmt: skip
        self.checked(status, "the model")

    def check_scale(self, *arrays: Any) -> None:
        np, model = self.np, self.model
        bounds, weights, limits, cost, columns, starts = arrays
        reach, size = abs(bounds).max(axis=1), abs(weights)
        advice = "rescale the spec's units, or tighten the bounds of its arguments"

        def refuse(what: str, number: float, line: int) -> None:
            raise EngineError(
                f"{what} of {number:.3g} is past what the MILP solves exactly: {advice}", line
            )

        too_large = ~(
            size <= np.where(self.integers[columns], MAX_SWITCHED_COEFFICIENT, MAX_NUMBER)
        )
        too_small = (size < MIN_COEFFICIENT) & (size * reach[columns] > 1e-9)
        for k in (too_large | too_small).nonzero()[0]:
            refuse(
                "a coefficient", size[k], model.rows[np.searchsorted(starts, k, "right") - 1].line
            )
        for k in (~(abs(limits) <= MAX_NUMBER * 1e5)).nonzero()[0]:
            refuse("a constant", limits[k], model.rows[k].line)
        for k in (~(reach <= np.where(self.integers, MAX_NUMBER, MAX_NUMBER * 1e5))).nonzero()[0]:
            refuse("a bound", reach[k], model.variables[k].line)
        if not abs(cost).max() <= MAX_NUMBER:
            refuse("a coefficient", abs(cost).max(), model.line)

    def run(self) -> Any:
        """The solution, or None if there is none."""
        self.highs.run()
        status, statuses = self.highs.getModelStatus(), self.highspy.HighsModelStatus
        if status == statuses.kOptimal:
            return self.np.array(self.highs.getSolution().col_value)
        if status in (statuses.kInfeasible, statuses.kUnboundedOrInfeasible):
            return None
        reason = {
            statuses.kTimeLimit: f"within {self.effort.seconds:g} s",
            statuses.kSolutionLimit: f"within {self.effort.nodes} nodes",
        }.get(status, f"(HiGHS reports: {self.highs.modelStatusToString(status)})")
        error = EngineError(f"the MILP proved no optimum {reason}", self.model.line)
        error.timed_out = status == statuses.kTimeLimit
        raise error

    def outcome(self) -> Outcome | None:
        hessian = self.hessian() if self.model.squares else None
        point = self.run()
        if point is None:
            return None
        value = float(self.cost @ point)
        slack = 1e-11 * float(abs(self.cost) @ abs(point))
        if hessian is not None:
            value += float(point @ hessian @ point) / 2
            value, slack = self.certified(point, hessian, value), 1e-8 * abs(value)
        elif self.integers.any():
            value = min(value, self.highs.getInfo().mip_dual_bound)
            slack += 2e-9 * float(abs(self.cost).max())
            point = self.polished(point)
        bound = value / self.scale + self.model.constant
        slack = 1e-6 + slack / abs(self.scale) + 1e-12 * abs(bound)
        return Outcome(bound, slack, dict(zip(self.model.variables, point.tolist())))

    def polished(self, point: Any) -> Any:
        """Solves again with the integers fixed, since a big-M multiplies their round-off."""
        np, fixed = self.np, self.integers.nonzero()[0].astype(self.np.int32)
        point[fixed] = np.rint(point[fixed])
        if all(variable.finite for variable in self.model.variables):
            return point
        self.highs.changeColsIntegrality(len(fixed), fixed, np.zeros(len(fixed), np.uint8))
        self.highs.changeColsBounds(len(fixed), fixed, point[fixed], point[fixed])
        exact = self.run()
        return point if exact is None else exact

    def hessian(self) -> Any:
        np, count = self.np, len(self.cost)
        if count > 5000:
            raise EngineError("too large for the QP: over 5,000 variables", self.model.line)
        matrix = np.zeros((count, count))
        for (a, b), weight in self.model.squares.items():
            matrix[self.column[a], self.column[b]] += weight * self.scale
        matrix += matrix.T
        diagonal = np.count_nonzero(matrix) == np.count_nonzero(matrix.diagonal())
        curvatures = matrix.diagonal() if diagonal else np.linalg.eigvalsh(matrix)
        if curvatures.min() < -1e-12 * abs(curvatures).max() * (not diagonal):
            shape = "concave to maximize" if self.model.maximize else "convex to minimize"
            raise SpecError(f"with these params, the objective is not {shape}", self.model.line)
        columns, rows = np.triu(matrix).nonzero()
        starts = np.searchsorted(columns, np.arange(count + 1)).astype(np.int32)
        status = self.highs.passHessian(
            count, len(rows), 1, starts, rows.astype(np.int32), matrix[columns, rows]
        )
        self.checked(status, "the squares")
        return matrix

    def certified(self, point: Any, hessian: Any, value: float) -> float:
        """A bound that does not rest on the QP solver: a convex function is above its tangent."""
        np, slope = self.np, self.cost + hessian @ point
        self.highs.passHessian(self.highspy.HighsHessian())
        self.highs.changeColsCost(len(slope), np.arange(len(slope), dtype=np.int32), slope)
        corner = self.run()
        return -math.inf if corner is None else value + float(slope @ (corner - point))
