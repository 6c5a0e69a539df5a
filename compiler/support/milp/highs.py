"""Hands a lowered model to HiGHS as matrices, which costs far less than going through Pyomo."""

import math
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from signal import SIGINT, default_int_handler, getsignal, signal
from threading import current_thread, main_thread
from typing import Any, NamedTuple

import highspy
import numpy as np

from vhd.compiler.errors import EngineError
from vhd.compiler.support.effort import OverBudget, TimedOut
from vhd.compiler.support.milp.builder import Lowered
from vhd.compiler.support.milp.conflicts import Cut, cut_from
from vhd.compiler.support.milp.linear import Variable
from vhd.compiler.support.milp.matrices import Matrices
from vhd.compiler.support.milp.scaling import Array

OPTIONS = {
    "output_flag": False,
    "threads": 1,
    "mip_rel_gap": 0.0,
    "mip_abs_gap": 1e-7,
    "mip_feasibility_tolerance": 1e-9,
    "primal_feasibility_tolerance": 1e-9,
    "dual_feasibility_tolerance": 1e-9,
    "small_matrix_value": 1e-12,
    "qp_regularization_value": 0.0,
    # At the sizes that episodes have, these cost more than they save.
    "mip_allow_restart": False,
    "mip_heuristic_run_feasibility_jump": False,
    "mip_heuristic_run_rins": False,
    "mip_heuristic_run_rens": False,
    "mip_heuristic_run_root_reduced_cost": False,
}
PROXIMAL_STEPS = 40
MAX_CUTS = 200
_STATUS = highspy.HighsModelStatus


class Effort(NamedTuple):
    seconds: float
    work: float | None = None  # unlike time, this gives the same outcome on a loaded machine
    rescale: bool = True


class Outcome(NamedTuple):
    bound: float  # no plan is better
    slack: float  # how far a plan that attains the bound may be from it, through round-off
    solution: dict[Variable, float]
    rescaled: bool = False


def optimize(model: Lowered, effort: Effort) -> Outcome | None:
    """The model's proved optimum, or None if it is infeasible."""
    return next(outcomes(model, effort, relax=False))


def outcomes(model: Lowered, effort: Effort, relax: bool = True) -> Iterator[Outcome | None]:
    """Optima of ever tighter relaxations, and last of the model itself. None is infeasible.

    Each is a bound, so the first that a replayed plan attains is the optimum. That is often one
    in which a `min` may fall short, which is the model that an expert would have written.
    """
    if not model.variables:
        yield Outcome(model.constant, 1e-6, {})
        return
    if model.squares:
        yield _quadratic(model, effort)
        return
    session = _Session(Matrices(model, effort.rescale), effort)
    integers = session.matrices.integers
    if relax and integers.any():
        yield session.outcome(np.zeros_like(integers))
        switches = np.array([v.declared == (0, 1) and v.name != "pick" for v in model.variables])
        if (switches & integers).any() and (integers & ~switches).any():
            yield session.outcome(switches & integers)
    yield session.outcome(integers)


def _quadratic(model: Lowered, effort: Effort) -> Outcome | None:
    """Tries each way to pose a QP.

    Units that fit the bounds do not fit an optimum far inside them, and HiGHS fails where it
    starts from a value that is near 0 without being 0.
    """
    for rescale, moved in ((True, False), (True, True), (False, False)):
        matrices = Matrices(model, effort.rescale and rescale)
        if moved:
            matrices.move_origin()
        try:
            return _Session(matrices, effort).quadratic_outcome()
        except EngineError as error:
            if error.timed_out:
                raise
            failure = error
    raise failure


