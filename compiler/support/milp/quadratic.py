"""Solves a convex QP. HiGHS finds a point, and the bound is worked out from it here."""

from copy import copy
from typing import Any

import numpy as np

from vhd.compiler.errors import EngineError, SpecError
from vhd.compiler.support.milp.builder import Lowered
from vhd.compiler.support.milp.highs import TOLERANCE, Effort, Solver
from vhd.compiler.support.milp.matrices import Matrices, Outcome
from vhd.compiler.support.milp.scaling import Array

PROXIMAL_STEPS = 40


def quadratic_outcome(model: Lowered, effort: Effort) -> Outcome | None:
    """Tries each way to pose it.

    Units that fit the bounds do not fit an optimum far inside them, and HiGHS takes a starting
    value that is under 1e-4 for 0, which moving the origin avoids.
    """
    for rescale, moved in ((True, False), (True, True), (False, False)):
        m = Matrices(model, effort.rescale and rescale)
        origin = moved * (1 + np.sqrt(np.arange(2, len(m.cost) + 2) / 3) % 1)
        try:
            return _settled(Solver(effort, model.line), m, origin)
        except EngineError as error:
            if error.timed_out:
                raise
            failure = error
    raise failure


def _settled(solver: Solver, m: Matrices, origin: Array) -> Outcome | None:
    """HiGHS can fail where the objective is flat in some direction.

    Then a square that pulls toward the last point removes the flatness, and its bias dies out as
    the point settles.
    """
    curvatures, steepest = checked_curvatures(m), m.hessian.diagonal().max()
    point, pull = np.zeros_like(m.cost), 0.0
    for _ in range(PROXIMAL_STEPS):
        try:
            found = _minimum(solver, m, origin, pull, point)
        except EngineError as error:
            if error.timed_out or pull >= steepest:
                raise
            pull = pull * 100 or 1e-7 * steepest
            continue
        if found is None:
            return None
        point, prices = found, -np.array(solver.highs.getSolution().row_dual)
        # HiGHS stops some 1e-7 short, which wide bounds and large units magnify.
        outcome = _certified(m, point, prices, curvatures)
        if not outcome or m.rescaled:
            outcome = _certified(m, *_refined(m, point, prices), curvatures) or outcome
        if outcome:
            return outcome
        pull = pull / 4 or 1e-7 * steepest
    raise EngineError("the QP proved no optimum: it does not converge", m.model.line)


def _minimum(solver: Solver, m: Matrices, origin: Array, pull: float, to: Array) -> Array | None:
    """HiGHS sees each variable with `origin` added."""
    posed, rise = copy(m), m.row_sums(origin)
    hessian = m.hessian + pull * np.eye(len(origin)) if pull else m.hessian
    posed.lows, posed.highs = m.lows + origin, m.highs + origin
    posed.floors, posed.limits = m.floors + rise, m.limits + rise
    posed.cost = m.cost - pull * to - _times(hessian, origin)
    solver.load(posed, m.integers)
    solver.load_hessian(hessian)
    found = solver.run()
    return None if found is None else found - origin


def _times(matrix: Array, vector: Array) -> Any:
    """`@` would wake BLAS's threads, which then spin for longer than HiGHS runs."""
    return np.einsum("ij,j", matrix, vector)


def checked_curvatures(m: Matrices) -> Array:
    """A diagonal that the Hessian is at least. HiGHS answers wrongly if it is indefinite."""
    curvatures, counts = m.hessian.diagonal().copy(), np.count_nonzero(m.hessian, axis=0)
    coupled = (counts > (curvatures != 0)).nonzero()[0]
    is_convex = curvatures.min() >= 0
    if len(coupled):
        eigenvalues = np.linalg.eigvalsh(m.hessian[coupled[:, None], coupled])
        noise = 1e-12 * abs(eigenvalues).max()
        curvatures[coupled] = max(0, eigenvalues[0] - noise)
        is_convex = curvatures.min() >= 0 and eigenvalues[0] >= -noise
    if not is_convex:
        shape = "concave to maximize" if m.model.maximize else "convex to minimize"
        raise SpecError(f"with these params, the objective is not {shape}", m.model.line)
    return curvatures


def _refined(m: Matrices, point: Array, prices: Array) -> tuple[Array, Array]:
    """One step of Newton's method, with the bounds and rows that are tight held so."""
    point = np.clip(point, m.lows, m.highs)
    room = m.limits - m.row_sums(point)
    free = (np.minimum(point - m.lows, m.highs - point) > 1e-9).nonzero()[0]
    tight = ((prices != 0) | (room < 1e-9) | (m.floors == m.limits)).nonzero()[0]
    rows = np.zeros((len(room), len(point)))
    rows[m.rows, m.columns] = m.weights
    rows, curve = rows[tight[:, None], free], m.hessian[free[:, None], free]
    unit = curve.max(initial=0) or 1.0  # so that neither block is taken for noise
    system = np.block([[curve / unit, rows.T], [rows, np.zeros((len(tight), len(tight)))]])
    reduced = m.cost + _times(m.hessian, point) + m.column_sums(prices)
    step = np.linalg.lstsq(system, np.concatenate((-reduced[free] / unit, room[tight])))[0]
    point[free] += step[: len(free)]
    prices = prices + np.bincount(tight, step[len(free) :] * unit, len(prices))
    return point, prices


def _certified(m: Matrices, point: Array, prices: Array, curvatures: Array) -> Outcome | None:
    """Works out a bound, which holds whatever the rows' `prices`. None unless `point` meets it.

    With the rows priced in and not enforced, each variable is free to move within its bounds, and
    the objective stays above its tangent by the curvatures.
    """
    value = float(m.cost @ point) + m.products_at(point)
    prices = np.where(np.isinf(m.floors), np.maximum(prices, 0), prices)
    reduced = m.cost + _times(m.hessian, point) + m.column_sums(prices)
    # As in an LP's proof, noise does not count: over a wide bound it would add up.
    noise = 4e-15 * _times(abs(m.hessian), abs(point))
    reduced[abs(reduced) <= TOLERANCE + noise] = 0
    steps = np.clip(-reduced / np.maximum(curvatures, 1e-100), m.lows - point, m.highs - point)
    room = m.limits - m.row_sums(point)
    # The constant counts: `(x - 1e6) ** 2` is small where its other terms are vast.
    slack = 1e-8 * min(abs(value), abs(value + m.model.constant * m.scale)) + 1e-13 * abs(value)
    fall = prices @ room - (reduced + curvatures * steps / 2) @ steps
    breach = np.where(np.isinf(m.floors), -room, abs(room)).max(initial=0)
    is_near = abs(fall) <= slack + 5e-7 * abs(m.scale) and breach <= 1e-8 + 1e-14 * abs(point).max()
    return m.outcome(value - float(fall), slack, point) if is_near else None
