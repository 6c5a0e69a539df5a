"""The machine that `model.py` runs on, and the solver behind it."""

from vhd.compiler.support.milp.logic import Closure
from vhd.compiler.support.milp.proof import solve
from vhd.compiler.support.milp.unrolling import Unrolling

__all__ = ["Closure", "Unrolling", "solve"]