class _Session:
    def __init__(self, matrices: Matrices, effort: Effort) -> None:
        self.matrices, self.model, self.effort = matrices, matrices.model, effort
        self.highs = highspy.Highs()
        self.configure(OPTIONS | {"time_limit": float(effort.seconds)})
        self.work_left = math.inf if effort.work is None else effort.work
        self.interrupted = False
        self.cuts: list[Cut] = []

    def configure(self, options: dict[str, Any]) -> None:
        for name, value in options.items():
            self.checked(self.highs.setOptionValue(name, value), f"the option {name}")

    def checked(self, status: Any, what: str) -> None:
        if status == highspy.HighsStatus.kError:
            raise EngineError(f"HiGHS refused {what}", self.model.line)

    def on_progress(self, event: Any) -> None:
        """HiGHS reports about once a node, and once a round of cuts, which costs far more."""
        effort = 1 if event.data_out.mip_node_count else 20
        self.work_left -= effort * max(0.2, len(self.matrices.weights) / 10_000)
        if self.work_left < 0 or self.interrupted:
            event.interrupt()

    @contextmanager
    def watched(self) -> Iterator[None]:
        """Counts work, and holds Ctrl-C back, since HiGHS would swallow it."""
        holds = current_thread() is main_thread() and getsignal(SIGINT) is default_int_handler
        if holds:
            signal(SIGINT, lambda *_: setattr(self, "interrupted", True))
        self.highs.cbMipInterrupt.subscribe(self.on_progress)
        try:
            yield
        finally:
            self.highs.cbMipInterrupt.clear()
            if holds:
                signal(SIGINT, default_int_handler)
        if self.interrupted:
            raise KeyboardInterrupt

    def run(self, branching: bool = False) -> Array | None:
        with self.watched() if branching else nullcontext():
            self.highs.run()
        status, line = self.highs.getModelStatus(), self.model.line
        if status == _STATUS.kOptimal:
            return np.array(self.highs.getSolution().col_value)
        if status in (_STATUS.kInfeasible, _STATUS.kUnboundedOrInfeasible):
            return None
        if status == _STATUS.kTimeLimit:
            raise TimedOut(f"the MILP proved no optimum within {self.effort.seconds:g} s", line)
        if status == _STATUS.kInterrupt:
            error = OverBudget("the MILP is far from a proof after a trial", line)
            error.outlook = self.highs.getInfo().mip_gap
            raise error
        reason = self.highs.modelStatusToString(status)
        raise EngineError(f"the MILP proved no optimum: HiGHS reports `{reason}`", line)

    def load(self, integers: Array) -> None:
        m = self.matrices
        # Presolve pays by removing what unrolling adds, and only where there is branching to do.
        defined = sum(variable.definition is not None for variable in self.model.variables)
        self.configure({"presolve": "on" if defined and integers.any() else "off"})
        status = self.highs.passModel(
            len(m.cost), len(m.limits), len(m.weights), 2, 1, 0.0, m.cost, m.lows, m.highs,
            m.floors, m.limits, m.starts, m.columns, m.weights, integers.astype(np.int32),
        )  # fmt: skip
        self.checked(status, "the model")
        for limit, columns, weights in self.cuts:
            self.highs.addRow(-math.inf, limit, len(columns), columns, weights)

    def outcome(self, integers: Array) -> Outcome | None:
        m = self.matrices
        while True:
            self.load(integers)
            point = self.run(branching=bool(integers.any()))
            if point is None:
                return None
            value = float(m.cost @ point)
            slack = 1e-11 * float(abs(m.cost) @ abs(point))
            if not integers.any():
                return self.unscaled(value, slack, point)
            value = min(value, self.highs.getInfo().mip_dual_bound)
            slack += 2e-9 * float(abs(m.cost).max())
            exact = self.polished(point, integers)
            if exact is not None or not self.cuts_off(point, integers):
                return self.unscaled(value, slack, point if exact is None else exact)

    def cuts_off(self, point: Array, integers: Array) -> bool:
        """Called when the rows cannot be met with the integers of `point`."""
        if len(self.cuts) >= MAX_CUTS or (integers != self.matrices.integers).any():
            return False
        _, found, ray = self.highs.getDualRay()
        cut = found and cut_from(self.matrices, -np.array(ray)[: len(self.matrices.limits)], point)
        self.cuts += [cut] if cut else []
        return bool(cut)

    def unscaled(self, value: float, slack: float, point: Array) -> Outcome:
        bound = value / self.matrices.scale + self.model.constant
        slack = 1e-6 + slack / abs(self.matrices.scale) + 1e-12 * abs(bound)
        solution = dict(
            zip(
                self.model.variables,
                ((point - self.matrices.origin) * self.matrices.units).tolist(),
            )
        )
        return Outcome(bound, slack, solution, self.matrices.rescaled)

    def polished(self, point: Array, integers: Array) -> Array | None:
        """Solves again with the integers fixed, since a big-M multiplies their round-off."""
        fixed = integers.nonzero()[0].astype(np.int32)
        point[fixed] = np.rint(point[fixed])
        if all(integers[k] for k, variable in enumerate(self.model.variables) if variable.index):
            return point
        self.highs.changeColsIntegrality(len(fixed), fixed, np.zeros(len(fixed), np.uint8))
        self.highs.changeColsBounds(len(fixed), fixed, point[fixed], point[fixed])
        return self.run()

    def quadratic_outcome(self) -> Outcome | None:
        """The bound does not rest on the QP solver: a convex function lies above its tangent.

        HiGHS can fail where the objective is flat in some direction. Then a square that pulls
        toward the last point removes the flatness, and its bias dies out as the point settles.
        """
        self.load(self.matrices.integers)
        cost, (hessian, curvature) = self.matrices.cost, self.matrices.hessian()
        self.configure({"qp_iteration_limit": 1000 + 50 * len(cost)})  # it can cycle
        point, pull = np.zeros_like(cost), 0.0
        for _ in range(PROXIMAL_STEPS):
            try:
                found = self.minimum(cost - pull * point, hessian + pull * np.eye(len(cost)))
            except EngineError as error:
                if error.timed_out or pull > abs(hessian).max():
                    raise
                pull = pull * 100 or 1e-7 * abs(hessian).max()
                continue
            if found is None:
                return None
            point, slope = found, cost + hessian @ found
            value = float((cost + slope) @ point) / 2 + self.matrices.offset
            shortfall = self.shortfall(point, slope, curvature)
            slack = 1e-8 * abs(value)
            if shortfall <= slack + 5e-7 * abs(self.matrices.scale):
                break
            pull = pull / 4 or 1e-7 * abs(hessian).max()
        else:
            raise EngineError("the QP proved no optimum: it does not converge", self.model.line)
        return self.unscaled(value - shortfall, slack, point)

    def shortfall(self, point: Array, slope: Array, curvature: float) -> float:
        """How far below `point` the objective can go.

        Over wide bounds the noise in `slope` adds up. But where the objective curves in every
        direction, the tangent is followed for one unit only: beyond, the curve outgrows it.
        """
        m, curves = self.matrices, curvature > 1e-6
        every = np.arange(len(point), dtype=np.int32)
        if curves:
            near = np.maximum(m.lows, point - 1), np.minimum(m.highs, point + 1)
            self.highs.changeColsBounds(len(every), every, *near)
        corner = self.minimum(slope, None)
        self.highs.changeColsBounds(len(every), every, m.lows, m.highs)
        fall = math.inf if corner is None else float(slope @ (point - corner))
        return max(fall, max(0, fall) ** 2 / (2 * curvature)) if curves else fall

    def minimum(self, cost: Array, hessian: Array | None) -> Array | None:
        self.highs.changeColsCost(len(cost), np.arange(len(cost), dtype=np.int32), cost)
        if hessian is None:
            status = self.highs.passHessian(highspy.HighsHessian())
        else:
            columns, rows = np.triu(hessian).nonzero()
            starts = np.searchsorted(columns, np.arange(len(cost) + 1)).astype(np.int32)
            entries = starts, rows.astype(np.int32), hessian[columns, rows]
            status = self.highs.passHessian(len(cost), len(rows), 1, *entries)
        self.checked(status, "the squares")
        return self.run()
