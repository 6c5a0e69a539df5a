"""Runs an action on arrays: screens its options, and tries them in each state, within a budget."""

from collections.abc import Callable, Iterable

import numpy as np

from vhd.compiler.support.dp.frontier import Frontier
from vhd.compiler.support.dp.history import History, Visit
from vhd.compiler.support.dp.layout import Layout
from vhd.compiler.support.dp.options import Options
from vhd.compiler.support.dp.points import Point, stacked
from vhd.compiler.support.dp.stretch import Stretch
from vhd.compiler.support.effort import OverBudget, projected_rows

CHUNK = 1 << 16  # rows at a time, so that a stretch's arrays stay in cache
CHUNK_CELLS = 1 << 20  # the same, for rows times the cells of their widest generator or table
WORTH_SORTING = 8  # options in each state

# Freeing one large block makes glibc keep later ones, instead of faulting in fresh pages for each.
np.empty(3 << 20)

Screen = Callable[[Point], None]


def chunk_size(width: int) -> int:
    return max(1, min(CHUNK, CHUNK_CELLS // width))


class Visits(Stretch):
    def __init__(self, budget: float) -> None:
        super().__init__()
        self.budget, self.history = budget, History()
        self.visits_left = 0  # to a decision, at most
        self.sizes: dict[str, list[int]] = {}  # the rows of each visit to each action
        self.screened: dict[str, tuple[Options, Frontier | None]] = {}

    def choices(
        self, options: Options, layout: Layout, width: int, once: Screen | None, each: Screen | None
    ) -> Frontier | None:
        """The options that pass the screens, and the best of those that pass on the same values."""
        name, size, weight = options.action, chunk_size(width), 1 + width // 16
        if name not in self.screened or self.screened[name][0] is not options:
            cost = options.count * (weight + len(options.cells) // 8)
            if not self._affords(cost, cost):
                raise _refusal(name, f"about 2 ** {options.bits:.0f} options", cost)
            kept = self._screen(options.chunks(layout, size), once, merge=bool(once and not each))
            self.screened[name] = options, kept
        choices = self.screened[name][1]
        if not choices or not each:
            return choices
        cost = choices.size * weight
        if not self._affords(cost, outlook := cost * (self.visits_left + 1)):
            raise _refusal(name, f"{choices.size:,} options at each decision", outlook)
        return self._screen(choices.chunks(size), each, merge=True)

    def _screen(
        self, chunks: Iterable[Frontier], screen: Screen | None, merge: bool
    ) -> Frontier | None:
        """Options take the place of states here, and their numbers that of trails."""
        kept = Point()
        kept.merging_pays = merge
        for options in chunks:
            if screen:
                self.begin(options)
                screen(kept)
            else:
                kept.add(options)
        if not kept.parts:
            return None
        choices = kept.merged() if merge else stacked(kept.parts)
        self.history.hold(choices.size)
        return choices

    def visit(
        self,
        here: Frontier,
        options: Options,
        choices: Frontier,
        width: int,
        play: Callable[[], None],
    ) -> None:
        size = chunk_size(max(width, here.layout.words))
        sizes = self.sizes.setdefault(options.action, [])
        sizes.append(choices.size * here.size)
        if not self._affords(sizes[-1], outlook := projected_rows(sizes, self.visits_left)):
            many = f"{choices.size:,} options in each of {here.size:,} states, and more to come"
            raise _refusal(options.action, many, outlook)
        # Rows that merge mostly come from states that are alike, so those should share a chunk.
        if sizes[-1] > 2 * size and choices.size >= WORTH_SORTING:
            here = here.taken(here.words[0].argsort())
        for some in choices.chunks(size):
            for states in here.chunks(max(1, size // some.size)):
                first = self.history.numbered(Visit(options, some.trails, states.trails))
                self.begin(states, some, first)
                play()

    def _affords(self, rows: int, outlook: float) -> bool:
        self.budget -= rows
        return outlook <= self.budget + rows


def _refusal(action: str, many: str, outlook: float) -> OverBudget:
    error = OverBudget(f"too large for the DP: `{action}` has {many}")
    error.outlook = outlook
    return error
