"""Where an instance's numbers come from: the user's data, a level, or a draw."""

import math
from collections.abc import Callable, Mapping
from itertools import product

from vhd.compiler.errors import DataError
from vhd.compiler.support.draws import Stream
from vhd.compiler.support.numbers import Fault, Value, finite
from vhd.compiler.support.scalar import nest, within_reach
from vhd.compiler.support.values import Misfit, Sets, quoted

MAX_SET_SIZE = 100_000
MAX_CELLS = 5_000_000

Rule = Callable[..., Value]


class Source:
    def __init__(
        self,
        family: str,
        given: Mapping[str, object],
        seed: int | None,
        level: str | None,
        attempt: int = 0,
    ) -> None:
        self.values: dict[str, Value] = {}
        self.sets = Sets()
        self._given, self._level = given, level
        self._key = None if seed is None else f"{seed}/{family}/{attempt}"
        self._override: Rule | None = None
        self._filling: tuple[str, list[range], list[Value]] = ("", [], [])

    def at_level(self, level: str, rule: Rule) -> None:
        """Replaces the rule of the next size or param."""
        if level == self._level:
            self._override = rule

    def expect(self, name: str, steps: int) -> None:
        if name not in self._given:
            within_reach(steps)

    def _rule(self, written: Rule) -> Rule:
        rule, self._override = self._override or written, None
        return rule

    def set(self, name: str, ordered: bool, rule: Rule) -> range:
        rule = self._rule(rule)
        if name not in self._given:
            size = rule(Stream(self._key, name))
            if not 1 <= size <= MAX_SET_SIZE:
                raise Fault(f"{name} has {size} members, outside 1..{MAX_SET_SIZE:,}")
            return self._add(name, size, ordered)
        given = self._given[name]
        if not isinstance(given, (list, tuple)):
            return self._add(name, self._size(name, given), ordered)
        size = self._size(name, len(given))
        if ordered:
            if list(given) != list(range(1, size + 1)):
                raise DataError(f"`{name}` is ordered, so its members are 1..n: give its size")
            return self._add(name, size, ordered)
        if not all(isinstance(member, str) and member.strip() for member in given):
            raise DataError(f"`{name}`: expected a size, or its members' names as strings")
        if len(set(given)) < size:
            twice = next(member for k, member in enumerate(given) if member in given[:k])
            raise DataError(f"`{name}`: two members are named {quoted(twice)}")
        return self._add(name, size, ordered, list(given))

    def named_set(self, name: str, members: tuple[str, ...]) -> range:
        given = self._given.get(name, len(members))
        if (tuple(given) if isinstance(given, list) else given) not in (members, len(members)):
            raise DataError(f"`{name}`: the spec fixes its members, as {', '.join(members)}")
        return self._add(name, len(members), False, list(members))

    def _size(self, name: str, given: object) -> int:
        try:
            size = self.sets.read(given, "int", ())
        except Misfit:
            size = 0
        if not 1 <= size <= MAX_SET_SIZE:
            expected = f"a size from 1 to {MAX_SET_SIZE:,}, or a list of names"
            raise DataError(f"`{name}`: expected {expected}, but got {quoted(given)}")
        return int(size)

    def _add(self, name: str, size: int, ordered: bool, names: list[str] | None = None) -> range:
        members = self.values[name] = self.sets.add(name, size, ordered, names)
        return members

    def param(self, name: str, kind: str, axes: tuple[str, ...], rule: Rule) -> Value:
        rule = self._rule(rule)
        if name in self._given:
            try:
                value = self.sets.read(self._given[name], kind, axes)
            except Misfit as misfit:
                raise DataError(misfit.about(name)) from None
        else:
            ranges = [self.values[axis] for axis in axes]
            if math.prod(map(len, ranges)) > MAX_CELLS:
                raise Fault(f"`{name}` has more than {MAX_CELLS:,} cells: shrink its sets")
            stream = Stream(self._key, name)
            cells: list[Value] = []
            self._filling = name, ranges, cells
            for index in product(*ranges):
                cells.append(finite(rule(stream, *index)))
            value = nest(cells, ranges)
        self.values[name] = value
        return value

    def earlier(self, *index: int) -> Value:
        """A cell of the param that is being filled."""
        name, ranges, cells = self._filling
        position = 0
        for member, members in zip(index, ranges):
            position = position * len(members) + member - members.start
        if position >= len(cells):
            raise Fault(f"a cell of `{name}` reads one that does not come before it")
        return cells[position]
