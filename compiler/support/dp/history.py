"""Remembers how each row was reached.

A row in an array has a number for a trail. Each visit to an action reserves one for each of its
states times options, so that only the states' own trails need to be stored.
"""

from bisect import bisect_right
from typing import Any, NamedTuple

from vhd.compiler.errors import EngineError
from vhd.compiler.support.dp.integers import Array
from vhd.compiler.support.dp.options import Options
from vhd.compiler.support.scalar import Move

MAX_HELD = 120_000_000  # about 1 GB

# A number; a trail and the move that follows it; or a list of trails, played one after another.
Trail = int | tuple[Any, Move] | list[Any]


class Visit(NamedTuple):
    options: Options
    numbers: Array  # of the options that were tried
    trails: Array  # of the states


class History:
    def __init__(self) -> None:
        self.records: list[Visit | list[Trail]] = []
        self.firsts = [0]
        self.held = 0

    def hold(self, rows: int) -> None:
        self.held += rows
        if self.held > MAX_HELD:
            raise EngineError(f"too many states and options for the DP: over {MAX_HELD:,} in all")

    def numbered(self, record: Visit | list[Trail]) -> int:
        """The first of the numbers for a visit's rows, or for these trails."""
        count = len(record)
        if isinstance(record, Visit):
            count = record.numbers.size * record.trails.size
            self.hold(record.trails.size)
        self.records.append(record)
        self.firsts.append(self.firsts[-1] + count)
        return self.firsts[-2]

    def plan(self, trail: Trail) -> list[Move]:
        moves, waiting = [], [trail]
        while waiting:
            if isinstance(trail := waiting.pop(), tuple):
                waiting.append(trail[0])
                moves.append(trail[1])
            else:
                waiting += trail if isinstance(trail, list) else [self._looked_up(trail)]
        return moves[::-1]

    def _looked_up(self, number: int) -> Trail:
        k = bisect_right(self.firsts, number) - 1
        record, number = self.records[k], number - self.firsts[k]
        if not isinstance(record, Visit):
            return record[number]
        option, state = divmod(number, record.trails.size)
        return record.trails.item(state), record.options.move(record.numbers.item(option))
