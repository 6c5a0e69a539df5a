"""The machine that `model.py` runs on, and the solver behind it.

The machine is a stack of classes, each built on the one before: `builder`, `machine`, `logic`,
`selection`, `arithmetic`, `reductions` and `unrolling`. `proof` runs it, has `relaxations` or
`quadratic` solve its `matrices` with `highs`, and holds each plan to its bound on replay.
"""

from vhd.compiler.support.milp.logic import Closure
from vhd.compiler.support.milp.proof import solve
from vhd.compiler.support.milp.unrolling import Unrolling

__all__ = ["Closure", "Unrolling", "solve"]
