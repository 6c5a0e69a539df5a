"""Drops the states that another state equals or beats in score and in every resource."""

import math
from functools import lru_cache, reduce

import numpy as np

from vhd.compiler.support.dp.frontier import Frontier
from vhd.compiler.support.dp.layout import Layout

WORTH_THINNING = 40
BLOCK = 64
# The search is quadratic, so it goes on only while the rows that it drops pay for it.
FIRST_COMPARISONS = 200  # for each row
COMPARISONS_EARNED = 3000  # by each row dropped
_RANKS_HIGHER = ~np.tri(BLOCK, dtype=bool)


class Thinning:
    """Where it finds little, it is tried ever more rarely."""

    def __init__(self) -> None:
        self.pause: float = 0  # decisions until the next try
        self.patience = 0

    def stop(self) -> None:
        self.pause = math.inf

    def applied(self, rows: Frontier) -> Frontier:
        if rows.size < WORTH_THINNING:
            return rows
        self.pause -= 1
        if self.pause >= 0:
            return rows
        kept = _undominated(rows)
        share = kept.size / rows.size
        self.patience = 0 if share < 0.75 else 4 * self.patience + (3 if share < 0.95 else 12)
        self.pause = self.patience
        return kept


def _undominated(rows: Frontier) -> Frontier:
    """A resource's cell lies under a guard bit, which subtracting a larger cell borrows."""
    masks = _masks(rows.layout)
    # In order of score, each block of survivors is held against all the rows that follow it.
    waiting, kept = (-rows.scores).argsort(kind="stable"), []
    words = [word ^ flipped for word, (flipped, _, _) in zip(rows.words, masks)]
    allowance = FIRST_COMPARISONS * waiting.size
    while waiting.size and allowance > 0:
        count, tests = min(BLOCK, waiting.size), []
        for word, (_, guards, tested) in zip(words, masks):
            ranked = word.take(waiting)
            differences = (ranked[:count, None] | guards) - ranked
            differences &= tested
            tests.append(differences == guards)
        beaten = reduce(np.logical_and, tests)
        beaten[:, :count] &= _RANKS_HIGHER[:count, :count]
        standing = (~beaten.any(axis=0)).nonzero()[0]
        allowance += COMPARISONS_EARNED * (waiting.size - standing.size) - beaten.size
        settled, waiting = standing.searchsorted(count), waiting.take(standing)
        kept.append(waiting[:settled])
        waiting = waiting[settled:]
    return rows.taken(np.concatenate([*kept, waiting]))


@lru_cache(maxsize=64)
def _masks(layout: Layout) -> list[tuple[int, int, int]]:
    """For each word: the bits of which less is better, the guards, and the bits to test."""
    fields, guards = layout.fields.values(), [0] * layout.words
    for field in fields:
        for run in field.runs if field.better else ():
            guards[run.word] |= run.lowest << field.bits
    flipped = layout.masks(tuple(field.name for field in fields if field.better < 0))
    equal = layout.masks(tuple(field.name for field in fields if not field.better))
    return [(f, g, g | e) for f, g, e in zip(flipped, guards, equal)]
