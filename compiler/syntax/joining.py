"""Joins the rows of the source into logical lines, and recovers from a bracket left open."""

from collections.abc import Iterator
from functools import cache
from itertools import takewhile

from lark import Token

from vhd.compiler.errors import Report
from vhd.compiler.syntax.mistakes import explain
from vhd.compiler.syntax.tokens import CLOSERS, RESERVED, SHAPES, grammar, span_of

BRACKETS = frozenset([*CLOSERS, *CLOSERS.values()])


def indent_of(rows: list[str], first: Token) -> str:
    at = span_of(first)
    return rows[at.line - 1][: at.column - 1]


def logical_lines(
    source: str, rows: list[str], report: Report
) -> Iterator[tuple[list[Token], bool]]:
    """Each line's tokens, and whether its brackets close."""
    by_row: dict[int | None, list[Token]] = {}
    for token in grammar().lex(source):
        if token.type not in ("NEWLINE", "COMMENT"):
            by_row.setdefault(token.line, []).append(token)
    physical = list(by_row.values())
    brackets = [[token for token in row if token in BRACKETS] for row in physical]
    starts_a_line = cache(lambda k: _starts_a_line(physical[k]))
    start = 0
    while start < len(physical):
        end, opened = start, list[Token]()
        while end < len(physical) and (end == start or opened):
            if opened and starts_a_line(end):
                break
            for token in brackets[end]:
                if token in CLOSERS:
                    opened.append(token)
                elif opened and token == CLOSERS[opened[-1]]:
                    opened.pop()
            end += 1
        if opened:
            row = by_row[opened[-1].line]
            if stray := next((token for token in row if token.type == "STRAY"), None):
                explain(stray, row, report)
            else:
                hint = f"add the missing {CLOSERS[opened[-1]]}"
                report.error(span_of(opened[-1]), f"this {opened[-1]} is never closed", hint)
            # Resume at the first line that cannot be a continuation.
            depth = len(indent_of(rows, physical[start][0]))
            shallow = (
                k
                for k in range(start + 1, end)
                if len(indent_of(rows, physical[k][0])) <= depth
                and physical[k][0] not in CLOSERS.values()
            )
            end = next(shallow, end)
        yield [token for row in physical[start:end] for token in row], not opened
        start = end


def _starts_a_line(row: list[Token]) -> bool:
    """Whether a row cannot be the inside of a bracket."""
    keyword_then_name = (
        len(row) > 1
        and row[0] in SHAPES
        and row[0] not in RESERVED
        and row[1].isidentifier()
        and row[1] not in RESERVED
    )
    target = list(takewhile(lambda word: word not in ("+=", "-="), map(str, row)))
    updates = len(target) < len(row) and target.count("]") <= target.count("[")
    return keyword_then_name or row[0].type == "STRING" or updates
