"""A spec's priors as a network of cells, found by watching its compiled `draw`."""

import math
from collections import defaultdict
from collections.abc import Container, Mapping
from contextlib import suppress
from inspect import getclosurevars
from itertools import product
from random import Random
from statistics import fmean
from typing import Any

from vhd.compiler.support.draws import Stream
from vhd.compiler.support.numbers import Value, finite
from vhd.compiler.support.scalar import Refusal, flatten, nest
from vhd.compiler.support.source import Rule, Source
from vhd.runtime.players.cells import Cell
from vhd.runtime.players.seat import Key, Seat

REHEARSALS = 6  # draws that are watched, since what a cell reads may depend on chance
NUMERIC = ("int", "real")

Log = set[Cell]  # inside `Prior`, the name `set` is a method


class Units(Stream):
    """A stream of chosen numbers from 0 to 1, which is extended at random if it runs out."""

    def __init__(self, rng: Random) -> None:
        self.rng, self.units, self.taken = rng, list[float](), 0

    def _unit(self) -> float:
        if self.taken == len(self.units):
            self.units.append(self.rng.random())
        self.taken += 1
        return self.units[self.taken - 1]


class _Watched(list[Value]):
    """A row of an array that notes which of its cells are read."""

    cells: list[Cell]
    log: Log

    def __getitem__(self, place: Any) -> Any:
        self.log.add(self.cells[place])
        return super().__getitem__(place)


class _Named(dict[str, Value]):
    """Values that note which names are looked up."""

    def __init__(self, values: Mapping[str, Value]) -> None:
        super().__init__(values)
        self.names: set[str] = set()

    def __getitem__(self, name: str) -> Value:
        self.names.add(name)
        return super().__getitem__(name)


