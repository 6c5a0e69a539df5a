"""An environment's tables in SQLite, which a player may read and nothing more."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing
from functools import cached_property

from vhd.compiler.support.numbers import Value
from vhd.runtime.calls import Malformed
from vhd.runtime.skins.tables import Table

MAX_SQL = 20_000
MAX_CELL = 10_000  # bytes in one value or row
STEPS = 200_000  # of SQLite's machine, so that a busy host cuts no query short
STEPS_A_CELL = 200
_READING = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_RECURSIVE)
# These would give one query different answers at different times.
_UNSTEADY = {
    "random", "randomblob", "date", "time", "datetime", "julianday", "unixepoch", "strftime",
    "timediff", "current_date", "current_time", "current_timestamp",
}  # fmt: skip
_TYPES = {bool: "BOOLEAN", int: "INTEGER", float: "REAL", str: "TEXT"}


def _authorize(action: int, first: str | None, second: str | None, *place: str | None) -> int:
    allowed = action in _READING or (action == sqlite3.SQLITE_FUNCTION and second not in _UNSTEADY)
    return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY


def definition(table: Table) -> str:
    """Every name is an identifier, which the compiler or the skin's schema has seen to."""
    columns = []
    for name, cells in table.cells.items():
        kind = float if float in map(type, cells) else type(cells[0])
        column = f'"{name}" {_TYPES[kind]}'
        if other := table.links.get(name):
            column += f' REFERENCES "{other.name}"("{next(iter(other.columns))}")'
        columns.append(column)
    return f'CREATE TABLE "{table.name}" ({", ".join(columns)})'


def _storable(cell: Value) -> Value:
    return float(cell) if isinstance(cell, int) and abs(cell) >= 2**63 else cell


class Database:
    """It is built at the first query. Each query opens its own copy, so threads never meet."""

    def __init__(self, tables: list[Table]) -> None:
        self.tables = tables

    @cached_property
    def _image(self) -> bytes:
        with closing(sqlite3.connect(":memory:", isolation_level=None)) as connection:
            connection.execute("PRAGMA user_version = 1")  # so that one with no table has a page
            for table in self.tables:
                connection.execute(definition(table))
                connection.executemany(
                    f'INSERT INTO "{table.name}" VALUES ({", ".join("?" * len(table.columns))})',
                    (list(map(_storable, row)) for row in table.rows()),
                )
            return connection.serialize()

    def query(self, sql: str, given: Sequence[Value], most: int) -> list[dict[str, Value]]:
        cells = sum(table.size * len(table.columns) for table in self.tables)
        with closing(sqlite3.connect(":memory:", isolation_level=None)) as connection:
            connection.deserialize(self._image)
            connection.execute("PRAGMA temp_store = MEMORY")
            connection.setlimit(sqlite3.SQLITE_LIMIT_SQL_LENGTH, MAX_SQL)
            connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_CELL)
            connection.set_authorizer(_authorize)
            connection.set_progress_handler(lambda: True, STEPS + STEPS_A_CELL * cells)
            try:
                cursor = connection.execute(sql, given)
                rows = cursor.fetchmany(most)
            except (sqlite3.Error, ValueError, MemoryError) as error:
                why = {
                    "interrupted": "it takes too long",
                    "not authorized": "the database can only be read, with SELECT",
                }.get(str(error), str(error)[:300])
                raise Malformed(f"The query failed: {why}") from None
        names: list[str] = []
        for name, *_ in cursor.description or ():
            names.append(f"{name}:{len(names) + 1}" if name in names else name)
        return [dict(zip(names, map(_plain, row))) for row in rows]


def _plain(cell: Value) -> Value:
    """What JSON can hold."""
    if isinstance(cell, bytes):
        return cell.hex()
    return str(cell) if isinstance(cell, float) and abs(cell) == float("inf") else cell
