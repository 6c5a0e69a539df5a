"""The visible params and the skin's inventions, as the tables of a relational database."""

from itertools import product
from typing import Any

from attrs import define, field

from vhd.compiler.support.numbers import Value
from vhd.compiler.support.scalar import flatten
from vhd.runtime.presentation import shown
from vhd.runtime.skins.layout import Chance
from vhd.runtime.skins.words import Words, axis_keys, claim, one_line


@define
class Table:
    name: str
    about: str
    axes: list[str] = field(factory=list)  # the sets that key it. Its first columns are theirs
    columns: dict[str, list[Value]] = field(factory=dict)
    figures: list[str] = field(factory=list)  # the columns that hold params
    has_ids: bool = False  # whether its first two columns are members' ids and names
    links: dict[str, "Table"] = field(factory=dict)  # by the column that refers to their first

    @property
    def size(self) -> int:
        return len(next(iter(self.columns.values())))

    def add(self, name: str, cells: list[Value], *avoid: str) -> str:
        name = claim(name, {each.casefold() for each in (*self.columns, *avoid)})
        self.columns[name] = cells
        return name

    def rows(self) -> list[dict[str, Value]]:
        """In the order of their keys."""
        rows = sorted(zip(*self.columns.values()), key=lambda row: row[: len(self.axes)])
        return [dict(zip(self.columns, row)) for row in rows]

    def by_name(self) -> list[dict[str, Value]]:
        """Rows that need no other table: members by name and in order, and no ids."""
        columns = {}
        for name, cells in list(self.columns.items())[self.has_ids :]:
            if name not in self.links:
                columns[name] = cells
            elif self.links[name].has_ids:
                labels = dict(zip(*list(self.links[name].columns.values())[:2]))
                shorter = name.removesuffix("_id")
                columns[name if shorter in self.columns else shorter] = [labels[k] for k in cells]
        return [dict(zip(columns, row)) for row in zip(*columns.values())]


def tables(words: Words) -> list[Table]:
    problem, interface = words.problem, words.problem.spec.interface
    by_axes: dict[tuple[str, ...], dict[str, list[Value]]] = {
        (name,): {} for name in interface["sets"]
    }
    for name, about in interface["params"].items():
        if about["visible"]:
            rank = len(about["axes"])
            cells = flatten(shown(problem.sets, problem.values[name], about["type"], rank), rank)
            by_axes.setdefault(tuple(about["axes"]), {})[words.names[name]] = cells
    taken: set[str] = set()

    def named(wanted: str) -> str:
        return claim(f"the_{wanted}" if wanted.startswith("sqlite") else wanted, taken)

    keyed: dict[tuple[str, ...], Table] = {}
    for axes, figures in by_axes.items():
        nouns = [words.noun(axis) for axis in axes]
        about = words.about[axes[0]] if len(axes) == 1 else ""
        table = keyed[axes] = Table(named("_by_".join(nouns) or "settings"), about, list(axes))
        if len(axes) == 1:
            _add_members(table, words, *figures)
        elif axes:
            keys = zip(*product(*(next(iter(keyed[axis,].columns.values())) for axis in axes)))
            for key, axis, column in zip(axis_keys(nouns), axes, keys):
                if axis in words.ids:
                    table.links[table.add(f"{key}_id", list(column), *figures)] = keyed[axis,]
                else:
                    table.add(key, list(column), *figures)
        table.figures = [table.add(name, cells) for name, cells in figures.items()]
    invented = []
    for entry in words.content["tables"] if words.content else ():
        invented.append(table := _invented(named(entry["name"]), entry, words))
        if owner := keyed.get((entry["link"],)):
            chance = Chance(words.seed, f"link/{table.name}")
            ids = [chance.pick(table.columns["id"]) for _ in range(owner.size)]
            owner.links[owner.add(f"{table.name}_id", ids)] = table
    return [table for table in keyed.values() if table.figures or len(table.columns) > 1] + invented


def _add_members(table: Table, words: Words, *figures: str) -> None:
    [name] = table.axes
    labels = list(words.problem.sets.labels(name))
    if name not in words.ids:
        table.add("number", labels, *figures)
        return
    table.has_ids = True
    table.add("id", words.ids[name], *figures)
    table.add("name", labels, *figures)
    if words.content and name in words.details:
        for column, cells in zip(words.content["sets"][name]["columns"], zip(*words.details[name])):
            table.add(column, list(cells), *figures)


def _invented(name: str, entry: dict[str, Any], words: Words) -> Table:
    table = Table(name, words.filled(entry["about"]))
    table.add("id", list(range(1, len(entry["rows"]) + 1)))
    for column, cells in zip(entry["columns"], zip(*entry["rows"])):
        table.add(column, list(map(one_line, cells)))
    return table
