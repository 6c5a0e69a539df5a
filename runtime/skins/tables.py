"""The visible params and the skin's inventions, as the tables of a relational database."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, partial
from itertools import product
from typing import Any

from attrs import define, field

from vhd.compiler.support.numbers import Value
from vhd.compiler.support.scalar import flatten
from vhd.runtime.observations import shown
from vhd.runtime.problem import Problem
from vhd.runtime.skins.layout import Chance
from vhd.runtime.skins.words import Words, axis_keys, claim, one_line

Column = Callable[[], Iterable[Value]]  # the tools' schemas need no cells, so these come later


@define(slots=False)
class Table:
    name: str
    about: str
    size: int
    axes: list[str] = field(factory=list)  # the sets that key it. Its first columns are theirs
    columns: dict[str, Column] = field(factory=dict)
    figures: list[str] = field(factory=list)  # the columns that hold params
    has_ids: bool = False  # whether its first two columns are members' ids and names
    links: dict[str, "Table"] = field(factory=dict)  # by the column that refers to their first

    def add(self, name: str, column: Column, *avoid: str) -> str:
        name = claim(name, set(map(str.casefold, (*self.columns, *avoid))))
        self.columns[name] = column
        return name

    @cached_property
    def cells(self) -> dict[str, list[Value]]:
        return {name: list(column()) for name, column in self.columns.items()}

    def rows(self) -> list[tuple[Value, ...]]:
        """In the order of their keys."""
        return sorted(zip(*self.cells.values()), key=lambda row: row[: len(self.axes)])

    def by_name(self) -> list[dict[str, Value]]:
        """Rows that need no other table: members by name and in order, and no ids."""
        columns = {}
        for name, column in list(self.columns.items())[self.has_ids :]:
            if name not in self.links:
                columns[name] = column()
            elif self.links[name].has_ids:
                ids, names, *_ = self.links[name].columns.values()
                labels, shorter = dict(zip(ids(), names())), name.removesuffix("_id")
                columns[name if shorter in self.columns else shorter] = map(labels.get, column())
        return [dict(zip(columns, row)) for row in zip(*columns.values())]


def tables(words: Words) -> list[Table]:
    problem, interface = words.problem, words.problem.spec.interface
    by_axes: dict[tuple[str, ...], dict[str, Column]] = {(name,): {} for name in interface["sets"]}
    for name, about in interface["params"].items():
        if about["visible"]:
            column = partial(_figures, problem, name)
            by_axes.setdefault(tuple(about["axes"]), {})[words.names[name]] = column
    taken: set[str] = set()

    def named(wanted: str) -> str:
        return claim(f"the_{wanted}" if wanted.startswith("sqlite") else wanted, taken)

    keyed: dict[tuple[str, ...], Table] = {}
    for axes, figures in by_axes.items():
        nouns = [words.noun(axis) for axis in axes]
        about = words.about[axes[0]] if len(axes) == 1 else ""
        size = math.prod([len(problem.sets.ranges[axis]) for axis in axes])
        table = keyed[axes] = Table(named("_by_".join(nouns) or "settings"), about, size, [*axes])
        if len(axes) == 1:
            _add_members(table, words, *figures)
        elif axes:
            owners = [keyed[axis,] for axis in axes]
            for k, (key, owner) in enumerate(zip(axis_keys(nouns), owners)):
                name = table.add(key + "_id" * owner.has_ids, partial(_keys, owners, k), *figures)
                if owner.has_ids:
                    table.links[name] = owner
        table.figures = [table.add(name, column) for name, column in figures.items()]
    invented = []
    for entry in words.content["tables"] if words.content else ():
        invented.append(table := _invented(named(entry["name"]), entry, words))
        if linked := keyed.get((entry["link"],)):
            column = partial(_drawn_links, words.seed, linked.size, table)
            linked.links[linked.add(f"{table.name}_id", column)] = table
    return [table for table in keyed.values() if table.figures or len(table.columns) > 1] + invented


def _add_members(table: Table, words: Words, *figures: str) -> None:
    [name] = table.axes
    labels = partial(words.problem.sets.labels, name)
    table.has_ids = words.has_ids(name)
    if not table.has_ids:
        table.add("number", labels, *figures)
        return
    table.add("id", lambda: words.ids[name], *figures)
    table.add("name", labels, *figures)
    if words.content and name in words.members:
        for k, column in enumerate(words.content["sets"][name]["columns"], 1):
            table.add(column, partial(_written, words.members[name], k), *figures)


def _invented(name: str, entry: dict[str, Any], words: Words) -> Table:
    table = Table(name, words.filled(entry["about"]), len(entry["rows"]))
    table.add("id", partial(range, 1, table.size + 1))
    for k, column in enumerate(entry["columns"]):
        table.add(column, partial(_written, entry["rows"], k))
    return table


def _figures(problem: Problem, param: str) -> list[Value]:
    about = problem.spec.interface["params"][param]
    cells = flatten(problem.values[param], len(about["axes"]))
    return shown(problem.sets, cells, about["type"], 1)  # type: ignore[no-any-return]


def _keys(owners: Sequence[Table], axis: int) -> list[Value]:
    firsts = (next(iter(owner.columns.values()))() for owner in owners)
    return [key[axis] for key in product(*firsts)]


def _written(rows: Sequence[Sequence[str]], column: int) -> list[str]:
    return [one_line(row[column]) for row in rows]


def _drawn_links(seed: int, count: int, target: Table) -> list[int]:
    chance = Chance(seed, f"link/{target.name}")
    return [chance.pick(range(1, target.size + 1)) for _ in range(count)]
