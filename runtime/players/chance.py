"""Players that do not think, and legal moves even where few arguments are legal."""

import math
from collections.abc import Iterator
from itertools import islice, product
from random import Random

from vhd.compiler.support.numbers import Value, at_most
from vhd.compiler.support.scalar import Move, flatten, nest
from vhd.runtime.players.seat import Seat

MAX_LISTED = 512  # combinations of arguments that are tried one by one
TRIES = 24
SHARES = [0.8**k for k in range(1, 25)]


class Arguments:
    """A tool's arguments at the current decision, as one flat list of cells."""

    def __init__(self, seat: Seat, tool: str) -> None:
        self.tool, self._ranges = tool, seat.public.sets.ranges
        self._declared = list(seat.public.arguments_of(tool).values())
        self._bounds = seat.bounds(tool)
        self.cells = [
            (about["type"], low, high)
            for about, pairs in zip(self._declared, self._bounds)
            for low, high in pairs
        ]

    def move(self, cells: list[Value]) -> Move:
        typed = (
            bool(cell) if kind == "bool" else float(cell) if kind == "real" else cell
            for cell, (kind, _, _) in zip(cells, self.cells)
        )
        return self.tool, [
            nest(list(islice(typed, len(pairs))), [self._ranges[axis] for axis in about["axes"]])
            for about, pairs in zip(self._declared, self._bounds)
        ]

    def cells_of(self, move: Move) -> list[Value]:
        pairs = zip(move[1], self._declared)
        return [cell for value, about in pairs for cell in flatten(value, len(about["axes"]))]

    def least(self) -> list[Value]:
        """The cells nearest 0: false, none or the first member."""
        return [min(max(0, low), high) for _, low, high in self.cells]

    def drawn(self, rng: Random) -> list[Value]:
        return [
            rng.uniform(low, high) if kind == "real" else rng.randint(low, high)
            for kind, low, high in self.cells
        ]

    def shuffled(self, rng: Random, tries: int) -> Iterator[Move]:
        """Every combination in a random order or, if there are too many, some drawn evenly."""
        if not all(at_most(low, high) for _, low, high in self.cells):
            return
        sizes = [MAX_LISTED + 1 if k == "real" else high - low + 1 for k, low, high in self.cells]
        if math.prod(sizes) > MAX_LISTED:
            yield from (self.move(self.drawn(rng)) for _ in range(tries))
            return
        every = list(product(*(range(low, high + 1) for _, low, high in self.cells)))
        rng.shuffle(every)
        yield from (self.move(list(cells)) for cells in every)

    def blend(self, anchor: list[Value], aim: list[Value], share: float, rng: Random) -> Move:
        """A move that is about `share` of the way from `anchor` to `aim`."""
        cells = []
        for (kind, _, _), start, end in zip(self.cells, anchor, aim):
            if kind == "real":
                cells.append(start + share * (end - start))
            elif kind == "int":
                cells.append(start + math.floor(share * (end - start) + rng.random()))
            else:
                cells.append(end if rng.random() < share else start)
        return self.move(cells)


def play_at_random(seat: Seat, rng: Random) -> None:
    while seat.playing and (move := random_move(seat, rng)):
        seat.call(move)


def play_by_habit(seat: Seat, action: str, rng: Random) -> None:
    """Calls one action, with the least arguments, wherever it may; elsewhere, the default."""
    while seat.playing:
        wanted = seat.defaults()
        if action in seat.actions:
            arguments = Arguments(seat, action)
            wanted.insert(0, arguments.move(arguments.least()))
        if not (move := next(filter(seat.allows, wanted), None) or random_move(seat, rng)):
            return
        seat.call(move)


def random_move(seat: Seat, rng: Random) -> Move | None:
    """Picks evenly among the actions that it finds a legal move for. None if it finds none."""
    for action in rng.sample(seat.actions, len(seat.actions)):
        arguments = Arguments(seat, action)
        if move := next(filter(seat.allows, arguments.shuffled(rng, TRIES)), None):
            return move
        if anchor := _anchor(seat, arguments):
            return _wander(seat, arguments, anchor, rng)
    return None


def legal_near(seat: Seat, move: Move, rng: Random) -> Move | None:
    """The move if it is allowed, or else a legal one that keeps as much of it as can be found."""
    if seat.allows(move):
        return move
    if move[0] not in seat.actions:
        return None
    arguments = Arguments(seat, move[0])
    if not (anchor := _anchor(seat, arguments)):
        return None
    aim = arguments.cells_of(move)
    shares = (0.999, 0.99, 0.95, 0.9, *SHARES, 0)
    return next(filter(seat.allows, (arguments.blend(anchor, aim, s, rng) for s in shares)), None)


def _anchor(seat: Seat, arguments: Arguments) -> list[Value] | None:
    """Any legal arguments: those nearest 0, the greatest, or the default's."""
    for cells in (arguments.least(), [high for _, _, high in arguments.cells]):
        if seat.allows(arguments.move(cells)):
            return cells
    defaults = (move for move in seat.defaults() if move[0] == arguments.tool)
    return next(map(arguments.cells_of, filter(seat.allows, defaults)), None)


def _wander(seat: Seat, arguments: Arguments, cells: list[Value], rng: Random) -> Move:
    """Walks from legal arguments toward random ones, then trades between cells."""
    for share in SHARES:
        if seat.allows(move := arguments.blend(cells, arguments.drawn(rng), share, rng)):
            if (blended := arguments.cells_of(move)) != cells:
                return move
            cells = blended
    # A trade keeps a sum or a permutation whole, which a blend almost never does.
    for _ in range(min(4 * len(cells), 200) if cells[1:] else 0):
        (a, b), traded = rng.sample(range(len(cells)), 2), list(cells)
        kind, low, _ = arguments.cells[a]
        if kind != arguments.cells[b][0]:
            continue
        if kind in ("int", "real") and rng.random() < 0.5:
            room = max(0, min(cells[a] - low, arguments.cells[b][2] - cells[b]))
            amount = rng.uniform(0, room) if kind == "real" else rng.randint(0, room)
            traded[a], traded[b] = cells[a] - amount, cells[b] + amount
        else:
            traded[a], traded[b] = cells[b], cells[a]
        if seat.allows(arguments.move(traded)):
            cells = traded
    return arguments.move(cells)
