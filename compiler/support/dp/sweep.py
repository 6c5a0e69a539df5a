"""Carries rows from one decision to the next, and remembers how each was reached."""

import math
from bisect import bisect_right
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from vhd.compiler.errors import EngineError, NoLegalPlan
from vhd.compiler.support.dp.columns import Array
from vhd.compiler.support.dp.dominance import undominated
from vhd.compiler.support.dp.frontier import Frontier, Point, mapped
from vhd.compiler.support.dp.options import Options
from vhd.compiler.support.dp.rows import EXACT_FLOATS, Rows
from vhd.compiler.support.dp.tables import Table
from vhd.compiler.support.effort import OverBudget, projected_rows
from vhd.compiler.support.machine import Guarded
from vhd.compiler.support.numbers import Value
from vhd.compiler.support.scalar import Domain, Move, flatten

CHUNK = 1 << 16  # rows at a time, so that a stretch's columns stay in cache
WORTH_THINNING = 40
MAX_HISTORY = 150_000_000

# Freeing one large block makes glibc keep later ones, instead of faulting in fresh pages for each.
np.empty(3 << 20)

_NO_ARGUMENTS = Options([])

Screen = Callable[..., Sequence[Value]]


class Exhausted(ArithmeticError):
    """No row gets here. A guarded block absorbs this as it does a fault that no row reaches."""


