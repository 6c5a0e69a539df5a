"""The free tools through which a player reads the database."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple

from vhd.compiler.support.numbers import Value
from vhd.compiler.support.values import Misfit
from vhd.runtime.calls import Malformed, text_argument
from vhd.runtime.observations import Report
from vhd.runtime.presentation import to_json
from vhd.runtime.skins.database import Database, definition
from vhd.runtime.skins.layout import Chance, Layout
from vhd.runtime.skins.shapes import read_member
from vhd.runtime.skins.tables import Table
from vhd.runtime.skins.words import Words

Sent = Mapping[str, Any]

TEXT = {"type": "string"}
PAGE = {"page": {"type": "integer", "minimum": 1}}
MAX_PAGES = 8  # for one table, so that reading never uses up an episode's calls
MAX_ONE_BY_ONE = 15
SQL_ROWS = 200
SQL_CHARACTERS = 20_000


class FreeTool(NamedTuple):
    name: str
    description: str
    run: Callable[..., Report]  # given what was sent, and the episode's desk
    properties: Mapping[str, Any] = {}
    optional: tuple[str, ...] = ()
    has_figures: bool = False  # whether the prompt must point to it


class Lookups:
    def __init__(self, tables: list[Table], words: Words, layout: Layout) -> None:
        self.tables, self.words, self.layout = tables, words, layout
        self.database = Database(tables)

    def tools(self) -> Iterator[FreeTool]:
        access, chance = self.layout.access, Chance(self.layout.seed, "lookups")
        if access == "sql" and self.tables:
            yield FreeTool(
                chance.pick(("describe_database", "get_schema", "list_tables")),
                "Show the database's tables and columns.",
                lambda sent, desk: {"text": "\n".join(map(_described, self.tables))},
                has_figures=True,
            )
            yield FreeTool(
                chance.pick(("query_database", "run_sql", "sql_select")),
                "Run one SELECT on the SQLite database, which is read-only.",
                self._select,
                {"sql": TEXT},
                has_figures=True,
            )
            return
        listing, getting, searching = map(
            chance.pick, (("list", "browse"), ("get", "fetch", "open"), ("search", "find"))
        )
        for table in self.tables:
            if access == "prompt" and (table.axes or table.figures):
                continue
            columns, about = (
                list(table.columns),
                f" ({table.about.rstrip('.')})" * bool(table.about),
            )
            if table.has_ids and access == "ids" and table.size <= MAX_ONE_BY_ONE:
                yield FreeTool(
                    f"{getting}_{table.name}",
                    f"Show one record of {table.name}, by its id: {', '.join(columns[1:])}.",
                    partial(self._record, table),
                    {"id": TEXT},
                    has_figures=bool(table.figures),
                )
                columns = columns[:2]
            elif table.has_ids:
                yield FreeTool(
                    f"{searching}_{table.name}",
                    f"Search {table.name} for a piece of text in any column.",
                    partial(self._search, table),
                    {"text": TEXT, **PAGE},
                    ("page",),
                )
            filters = dict(zip(columns, table.axes)) if table.axes[1:] else {}
            properties: dict[str, Any] = {
                column: TEXT if self.words.has_ids(axis) else {"type": "integer"}
                for column, axis in filters.items()
            }
            properties |= PAGE if table.size > self._page_size(table) else {}
            yield FreeTool(
                f"{listing if table.size > 1 else getting}_{table.name}",
                f"Show {table.name}{about}: {', '.join(columns)}."
                + " Each filter is optional." * bool(filters),
                partial(self._list, table, columns, filters),
                properties,
                tuple(properties),
                any(column in table.figures for column in columns),
            )

    def _page_size(self, table: Table) -> int:
        return max(self.layout.page, -(-table.size // MAX_PAGES))

    def _key(self, sent: Sent, name: str, axis: str) -> Value:
        """A member's key, from its id or its name."""
        try:
            member = read_member(self.words, sent[name], self.words.names[axis])
        except Misfit as misfit:
            raise Malformed(misfit.about(name)) from None
        return self.words.ids[axis][member] if self.words.has_ids(axis) else member

    def _record(self, table: Table, sent: Sent, desk: object) -> Report:
        """With the rows that it links to."""
        shown, joins = (
            [f't."{column}"' for column in table.columns if column not in table.links],
            "",
        )
        for k, (column, other) in enumerate(table.links.items()):
            joins += f' JOIN "{other.name}" AS t{k} ON t{k}.id = t."{column}"'
            shown += [f't{k}."{c}" AS "{other.name}.{c}"' for c in list(other.columns)[1:]]
        key = next(iter(table.columns))
        sql = f'SELECT {", ".join(shown)} FROM "{table.name}" AS t{joins} WHERE t."{key}" = ?'
        return {"rows": self.database.query(sql, [self._key(sent, "id", table.axes[0])], 1)}

    def _list(
        self, table: Table, columns: list[str], filters: dict[str, str], sent: Sent, desk: object
    ) -> Report:
        keys = {c: self._key(sent, c, axis) for c, axis in filters.items() if _given(sent, c)}
        where = " AND ".join(f'"{column}" = ?' for column in keys) or "true"
        return self._page(table, columns, where, list(keys.values()), sent)

    def _search(self, table: Table, sent: Sent, desk: object) -> Report:
        where = " OR ".join(f'instr(lower("{column}"), lower(?1))' for column in table.columns)
        return self._page(table, list(table.columns), where, [text_argument(sent, "text")], sent)

    def _page(
        self, table: Table, columns: list[str], where: str, given: list[Value], sent: Sent
    ) -> Report:
        shown = ", ".join(f'"{column}"' for column in columns)
        sql = f'SELECT {shown} FROM "{table.name}" WHERE {where} ORDER BY rowid'
        rows, size = self.database.query(sql, given, table.size), self._page_size(table)
        pages = max(1, -(-len(rows) // size))
        try:
            page = read_member(self.words, sent["page"], "int") if _given(sent, "page") else 1
        except Misfit as misfit:
            raise Malformed(misfit.about("page")) from None
        if not 1 <= page <= pages:
            raise Malformed(f"`page` must be from 1 to {pages}.")
        paging = {"page": page, "pages": pages} if pages > 1 else {}
        return {"rows": rows[(page - 1) * size : page * size], **paging}

    def _select(self, sent: Sent, desk: object) -> Report:
        most = max(SQL_ROWS, *(table.size // MAX_PAGES for table in self.tables))
        found = self.database.query(text_argument(sent, "sql"), (), most + 1)
        rows, room = [], SQL_CHARACTERS * most // SQL_ROWS
        for row in found[:most]:
            if (room := room - len(to_json(row))) < 0:
                break
            rows.append(row)
        if len(rows) == len(found):
            return {"rows": rows}
        return {"rows": rows, "note": "There are more rows: use LIMIT and OFFSET."}


def _given(sent: Sent, name: str) -> bool:
    """Models fill an optional argument with null or an empty string."""
    value = sent.get(name)
    return value.strip() != "" if isinstance(value, str) else value is not None


def _described(table: Table) -> str:
    return f"{definition(table)};{f' -- {table.about}' if table.about else ''}"
