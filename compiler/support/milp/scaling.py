"""Chooses units for a model's rows and real variables, since HiGHS's tolerances are absolute.

A tolerance of 1e-9 is below the round-off of a sum of millions, and HiGHS then stalls or errs. But
a wide bound says nothing of the amounts that matter, so a unit never dwarfs the numbers near it.
"""

from typing import Any, NamedTuple

import numpy as np

Array = np.ndarray[Any, Any]

LARGE = 2.0**15  # a model with no larger term keeps its own units
COMFORTABLE = 2.0**10  # the size that terms are brought down to, and the most grains in a unit
MAX_UNIT = 2.0**24
_NEGLIGIBLE = 1e-3  # margins and float noise


class Units(NamedTuple):
    rows: Array
    columns: Array
    grains: Array  # the least amount that matters in each row, or 1 if that is more


def units_of(
    rows: Array, columns: Array, weights: Array, limits: Array, reach: Array, integers: Array
) -> Units:
    """The first three list the entries of the matrix. Units are powers of 2, so they are exact."""
    size, switched = abs(weights), integers[columns]
    largest = np.zeros(len(limits))
    np.maximum.at(largest, rows, size * reach[columns])
    grains, column_grains = _mattering(limits), np.where(integers, 1, np.maximum(1, reach))
    # A big-M row's own constant is what is left of its limit once its switch is on.
    np.minimum.at(grains, rows[switched], _mattering(limits[rows] - weights)[switched])
    for _ in range(3):
        np.minimum.at(grains, rows, np.maximum(1, size * column_grains[columns]))
        np.minimum.at(column_grains, columns, np.maximum(1, grains[rows] / size))
    column_units = np.where(integers, 1, _unit(reach, column_grains))
    return Units(_unit(largest, grains), column_units, grains)


def _unit(size: Array, grain: Array) -> Any:
    wanted = np.clip(np.minimum(size / COMFORTABLE, grain * COMFORTABLE), 1, MAX_UNIT)
    return np.exp2(np.floor(np.log2(wanted)))


def _mattering(amounts: Array) -> Array:
    return np.where(abs(amounts) > _NEGLIGIBLE, np.maximum(1, abs(amounts)), np.inf)
