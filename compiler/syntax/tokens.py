"""The grammar, and what its tokens stand for."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from lark import Lark, Token, Tree

from vhd.compiler.errors import Span
from vhd.compiler.support.cache import cache_folder

Node = Tree[Token]

RESERVED = frozenset(["if", "elif", "else", "for", "in", "and", "or", "not", "true", "false"])
CLOSERS = {"(": ")", "[": "]", "{": "}"}
# The form of each kind of line, by its first word.
SHAPES = {
    "family": "family NAME",
    "set": "set Item = 6, or set Way = {north, south}",
    "ordered": "ordered set Day = 6",
    "level": "level large: Item = 11, Day = 11",
    "visible": "visible param NAME[AXES]: TYPE = EXPR (or state), or visible total NAME",
    "hidden": "hidden param NAME[AXES]: TYPE = EXPR (or state), or hidden total NAME",
    "maximize": "maximize EXPR",
    "minimize": "minimize EXPR",
    "turns": "turns EXPR",
    "admit": "admit EXPR",
    "probe": "probe NAME(ARGS):",
    "cost": "cost EXPR",
    "limit": "limit EXPR",
    "play": "play:",
    "let": "let NAME = EXPR",
    "var": "var NAME: TYPE = EXPR",
    "if": "if EXPR:",
    "elif": "elif EXPR:",
    "else": "else:",
    "for": "for i in Item:",
    "repeat": "repeat EXPR:",
    "break": "break",
    "stop": "stop",
    "require": 'require EXPR "why"',
    "reveal": "reveal x, reveal d[p, :], or reveal d[k] for k in Day if COND",
    "say": 'say "text"',
    "action": "action NAME(n: int in LO..HI):",
    "or": "or action NAME(ARGS):",
    "default": "default NAME(ARG = EXPR) if COND",
}


def span_of(node: Node | Token) -> Span:
    at = node.meta if isinstance(node, Tree) else node
    return Span(at.line or 1, at.column or 1, at.end_line or 1, at.end_column or 1)


def string_value(token: Token) -> str:
    escapes = {"n": "\n", "t": "\t", '"': '"', "\\": "\\"}
    return re.sub(r"\\(.)", lambda found: escapes.get(found[1], found[0]), token[1:-1])


@cache
def grammar() -> Lark:
    text = Path(__file__).with_name("grammar.lark").read_text(encoding="utf-8")
    folder = cache_folder()
    with suppress(OSError):  # without a writable cache, each run builds the tables
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return Lark(
        text,
        cache=str(folder / "grammar.tables"),  # Lark checks that they fit this grammar
        parser="lalr",
        lexer="basic",
        propagate_positions=True,
        # Keeps the terminals that no rule uses.
        postlex=_KeepLayout(),
    )


class _KeepLayout:
    always_accept = ("NEWLINE", "COMMENT", "STRAY")

    def process(self, stream: Iterator[Token]) -> Iterator[Token]:
        return stream