class Prior(Source):
    """Stands in for the source of `draw`, to take each param's rule and apply it to one cell."""

    def __init__(self, seat: Seat, rng: Random) -> None:
        public = seat.public
        super().__init__(public.spec.name, {}, None, seat.level)
        self.sets, self._replay, self._stream = public.sets, public.replay, Units(rng)
        self._rules: dict[str, Rule] = {}
        self._params: dict[str, dict[str, Any]] = public.spec.interface["params"]
        self.cells: dict[str, list[Cell]] = {}
        self.spread: dict[str, float] = {}  # how much a cell of each param varies
        values, order = dict(public.values), 0
        for name, about in self._params.items():
            known, axes = name in values, self._axes(name)
            self.cells[name] = [
                Cell(name, about["type"], index, order + k, known)
                for k, index in enumerate(product(*axes))
            ]
            order += len(self.cells[name])
            if not known:
                values[name] = nest([0] * len(self.cells[name]), axes)
        self._rehearse(values, seat.overridden)

    def set(self, name: str, ordered: bool, rule: Rule) -> range:
        self._rule(rule)
        return self.sets.ranges[name]

    def named_set(self, name: str, members: tuple[str, ...]) -> range:
        return self.sets.ranges[name]

    def expect(self, name: str, steps: int) -> None:
        pass

    def param(self, name: str, kind: str, axes: tuple[str, ...], rule: Rule) -> Value:
        self._rules[name] = self._rule(rule)
        return self.values[name]

    def earlier(self, *index: int) -> Value:
        value = self.values[self._current]
        for member, members in zip(index, self._axes(self._current)):
            value = value[member - members.start]
        return value

    def evaluate(self, cell: Cell, units: list[float]) -> Value:
        """The cell's value with these random numbers, given the values of the cells before it."""
        stream, self._current = self._stream, cell.name
        stream.units, stream.taken = units, 0
        return finite(self._rules[cell.name](stream, *cell.index))

    def put(self, cell: Cell, value: Value) -> None:
        cell.home[cell.place] = value
        if not cell.index:  # a rule holds a scalar by value, so the rules are taken again
            self._replay.draw(self)

    def revealed(self, key: Key) -> Cell | None:
        """The cell that a part of a sight gives outright."""
        source, name, _, place = key
        if source != "revealed" or name not in self.cells:
            return None
        position = 0
        for member, members in zip(place[1], self._axes(name)):
            position = position * len(members) + member - members.start
        return self.cells[name][position]

    def cells_in(self, values: Mapping[str, Value]) -> dict[Cell, Value]:
        """The value in `values` of each unknown cell."""
        return {
            cell: value
            for name, cells in self.cells.items()
            for cell, value in zip(cells, flatten(values[name], len(cells[0].index)))
            if not cell.known
        }

    def names_in_play(self) -> list[str]:
        """The params that `play` reads. It looks them all up as it starts."""
        named = _Named(self.values)
        with suppress(StopIteration, Refusal, ArithmeticError):
            next(self._replay.play(named, []))
        return [name for name in self.cells if name in named.names]

    def world(self, chosen: Mapping[Cell, Value]) -> dict[str, Value]:
        """A copy of the current values, with some cells replaced."""
        values = dict(self.values)
        for name, cells in self.cells.items():
            if not self._params[name]["visible"]:
                flat = [chosen[c] if c in chosen else c.home[c.place] for c in cells]
                values[name] = nest(flat, self._axes(name))
        return values

    def watched(self, values: Mapping[str, Value], log: Log) -> dict[str, Value]:
        """A copy of `values` whose hidden arrays add each cell that is read to the set `log`."""
        copied = dict(values)
        for name, cells in self.cells.items():
            axes = self._axes(name)
            if axes and not self._params[name]["visible"]:
                rows = [_Watched(row) for row in flatten(values[name], len(axes) - 1)]
                for k, row in enumerate(rows):
                    row.cells, row.log = cells[k * len(row) : (k + 1) * len(row)], log
                copied[name] = nest(rows, axes[:-1])
        return copied

    def _axes(self, name: str) -> list[range]:
        return [self.sets.ranges[axis] for axis in self._params[name]["axes"]]

    def _adopt(self, values: dict[str, Value]) -> None:
        self.values = values
        for name, cells in self.cells.items():
            rank = len(cells[0].index)
            rows = flatten(values[name], rank - 1) if rank else []
            for k, cell in enumerate(cells):
                width = len(rows[0]) if rank else 1
                cell.home, cell.place = (rows[k // width], k % width) if rank else (values, name)
        self._replay.draw(self)

    def _hidden_reads(self) -> dict[str, list[str]]:
        """The hidden params that each rule names: given names for values, it closes over them."""
        self.values = {name: name for name in self._params}
        self._replay.draw(self)
        return {
            name: [
                held
                for held in getclosurevars(rule).nonlocals.values()
                if isinstance(held, str) and not self.cells[held][0].known
            ]
            for name, rule in self._rules.items()
        }

    def _rehearse(self, values: dict[str, Value], overridden: Container[str]) -> None:
        """Finds each cell's parents and spread, and leaves a draw from the priors in `values`."""
        reads, log = self._hidden_reads(), set[Cell]()
        self._adopt(self.watched(values, log))
        parents, drawn = defaultdict[Cell, set[Cell]](set), defaultdict[Cell, list[Value]](list)
        for _ in range(REHEARSALS):
            for name, cells in self.cells.items():
                if name in overridden or (cells[0].known and not reads[name]):
                    continue
                scalars = [self.cells[n][0] for n in reads[name] if not self.cells[n][0].index]
                for cell in cells:
                    log.clear()
                    units: list[float] = []
                    try:
                        drawn[cell].append(value := self.evaluate(cell, units))
                    except ArithmeticError:  # these hidden values do not go with the visible ones
                        continue
                    finally:
                        parents[cell].update(log, scalars)
                        cell.draws = max(cell.draws, len(units))
                    if not cell.known:
                        cell.units = units
                        self.put(cell, value)
        for cell, found in parents.items():
            cell.parents = sorted(found, key=hash)
            for parent in cell.parents:
                parent.children.append(cell)
        for name, cells in self.cells.items():
            self.spread[name] = fmean(deviation(drawn[cell] or [0]) for cell in cells)
        self._adopt(self.world({}))


def spread_units(count: int, draws: int, rng: Random) -> list[list[float]]:
    """`count` lists of random numbers for a rule that takes `draws`, as a Latin hypercube."""
    grid = [(k + 0.5) / count for k in range(count)]
    columns = [rng.sample(grid, count) for _ in range(draws)]
    return [[column[k] for column in columns] for k in range(count)]


def deviation(values: list[Value]) -> float:
    mean = sum(values) / len(values)
    return math.hypot(*(value - mean for value in values)) / math.sqrt(len(values))
