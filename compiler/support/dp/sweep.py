"""Carries rows from one stretch of play to the next: singly, and in arrays once they are many."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from operator import itemgetter

import numpy as np

from vhd.compiler.errors import NoLegalPlan
from vhd.compiler.support.dp.dominance import Thinning
from vhd.compiler.support.dp.frontier import Frontier, frontier_of
from vhd.compiler.support.dp.history import Trail, Visit
from vhd.compiler.support.dp.layout import EVERY_INT, Layout, Outgrown, Variable, layout_of
from vhd.compiler.support.dp.options import Options
from vhd.compiler.support.dp.points import Point
from vhd.compiler.support.dp.visits import Screen, Visits, chunk_size
from vhd.compiler.support.numbers import Value, finite
from vhd.compiler.support.scalar import Domain, Measures, Move, flatten

FEW_ROWS = 350  # at one action with a short block, up to which plain Python beats NumPy
BATCH = 32  # independent rounds of a `for` at a time

_ONE_OPTION = np.zeros(1, np.int64)

OneRow = Callable[..., None]
AllRows = Callable[[], None]


def solve(
    program: Callable[..., Point],
    data: dict[str, Value],
    size: Measures,
    budget: float,
    opening: Sequence[Move] = (),
) -> tuple[Value, list[Move]]:
    """The best plan that starts with `opening`. `budget` caps the rows to evaluate in arrays."""
    grown: dict[str, int] = {}
    with np.errstate(all="ignore"):
        while True:
            sweep = Sweep(size, budget, opening, frozenset(grown.items()))
            try:
                if not (end := program(data, sweep)):
                    raise NoLegalPlan
                score, trail = sweep.best(end)[None]
                return finite(score) * sweep.sense, sweep.history.plan(trail)
            except Outgrown as field:
                grown[field.name] = field.bits
                if len(grown) > 2:  # rather than start again for each of the others
                    grown[EVERY_INT] = max(grown.values())


class Sweep(Visits):
    point = Point
    state_layout: Layout

    def __init__(
        self,
        size: Measures,
        budget: float,
        opening: Sequence[Move],
        grown: frozenset[tuple[str, int]],
    ) -> None:
        super().__init__(budget)
        self.decisions_left, self.opening, self.grown = size.decisions, deque(opening), grown
        # The longer a call's code, the sooner NumPy repays its start.
        self.few = FEW_ROWS * min(1, 0.1 + 15 * size.decisions / size.steps)
        self.forced: Move | None = None
        self.batch = 1
        self.growing = False  # whether the states have just more than trebled
        self.last_count = 1
        self.thinning = Thinning()
        self.offered: dict[str, Options] = {}

    def layout(self, *variables: Variable) -> Layout:
        return layout_of(variables, self.grown)

    def assume_nonnegative(self, *params: tuple[Value, int]) -> None:
        """The proof of which states are better holds only if these, each with its rank, are."""
        if any(min(flatten(*param)) < 0 for param in params):
            self.thinning.stop()

    def start(self, layout: Layout) -> Point:
        self.state_layout = layout
        return _alone(0, [])

    def in_arrays(self, point: Point) -> Point:
        if point.rows:
            scores, trails = zip(*point.rows.values())
            first = self.history.numbered(list(trails))
            columns = dict(zip(point.names, zip(*point.rows)))
            point.parts.insert(0, frontier_of(self.state_layout, columns, scores, first))
            point.rows = {}
        return point

    def best(self, point: Point) -> dict[int | None, tuple[Value, Trail]]:
        """The best row of a point that holds no value, or of each round if it holds a batch's."""
        if point.parts:
            rows = self.in_arrays(point).merged()
            columns = (rows.scores, rows.trails, *map(rows.values, point.names))
            for score, trail, *key in zip(*(column.tolist() for column in columns)):
                point.keep(tuple(key), score, trail)
        return {key[0] if key else None: row for key, row in point.rows.items()}

    def forward(self, source: Point, target: Point, move: Move | None = None) -> Point:
        """Sends rows on, with only the values that `target` holds, and after `move` if given."""
        places = [*map(source.names.index, target.names)] if source.rows else []
        for key, (score, trail) in source.rows.items():
            target.keep(tuple([key[k] for k in places]), score, (trail, move) if move else trail)
        for rows in source.parts:
            trails, masks = rows.trails, rows.layout.masks(target.names)
            if move:
                first = self.history.numbered(Visit(Options(move[0], []), _ONE_OPTION, trails))
                trails = np.arange(first, first + rows.size)
            words = [word & mask for word, mask in zip(rows.words, masks)]
            target.add(Frontier(rows.layout, words, rows.scores, trails))
        return target

    def each(self, point: Point, one: OneRow, all_: AllRows, width: int = 1) -> None:
        if not point.parts and len(point.rows) <= self.few / 4:
            for key, (score, trail) in point.rows.items():
                one(score, trail, *key)
        elif point:
            size = chunk_size(max(width, self.state_layout.words))
            for states in self.in_arrays(point).merged().chunks(size):
                self.begin(states)
                all_()

    def decide(
        self, point: Point, earlier: Point | None = None, thin: bool = False, recurs: bool = True
    ) -> Point:
        """The states at a decision, less those that `earlier` rounds or better states beat."""
        if not point:
            return point
        self.forced = self.opening.popleft() if self.opening else None
        self.decisions_left -= self.batch
        self.visits_left = max(0, self.decisions_left) // self.batch * recurs
        if point.parts:
            self.in_arrays(point)
            # After a repeat's first round, a state that has done more has also paid more.
            if thin and not earlier:
                point.parts = [self.thinning.applied(point.merged())]
        if earlier is not None and not self.forced:
            (self.in_arrays(earlier) if point.parts else earlier).improve(point)
        elif point.parts:
            point.merged()
        self.growing, self.last_count = len(point.rows) > 3 * self.last_count, len(point.rows)
        return point

    def pass_on(self, here: Point, name: str, target: Point) -> None:
        """`act`, for an action that only leaves for `target`."""
        if not self.forced or self.forced[0] == name:
            self.forward(here, target, (name, []))

    def act(
        self,
        here: Point,
        name: str,
        domains: Callable[[], list[Domain]],
        layout: Layout,
        one: OneRow,
        all_: AllRows,
        width: int = 1,
        once: Screen | None = None,
        each: Screen | None = None,
    ) -> None:
        """`once` and `each` see options alone, and `all_` states times the options they keep."""
        if not here or (self.forced and self.forced[0] != name):
            return
        wanted = Options(name, domains()).only(self.forced[1]).domains if self.forced else domains()
        if name not in self.offered or self.offered[name].domains != wanted:
            self.offered[name] = Options(name, wanted)
        options = self.offered[name]
        # A wide action or fast growth soon makes many states, and arrays will be needed anyway.
        rows = max(len(here.rows), 4) * options.count * (3 if self.growing else 1)
        if not here.parts and rows <= self.few:
            moves = options.moves
            for key, (score, trail) in here.rows.items():
                for move in moves:
                    one(score, (trail, move), *key, *move[1])
        elif choices := self.choices(options, layout, width, once, each):
            self.visit(self.in_arrays(here).merged(), options, choices, width, all_)

    def batches(self, members: range) -> Iterator[range]:
        """The rounds of a `for` that hands nothing on, several at a time once play is free."""
        while members:
            batch = members[: 1 if self.opening else BATCH]
            self.batch, members = len(batch), members[len(batch) :]
            yield batch
        self.batch = 1

    def fan_out(self, point: Point, name: str, batch: range) -> Point:
        """Starts each round. The first carries the score and the trail so far."""
        rounds = Point(name)
        for so_far in self.best(point).values():
            rounds.rows = {(member,): (0, []) for member in batch} | {(batch[0],): so_far}
            self.last_count = len(batch)
        return rounds

    def fan_in(self, point: Point, batch: range) -> Point:
        """One row, for the best of each round in turn. There is none if a round has no end."""
        ends = [*map(itemgetter(1), sorted(self.best(point).items()))]
        if len(ends) < len(batch):
            return Point()
        return _alone(sum(score for score, _ in ends), [trail for _, trail in ends])


def _alone(score: Value, trail: Trail) -> Point:
    point = Point()
    point.keep((), score, trail)
    return point
