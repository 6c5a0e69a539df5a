"""Solves a model by way of its relaxations, each of which gives a bound."""

import math
from collections.abc import Iterator

import numpy as np

from vhd.compiler.support.milp.conflicts import Cut, cut_from
from vhd.compiler.support.milp.highs import Effort, Solver
from vhd.compiler.support.milp.matrices import Matrices, Outcome
from vhd.compiler.support.milp.quadratic import quadratic_outcome
from vhd.compiler.support.milp.scaling import Array
from vhd.compiler.support.milp.unrolling import Unrolling

MAX_CUTS = 200


def optimize(model: Unrolling, effort: Effort) -> Outcome | None:
    """The model's proved optimum, or None if it is infeasible."""
    return next(outcomes(model, effort, relax=False))


def outcomes(model: Unrolling, effort: Effort, relax: bool = True) -> Iterator[Outcome | None]:
    """Optima of ever tighter relaxations, and last of the model itself. None is infeasible.

    Each is a bound, so the first that a replayed plan attains is the optimum. That is often one
    in which a `min` may fall short, which is the model that an expert would have written.
    """
    lowered = model.lowered(may_loosen=relax)
    if not lowered.variables:
        yield Outcome(lowered.constant, 1e-6, {})
        return
    if lowered.products:
        yield quadratic_outcome(lowered, effort)
        return
    solver, m = Solver(effort, lowered.line), Matrices(lowered, effort.rescale)
    if relax and (lowered.loose or m.integers.any()):
        yield _outcome(solver, m, np.zeros_like(m.integers))
        switches = m.integers & (m.lows == 0) & (m.highs == 1)
        if switches.any() and (lowered.loose or (switches != m.integers).any()):
            yield _outcome(solver, m, switches)
    if lowered.loose:
        m = Matrices(model.lowered(), effort.rescale)
    yield _outcome(solver, m, m.integers)


def _outcome(solver: Solver, m: Matrices, integers: Array) -> Outcome | None:
    """The optimum, where only `integers` must be whole."""
    branching, cuts = bool(integers.any()), list[Cut]()
    while True:
        solver.load(m, integers)
        for limit, columns, weights in cuts:
            solver.highs.addRow(-math.inf, limit, len(columns), columns, weights)
        point = solver.run(branching)
        if point is None:
            return None
        value, slack = float(m.cost @ point), 1e-11 * float(abs(m.cost) @ abs(point))
        if not branching:
            return m.outcome(value, slack, point)
        value = min(value, solver.highs.getInfo().mip_dual_bound)
        slack += 2e-9 * float(abs(m.cost).max())
        point[integers] = np.rint(point[integers])
        if (exact := _polished(solver, m, point, integers)) is not None:
            return m.outcome(value, slack, exact)
        is_last = not m.model.loose and (integers == m.integers).all()
        if not is_last or len(cuts) >= MAX_CUTS or not (cut := _conflict(solver, m, point)):
            return m.outcome(value, slack, point)
        cuts.append(cut)


def _polished(solver: Solver, m: Matrices, point: Array, integers: Array) -> Array | None:
    """Solves again with the integers fixed, since a big-M multiplies their round-off."""
    if all(integers[k] for k, variable in enumerate(m.model.variables) if variable.index):
        return point
    fixed = integers.nonzero()[0].astype(np.int32)
    solver.highs.changeColsIntegrality(len(fixed), fixed, np.zeros(len(fixed), np.uint8))
    solver.highs.changeColsBounds(len(fixed), fixed, point[fixed], point[fixed])
    return solver.run()


def _conflict(solver: Solver, m: Matrices, point: Array) -> Cut | None:
    """Called when the rows cannot be met with the integers of `point`."""
    _, found, ray = solver.highs.getDualRay()
    return cut_from(m, -np.array(ray)[: len(m.limits)], point) if found else None
