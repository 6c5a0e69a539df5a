"""Hands a model to HiGHS as matrices, which costs far less than going through Pyomo."""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from signal import SIGINT, default_int_handler, getsignal, signal
from threading import current_thread, local, main_thread
from typing import Any, NamedTuple

import highspy
import numpy as np

from vhd.compiler.errors import EngineError
from vhd.compiler.support.effort import OverBudget, TimedOut
from vhd.compiler.support.milp.matrices import (
    DROPPED_COEFFICIENT,
    MAX_QUADRATIC_VARIABLES,
    Matrices,
)
from vhd.compiler.support.milp.scaling import Array

TOLERANCE = 1e-9
OPTIONS = {
    "output_flag": False,
    "threads": 1,
    "mip_rel_gap": 0.0,
    "mip_abs_gap": 1e-7,
    "mip_feasibility_tolerance": TOLERANCE,
    "dual_feasibility_tolerance": TOLERANCE,
    "small_matrix_value": DROPPED_COEFFICIENT,
    "qp_regularization_value": 0.0,
    "qp_nullspace_limit": MAX_QUADRATIC_VARIABLES,
    # At the sizes that episodes have, these cost more than they save.
    "mip_allow_restart": False,
    "mip_heuristic_run_feasibility_jump": False,
    "mip_heuristic_run_rins": False,
    "mip_heuristic_run_rens": False,
    "mip_heuristic_run_root_reduced_cost": False,
}
ROUND_OF_CUTS = 20  # in nodes
_UNPROVED = "the MILP is far from a proof after a trial"
_STATUS = highspy.HighsModelStatus
_BY_ROWS, _MINIMIZE = int(highspy.MatrixFormat.kRowwise), int(highspy.ObjSense.kMinimize)
_TRIANGULAR = int(highspy.HessianFormat.kTriangular)


class Effort(NamedTuple):
    seconds: float
    work: float | None = None  # unlike time, this gives the same outcome on a loaded machine
    rescale: bool = True


def _configure(highs: highspy.Highs, options: Mapping[str, Any]) -> None:
    for name, value in options.items():
        if highs.setOptionValue(name, value) != highspy.HighsStatus.kOk:
            raise EngineError(f"HiGHS {highs.version()} refused the option {name} = {value}")


class _Shared(local):
    """Each thread keeps one instance of HiGHS, since making one costs half of a small solve."""

    def __init__(self) -> None:
        self.highs = highspy.Highs()
        _configure(self.highs, OPTIONS)


_shared = _Shared()


class Solver:
    """Runs of HiGHS that share a limit on work. Each model that is loaded starts afresh."""

    def __init__(self, effort: Effort, line: int) -> None:
        self.effort, self.line, self.highs = effort, line, _shared.highs
        self.work_left = math.inf if effort.work is None else effort.work
        self.interrupted = False

    def load(self, m: Matrices, integers: Array) -> None:
        # Presolve pays by removing what unrolling adds, and only where there is branching to do.
        presolve = integers.any() and any(variable.definition for variable in m.model.variables)
        options = {
            "presolve": "on" if presolve else "off",
            # Past this a QP gives an error, where a rough point could be refined.
            "primal_feasibility_tolerance": 1e-3 if m.model.products else TOLERANCE,
        }
        _configure(self.highs, options)
        status = self.highs.passModel(
            len(m.cost), len(m.limits), len(m.weights), _BY_ROWS, _MINIMIZE, 0.0, m.cost, m.lows,
            m.highs, m.floors, m.limits, m.starts, m.columns, m.weights, integers.astype(np.int32),
        )  # fmt: skip
        self._check(status, "the model")

    def load_hessian(self, hessian: Array) -> None:
        _configure(self.highs, {"qp_iteration_limit": 1000 + 50 * len(hessian)})  # it can cycle
        columns, rows = divmod(np.flatnonzero(hessian != 0), len(hessian))
        columns, rows = columns[rows >= columns], rows[rows >= columns]
        starts = columns.searchsorted(np.arange(len(hessian) + 1)).astype(np.int32)
        entries = starts, rows.astype(np.int32), hessian[columns, rows]
        status = self.highs.passHessian(len(hessian), len(rows), _TRIANGULAR, *entries)
        self._check(status, "the squares")

    def run(self, branching: bool = False) -> Array | None:
        """An optimal point, or None if there is none that meets the rows."""
        # Only the MIP solver has a clock of its own. The others count all of an instance's runs.
        spent = 0.0 if branching else self.highs.getRunTime()
        _configure(self.highs, {"time_limit": spent + max(0, self.effort.seconds)})
        # A thread's solvers share one scheduler, and fail if it has another number of threads.
        # So this neither takes the scheduler of the user's own models, nor leaves them its own.
        self.highs.resetGlobalScheduler(True)
        try:
            with self._watched() if branching else nullcontext():
                self.highs.run()
        finally:
            self.highs.resetGlobalScheduler(True)
        status = self.highs.getModelStatus()
        if status == _STATUS.kOptimal:
            return np.array(self.highs.getSolution().col_value)
        if status in (_STATUS.kInfeasible, _STATUS.kUnboundedOrInfeasible):  # all is bounded
            return None
        if status == _STATUS.kTimeLimit:
            message = f"the MILP proved no optimum within {self.effort.seconds:g} s"
            raise TimedOut(message, self.line)
        if status == _STATUS.kInterrupt:
            error = OverBudget(_UNPROVED, self.line)
            error.outlook = self.highs.getInfo().mip_gap
            raise error
        reason = self.highs.modelStatusToString(status)
        raise EngineError(f"the MILP proved no optimum: HiGHS reports `{reason}`", self.line)

    def _check(self, status: Any, what: str) -> None:
        if status == highspy.HighsStatus.kError:
            raise EngineError(f"HiGHS refused {what}", self.line)

    @contextmanager
    def _watched(self) -> Iterator[None]:
        """Counts work, and holds Ctrl-C back, since HiGHS would swallow it."""
        size = max(0.2, self.highs.getNumNz() / 10_000)
        if size * ROUND_OF_CUTS > self.work_left:  # HiGHS would first presolve, unwatched
            raise OverBudget(_UNPROVED, self.line)

        def on_progress(event: Any) -> None:
            """HiGHS reports about once a node, and once a round of cuts, which costs far more."""
            self.work_left -= size * (1 if event.data_out.mip_node_count else ROUND_OF_CUTS)
            event.interrupt(self.work_left < 0 or self.interrupted)  # HiGHS keeps the last answer

        holds = current_thread() is main_thread() and getsignal(SIGINT) is default_int_handler
        if holds:
            signal(SIGINT, lambda *_: setattr(self, "interrupted", True))
        self.highs.cbMipInterrupt.subscribe(on_progress)
        try:
            yield
        finally:
            self.highs.cbMipInterrupt.clear()
            if holds:
                signal(SIGINT, default_int_handler)
        if self.interrupted:
            raise KeyboardInterrupt
