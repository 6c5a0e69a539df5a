"""Finds the best row among those with equal values, in linear time."""

from collections.abc import Sequence

import numpy as np

from vhd.compiler.support.dp.columns import INT_LIMIT, Array, Column

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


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


def best_rows(keys: Sequence[Array], span: int, scores: Array) -> Array:
    """The index of one row with the highest score for each distinct key."""
    if not keys:
        return np.array([scores.argmax()])
    if span <= 4 * scores.size + 1024:
        groups = keys[0]
    else:
        groups, span = _leaders(keys), scores.size
    best = np.full(span, -np.inf)
    np.maximum.at(best, groups, scores)
    winners = (~(scores < best.take(groups))).nonzero()[0]  # a NaN wins, and is reported later
    chosen = np.full(span, -1)
    chosen[groups.take(winners)] = winners
    return chosen.compress(chosen >= 0)


def _leaders(keys: Sequence[Array], salt: int = 0) -> Array:
    """For each row, one row with the same keys: a hash table, with a new round for collisions."""
    size = keys[0].size
    bits = (2 * size).bit_length()
    multiplier = np.uint64((int(_GOLDEN) * (2 * salt + 1)) % 2**64)
    mixed = keys[0].view(np.uint64) * multiplier
    for key in keys[1:]:
        mixed = ((mixed ^ (mixed >> np.uint64(31))) * _GOLDEN + key.view(np.uint64)) * multiplier
    slots = (mixed >> np.uint64(64 - bits)).view(np.int64)
    table = np.empty(1 << bits, np.int64)
    table[slots] = np.arange(size)
    leaders = table.take(slots)
    differs = keys[0].take(leaders) != keys[0]
    for key in keys[1:]:
        differs |= key.take(leaders) != key
    clashes = differs.nonzero()[0]
    if clashes.size:
        leaders[clashes] = clashes.take(_leaders([key.take(clashes) for key in keys], salt + 1))
    return leaders
