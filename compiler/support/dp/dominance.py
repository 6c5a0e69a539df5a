"""Drops the states that another state equals or beats in score and in every resource."""

from collections.abc import Sequence

import numpy as np

from vhd.compiler.support.dp.columns import Column
from vhd.compiler.support.dp.frontier import Frontier, columns_in
from vhd.compiler.support.dp.merging import keys_of
from vhd.compiler.support.dp.tables import WORD_BITS, Table

BLOCK = 32
# The search is quadratic, so it goes on only while the rows that it drops pay for it.
FIRST_COMPARISONS = 200  # for each row
COMPARISONS_EARNED = 3000  # by each row dropped
_RANKS_HIGHER = ~np.tri(BLOCK, dtype=bool)


def undominated(rows: Frontier, better: Sequence[int]) -> Frontier:
    """`better` says for each value whether more is (1), less is (-1), or it must be equal (0)."""
    # Each resource gets a field in one word, under a guard bit that a shortfall borrows.
    word, guards, used = np.zeros(rows.scores.size, np.int64), 0, 0
    for value, sign in zip(rows.values, better):
        for cell in (value.separate() if type(value) is Table else [value]) if sign else ():
            if type(cell) is Column:
                low, high = cell.bounds or (0, 0)
                bits = (high - low).bit_length()
                if used + bits >= WORD_BITS:
                    return rows
                word += (cell.values - low if sign > 0 else high - cell.values) << used
                guards, used = guards | 1 << used + bits, used + bits + 1
    if not used:
        return rows
    keys = keys_of(columns_in([value for value, sign in zip(rows.values, better) if not sign]))[0]
    # In order of score, each block of survivors is held against all the rows that follow it.
    waiting, kept = (-rows.scores).argsort(kind="stable"), []
    allowance = FIRST_COMPARISONS * waiting.size
    while waiting.size and allowance > 0:
        count = min(BLOCK, waiting.size)
        words = word.take(waiting)
        beaten = ((words[:count, None] | guards) - words) & guards == guards
        for key in keys:
            ranked = key.take(waiting)
            beaten &= ranked[:count, None] == ranked
        beaten[:, :count] &= _RANKS_HIGHER[:count, :count]
        stands = ~beaten.any(axis=0)
        kept.append(waiting[:count].compress(stands[:count]))
        allowance -= beaten.size
        allowance += COMPARISONS_EARNED * (stands.size - np.count_nonzero(stands))
        waiting = waiting[count:].compress(stands[count:])
    return rows.taken(np.concatenate([*kept, waiting]))
