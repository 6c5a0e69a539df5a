"""The places in a program where rows meet and merge."""

from collections.abc import Sequence

import numpy as np

from vhd.compiler.errors import EngineError
from vhd.compiler.support.dp.frontier import Frontier
from vhd.compiler.support.dp.history import Trail
from vhd.compiler.support.numbers import Value

MAX_BYTES = 1_000_000_000
MERGE_AT_ONCE = 20_000  # fewer rows wait for the others that come here, to save a merge
MERGE_EVERY = 1 << 21  # words

Key = tuple[Value, ...]


class Point:
    """Rows come singly into `rows`, by their values of `names`, or in arrays into `parts`."""

    __slots__ = ("expected", "merging_pays", "names", "parts", "rows", "unmerged")

    def __init__(self, *names: str) -> None:
        self.names, self.unmerged, self.expected = names, 0, 0
        self.merging_pays = True  # within a part, before it meets the others
        self.rows: dict[Key, tuple[Value, Trail]] = {}
        self.parts: list[Frontier] = []

    def __bool__(self) -> bool:
        return bool(self.rows or self.parts)

    def keep(self, key: Key, score: Value, trail: Trail) -> None:
        held = self.rows.get(key)
        if held is None or score > held[0] or score != score:  # a NaN stays, to be reported
            self.rows[key] = score, trail

    def add(self, part: Frontier, expected: int = 0) -> None:
        """About `expected` of the part's rows are distinct."""
        self.expected += expected or part.size
        if part.size > MERGE_AT_ONCE and self.merging_pays:
            size, part = part.size, part.merged(self.parts[-1].size if self.parts else expected)
            self.merging_pays = part.size < 0.4 * size
        self.parts.append(part)
        self.unmerged += part.size * len(part.words)
        if self.unmerged > MERGE_EVERY and self.unmerged > 2 * self.parts[0].size * len(part.words):
            self.merged()

    def merged(self) -> Frontier:
        self.parts, self.unmerged = [stacked(self.parts)], 0
        self.parts[0] = self.parts[0].merged(self.expected)  # the parts are freed first
        return self.parts[0]

    def improve(self, point: "Point") -> None:
        """Takes in the rows of `point`, and leaves it only those that beat the ones held so far."""
        if not point.parts:
            held = self.rows
            rows = point.rows.items()
            point.rows = {k: row for k, row in rows if k not in held or not row[0] <= held[k][0]}
            held.update(point.rows)
        elif not self.parts:
            self.parts = [point.merged()]
        else:
            both = stacked([self.merged(), *point.parts])
            best = both.best(both.size)
            fresh = best[best < both.size - self.parts[0].size]
            self.parts, point.parts = [both.taken(best)], [both.taken(fresh)] if fresh.size else []


def stacked(parts: Sequence[Frontier]) -> Frontier:
    """Last part first, so that the first to arrive wins a tie."""
    if len(parts) == 1:
        return parts[0]
    size, layout = sum([part.size for part in parts]), parts[0].layout
    if size * (layout.words + 5) * 8 > MAX_BYTES:
        raise EngineError(f"too many states for the DP: over {size:,} at one point of play")
    columns = zip(*[(part.scores, part.trails, *part.words) for part in reversed(parts)])
    scores, trails, *words = map(np.concatenate, columns)
    return Frontier(layout, words, scores, trails)
