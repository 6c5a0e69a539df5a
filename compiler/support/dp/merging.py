"""Finds the best row among those with equal words, in linear time."""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from vhd.compiler.support.dp.integers import Array, extent

TOLERATED_CLASHES = 200
_CACHED_SLOTS = 1 << 16  # past these, a sparse table costs more than its clashes
_MULTIPLIERS = [np.array(0x9E3779B97F4A7C15 * (2 * k + 1) % 2**64, np.uint64) for k in range(64)]


def best_rows(words: Sequence[Array], scores: Array, expected: int, salt: int = 0) -> Array:
    """For each distinct row of `words`, the index of the last one with the highest score.

    About `expected` rows are distinct. A few beaten rows may be listed too, which is harmless,
    where removing them would cost more.
    """
    roomy = min(4 * scores.size, 16 * expected + scores.size // 2)
    bits = max(11, min(roomy, 2 * scores.size + _CACHED_SLOTS).bit_length())
    low, high = extent(words[0])
    if low == high and len(words) == 1:
        return np.array([scores.size - 1 - scores[::-1].argmax()])
    dense = len(words) == 1 and high - low < 1 << bits
    slots = words[0] - low if dense else _hashed(words, bits, _MULTIPLIERS[salt % 64])
    best = np.empty(high - low + 1 if dense else 1 << bits)
    best.fill(-np.inf)
    np.maximum.at(best, slots, scores)
    winners = (scores >= best[slots]).nonzero()[0]
    won, table = slots[winners], best.view(np.int64)
    table[won] = winners
    leaders: Array = winners[table[won] == winners]
    if dense:
        return leaders
    won, differs = slots[leaders], []
    for word in words:
        table[won] = word[leaders]
        differs.append(table[slots] != word)
    clashes = reduce(np.logical_or, differs).nonzero()[0]
    if clashes.size > min(TOLERATED_CLASHES, leaders.size // 5):
        clashing = [word[clashes] for word in words]
        clashes = clashes[best_rows(clashing, scores[clashes], clashes.size, salt + 1)]
    return np.concatenate((leaders, clashes)) if clashes.size else leaders


def _hashed(words: Sequence[Array], bits: int, multiplier: Array) -> Array:
    mixed = words[0].view(np.uint64) * multiplier
    for word in words[1:]:
        mixed = ((mixed ^ (mixed >> 31)) * multiplier + word.view(np.uint64)) * multiplier
    mixed >>= 64 - bits
    return mixed.view(np.int64)
