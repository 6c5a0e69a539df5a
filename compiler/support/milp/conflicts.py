"""Cuts off a choice of binaries that only the round-off of a big-M lets through.

With amounts in the thousands, HiGHS takes `x > 5000` and `x <= 5000` to hold at once. The LP with
the binaries fixed does not, and its proof of that names the few that are to blame.
"""

from typing import NamedTuple

import numpy as np

from vhd.compiler.support.milp.matrices import Matrices
from vhd.compiler.support.milp.scaling import Array


class Cut(NamedTuple):
    """`sum(weights * columns) <= limit`."""

    limit: float
    columns: Array
    weights: Array


def cut_from(m: Matrices, ray: Array, point: Array) -> Cut | None:
    """None unless the rows, added up with the weights of `ray`, prove that `point` cannot do."""
    ray = np.where(np.isinf(m.floors), np.maximum(ray, 0), ray)
    summed = m.column_sums(ray)
    easiest = np.where(summed > 0, m.lows, m.highs)
    blamed = m.integers & (m.highs - m.lows == 1) & (summed != 0) & (point != easiest)
    least = np.where(blamed, point, easiest)
    noise = 1e-15 * (
        abs(m.weights * ray[m.rows]) @ abs(least[m.columns]) + abs(ray) @ abs(m.limits)
    )
    if summed @ least - ray @ m.limits <= noise:
        return None
    columns = blamed.nonzero()[0].astype(np.int32)
    signs = np.sign(summed[columns])
    return Cut(float(signs @ point[columns]) - 1, columns, signs)