class Sweep(Rows):
    def __init__(self, budget: float, decisions: int, opening: Iterable[Move] = ()) -> None:
        """`budget` caps the rows to evaluate. Every plan starts with the moves of `opening`."""
        super().__init__()
        self.budget, self.decisions_left = budget, decisions
        self.opening = deque(opening)
        self.forced: Move | None = None
        self.pause: float = 0  # decisions until states are next thinned by dominance
        self.patience = 0
        self.resumed: Frontier | None = None
        self.sizes: dict[str, list[int]] = {}  # the rows of each visit to each action
        self.screened: dict[str, tuple[object, Frontier | None]] = {}
        # Trail t stands for entry t - start of the last history record that starts at or before t.
        self.history: list[tuple[Array, Array]] = []
        self.trail_starts = [1]
        self.actions: list[tuple[str, Options]] = []
        self.move_starts = [0]

    def solve(
        self, program: Callable[..., None], data: dict[str, Value]
    ) -> tuple[float, list[Move]]:
        with np.errstate(all="ignore"):
            try:
                program(data, self)
                best = self.depart(())
            except Exhausted:
                best = None
        if best is None:
            raise NoLegalPlan("no plan is legal: each one breaks a `require`")
        score = float(best.scores[0])
        if abs(score) > EXACT_FLOATS:
            raise EngineError("the objective is past 2 ** 53, where the DP cannot compare plans")
        return score * self.sense, self._plan(int(best.trails[0]))

    def _plan(self, trail: int) -> list[Move]:
        plan = []
        while trail:
            record = bisect_right(self.trail_starts, trail) - 1
            trails, moves = self.history[record]
            row = trail - self.trail_starts[record]
            trail, move = int(trails[row]), int(moves[row])
            if move >= 0:
                visit = bisect_right(self.move_starts, move) - 1
                name, options = self.actions[visit]
                plan.append((name, options.arguments(move - self.move_starts[visit])))
        return plan[::-1]

    def point(self) -> Point:
        return Point()

    def path(self) -> Guarded:
        return Guarded(self)

    def leave(self, point: Point, *values: Value) -> None:
        if part := self._untouched(values) or self.depart(values):
            point.add(part)

    def _untouched(self, values: Sequence[Value]) -> Frontier | None:
        """The rows last resumed, if they leave as they came, so that they need no merging."""
        resumed = self.resumed
        if not resumed or self.alive is not True or self.active is not True:
            return None
        if len(values) != len(resumed.values) or len(self.gains) > 1:
            return None
        if self.gains[resumed.scores.shape] is not resumed.scores:
            return None
        for now, then in zip(values, resumed.values):
            pairs = (
                zip(now.cells, then.cells) if type(now) is type(then) is Table else [(now, then)]
            )
            if not all(a is b for a, b in pairs):
                return None
        self.alive = False
        return Frontier(_copied(values), resumed.scores, resumed.trails, None)

    def resume(self, point: Point) -> list[Value]:
        if not point.parts:
            self.alive = False
            raise Exhausted
        rows = self.resumed = point.merged()
        if rows.moves is not None:
            start = self.trail_starts[-1]
            if start > MAX_HISTORY:
                raise EngineError(f"too many states for the DP: over {MAX_HISTORY:,} in all")
            self.history.append((rows.trails, rows.moves))
            self.trail_starts.append(start + rows.scores.size)
            rows.trails, rows.moves = np.arange(start, self.trail_starts[-1]), None
        rows.tighten()
        self.start(rows.scores, rows.trails)
        return _copied(rows.values)

    def gather(
        self, *values: Value, earlier: Point | None = None, better: Sequence[int] = ()
    ) -> Frontier:
        """The states at a decision, less those that `earlier` rounds or `better` states beat."""
        here = self._untouched(values)
        if here is None:
            here = self.depart(values)
            if here is None:
                raise Exhausted
            here.tighten()
        # Within the rounds of a repeat, a state that has done more has also paid more.
        if better and not (earlier and earlier.parts):
            here = self._thinned(here, better)
        self.resumed = None
        self.forced = self.opening.popleft() if self.opening else None
        if earlier and not self.forced and (here := earlier.improved_by(here)) is None:
            raise Exhausted
        self.decisions_left -= 1
        return here

    def assume_nonnegative(self, *params: tuple[Value, int]) -> None:
        """The proof of which states are better holds only if these, each with its rank, are."""
        if any(min(flatten(*param)) < 0 for param in params):
            self.pause = math.inf

    def _thinned(self, here: Frontier, better: Sequence[int]) -> Frontier:
        if here.scores.size < WORTH_THINNING:
            return here
        self.pause -= 1
        if self.pause >= 0:
            return here
        kept = undominated(here, better)
        # Where it finds little, it is tried ever more rarely.
        share = kept.scores.size / here.scores.size
        self.patience = 0 if share < 0.75 else 4 * self.patience + (3 if share < 0.95 else 12)
        self.pause = self.patience
        return kept

    def act(
        self,
        here: Frontier,
        name: str,
        domains: Callable[[], list[Domain]],
        play: Callable[..., None],
        once: Screen | None = None,
        each: Screen | None = None,
    ) -> None:
        if self.forced and self.forced[0] != name:
            return
        self.alive = True  # a fault in the bounds is one that these states reach
        options = Options(domains())
        if self.forced:
            options = options.only(self.forced[1])
        if name not in self.screened or self.screened[name][0] != options.cells:
            self.screened[name] = options.cells, self._enumerate(name, options, once, bool(each))
        choices = self.screened[name][1]
        if choices and each:
            cost = choices.scores.size * max(1, len(options.cells) // 4)
            reason = f"`{name}` has {choices.scores.size:,} options at each decision"
            self._spend(cost, projected_rows([cost], self.decisions_left), reason)
            choices = self._screen(choices, each, merge=True)
        self.alive = False
        if choices is None:
            return
        count, states = choices.scores.size, here.scores.size
        sizes = self.sizes.setdefault(name, [])
        sizes.append(count * states)
        reason = f"`{name}` has {count:,} options in each of {states:,} states, and more to come"
        self._spend(sizes[-1], projected_rows(sizes, self.decisions_left), reason)
        first_move = self._first_move(name, options)
        for some in _chunks(choices, CHUNK):
            moves = Frontier([], some.scores, some.trails + first_move, None)
            for rows in _chunks(here, max(1, CHUNK // some.scores.size)):
                self.start(rows.scores, rows.trails, moves)
                with self.path():
                    play(*_copied(rows.values), *mapped(some.values, lambda array: array[:, None]))
        self.alive = False

    def pass_on(self, here: Frontier, name: str, point: Point, kept: Sequence[int]) -> None:
        """`act`, for an action that only leaves for `point`, with the values at `kept`."""
        if self.forced and self.forced[0] != name:
            return
        moves = np.full(here.scores.size, self._first_move(name, _NO_ARGUMENTS))
        values = _copied([here.values[position] for position in kept])
        point.add(Frontier(values, here.scores, here.trails, moves, len(kept) < len(here.values)))

    def _first_move(self, name: str, options: Options) -> int:
        """Gives this visit's options their numbers."""
        self.actions.append((name, options))
        self.move_starts.append(self.move_starts[-1] + options.count)
        return self.move_starts[-2]

    def _enumerate(
        self, name: str, options: Options, once: Screen | None, merges_later: bool
    ) -> Frontier | None:
        size = f"about 2 ** {options.count.bit_length() - 1}"
        cost = min(options.count, 2**100) * max(1, len(options.cells) // 4)
        self._spend(cost, cost, f"`{name}` has {size} combinations of arguments")
        kept = Point()
        for start in range(0, options.count, CHUNK):
            stop = min(options.count, start + CHUNK)
            values = options.columns(self, start, stop)
            part: Frontier | None = Frontier(
                values, np.zeros(stop - start), np.arange(start, stop), None
            )
            if part and once:
                part = self._screen(part, once, merge=not merges_later)
            if part:
                kept.add(part)
        return kept.merged() if kept.parts else None

    def _screen(self, choices: Frontier, screen: Screen, merge: bool) -> Frontier | None:
        """Runs a phase on options alone. They take the place of states, their numbers of trails."""
        self.start(choices.scores, choices.trails)
        inputs, kept = _copied(choices.values), None
        with self.path():
            outputs = screen(*inputs)
            keeps_all = all(any(value is output for output in outputs) for value in inputs)
            kept = self.depart(outputs, merge and not keeps_all)
        if kept:
            kept.tighten()
        return kept

    def _spend(self, rows: int, projected: float, reason: str) -> None:
        if projected > self.budget:
            error = OverBudget(f"too large for the DP: {reason}")
            error.outlook = projected
            raise error
        self.budget -= rows


def _copied(values: Sequence[Value]) -> list[Value]:
    return [v.with_cells(list(v.cells)) if type(v) is Table else v for v in values]


def _chunks(rows: Frontier, size: int) -> Iterable[Frontier]:
    if rows.scores.size <= size:
        return (rows,)

    def piece(part: Any) -> Frontier:
        values = mapped(rows.values, lambda array: array[part])
        return Frontier(values, rows.scores[part], rows.trails[part], None)

    return (piece(slice(start, start + size)) for start in range(0, rows.scores.size, size))
