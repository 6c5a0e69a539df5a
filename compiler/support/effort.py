"""How an engine says that it gave up, so that `auto` can choose what to try next."""

from collections.abc import Sequence
from itertools import pairwise

from vhd.compiler.errors import EngineError


class OverBudget(EngineError):
    """More work might do. `outlook` is the DP's projected rows, or the MILP's open gap."""

    outlook = float("inf")


class TimedOut(EngineError):
    timed_out = True


def projected_rows(sizes: Sequence[int], visits_left: int) -> float:
    """The rows of the latest visit to an action and of those to come, from the visits so far.

    Sizes are taken to stay as they are, unless their growth has been slowing steadily, as that of
    subsets does. Then it is taken to go on slowing at that pace, which errs on the low side.
    """
    size = total = float(sizes[-1])
    growth = pace = 1.0
    if len(sizes) >= 4 and size > 100_000:
        a, b, c = (later / earlier for earlier, later in pairwise(sizes[-4:]))
        if 0.5 < b / a < 0.95 and 0.5 < c / b < 0.95:
            growth, pace = c, c / b
    while visits_left > 0 and growth * pace > 1:
        growth *= pace
        size *= growth
        total, visits_left = total + size, visits_left - 1
    return total + size * max(0, visits_left) / (1 if pace == 1 else 4)
