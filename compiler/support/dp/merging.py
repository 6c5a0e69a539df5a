"""Finds the best row among those with equal values, in linear time."""

from collections.abc import Sequence

import numpy as np

from vhd.compiler.support.dp.columns import INT_LIMIT, Array, Column

_GOLDEN = 0x9E3779B97F4A7C15
_TOLERATED_CLASHES = 48


def keys_of(columns: Sequence[Column]) -> tuple[list[Array], int]:
    """As few int columns as tell the rows apart, and how many values they span together.

    A single key whose span is below `INT_LIMIT` counts from 0.
    """
    words: list[Array] = []
    word: Array | None = None
    span, offset, total = 1, 0, 1
    for column in sorted(columns, key=lambda column: column.values.size):
        if column.bounds is None:
            words.append((column.values + 0.0).view(np.int64))  # adding 0.0 removes -0.0
            total *= INT_LIMIT
            continue
        low, high = column.bounds
        width = high - low + 1
        total *= width
        if word is not None and span * width >= INT_LIMIT:
            words.append(word)
            word = None
        # Arithmetic may wrap on the way: keys stay distinct, and the offset wraps back.
        if word is None:
            word, span, offset = column.values.astype(np.int64, copy=False), width, low
        else:
            word, span, offset = word * width + column.values, span * width, offset * width + low
    if word is not None:
        words.append(word - ((offset + 2**63) % 2**64 - 2**63) if offset else word)
    return words, total


def best_rows(keys: Sequence[Array], span: int, scores: Array, salt: int = 0) -> Array:
    """For each distinct key, the index of a row with the highest score.

    A few beaten rows may be listed too, which is harmless, where removing them would cost more.
    """
    if not keys:
        return np.array([scores.argmax()])
    bits = max(11, (2 * scores.size).bit_length())
    exact = span <= 2 << bits
    slots, size = (keys[0], span) if exact else (_hashed(keys, bits, salt), 1 << bits)
    best = np.empty(size)
    best.fill(-np.inf)
    np.maximum.at(best, slots, scores)
    winners = (scores >= best.take(slots)).nonzero()[0]
    won = slots.take(winners)
    owners = best.view(np.int64)
    owners[won] = winners
    winners = winners.compress(owners.take(won) == winners)
    if exact:
        return winners
    leaders = owners.take(slots)
    differs = keys[0].take(leaders) != keys[0]
    for key in keys[1:]:
        differs |= key.take(leaders) != key
    clashes = differs.nonzero()[0]
    if clashes.size > _TOLERATED_CLASHES:
        again = best_rows([key.take(clashes) for key in keys], span, scores.take(clashes), salt + 1)
        clashes = clashes.take(again)
    return np.concatenate((winners, clashes)) if clashes.size else winners


def _hashed(keys: Sequence[Array], bits: int, salt: int) -> Array:
    multiplier = _GOLDEN * (2 * salt + 1) % 2**64
    mixed = keys[0].view(np.uint64) * multiplier
    for key in keys[1:]:
        mixed = ((mixed ^ (mixed >> 31)) * _GOLDEN + key.view(np.uint64)) * multiplier
    mixed >>= 64 - bits
    return mixed.view(np.int64)
