"""Splits source into logical lines, parses each with the grammar, and nests them."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from itertools import takewhile
from pathlib import Path
from typing import Any

from attrs import define, field
from lark import Lark, Token, Tree, UnexpectedToken

from vhd.compiler.errors import START, Abandoned, Report, Span, did_you_mean
from vhd.compiler.support.cache import cache_folder

Node = Tree[Token]

MAX_SOURCE_CHARACTERS = 1_000_000
MAX_EXPRESSION_DEPTH = 100
MAX_BLOCK_DEPTH = 16
RESERVED = frozenset(["if", "elif", "else", "for", "in", "and", "or", "not", "true", "false"])
CLOSERS = {"(": ")", "[": "]", "{": "}"}
BRACKETS = frozenset([*CLOSERS, *CLOSERS.values()])
HEADERS = ("if", "elif", "else", "for", "repeat")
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
STRAYS = {
    '"': "close the string on the line where it opens",
    **dict.fromkeys("'“”‘’", 'write strings in plain double quotes: "text"'),
    ".": "a real has digits on both sides of its point, as in 0.5",
    "^": "write ** for a power",
    "&": "write `and`",
    "|": "write `or`",
    "!": "write `not`, or != to compare",
    "\\": "a line continues only inside brackets",
    "\xa0": "this is a no-break space; type a plain one",
}
_FAMILY = re.compile(r"^[ \t]*family[ \t]+\w+[ \t]*(?:$|[\"#])", re.MULTILINE)
_VHDL = re.compile(
    r"^[ \t]*(?:library[ \t]+\w+[ \t]*[;,]|use[ \t]+\w+\.\w|architecture[ \t]+\w+[ \t]+of\b"
    r"|(?:entity|context|package(?:[ \t]+body)?)[ \t]+\w+\s+is\b)",
    re.MULTILINE | re.IGNORECASE,
)


@define
class Line:
    tokens: list[Token]
    tree: Node | None  # None once a syntax error has been reported
    block: list["Line"] = field(factory=list)

    @property
    def kind(self) -> str:
        if self.tree is not None:
            return str(self.tree.data)
        words = [str(token) for token in self.tokens[:2]]
        if words[0] in ("visible", "hidden", "ordered"):
            return words[-1]
        return {"or": "or_action", "maximize": "objective", "minimize": "objective"}.get(
            words[0], words[0]
        )

    @property
    def span(self) -> Span:
        first, last = span_of(self.tokens[0]), span_of(self.tokens[-1])
        return Span(first.line, first.column, last.end_line, last.end_column)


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


def parse(source: str, report: Report) -> list[Line]:
    """The top-level lines, each with its block. None at all, if the text is not a spec."""
    if len(source) > MAX_SOURCE_CHARACTERS:
        message = f"the spec is longer than {MAX_SOURCE_CHARACTERS:,} characters"
        report.error(START, message, "give large tables as data, with --data")
        return []
    if _VHDL.search(source) and not _FAMILY.search(source):
        report.error(
            START, "this is VHDL, not a vhd-play spec: the two share the extension .vhd", ""
        )
        return []
    rows = source.split("\n")
    top: list[Line] = []
    open_blocks = [("", top)]
    for tokens, balanced in _logical_lines(source, rows, report):
        indent = _indent(rows, tokens[0])
        line = _parse_line(tokens, report) if balanced else Line(tokens, None)
        outer, siblings = open_blocks[-1]
        if indent != outer and indent.startswith(outer) and siblings:
            if len(open_blocks) > MAX_BLOCK_DEPTH:
                message = f"blocks nest more than {MAX_BLOCK_DEPTH} deep"
                report.error(line.span, message, "join conditions with `and`, or use `elif`")
                continue
            if siblings[-1].block and siblings[-1].block[0].tree:
                hint = "put the statement after the `:` on a line of its own"
                report.error(line.span, "the block above has ended on its header's line", hint)
            open_blocks.append((indent, siblings[-1].block))
        elif indent != outer:
            known = [depth for depth, _ in open_blocks]
            if indent in known:
                del open_blocks[known.index(indent) + 1 :]
            elif len(set(indent + outer)) > 1:
                hint = "indent with tabs alone or with spaces alone"
                report.error(line.span, "the indentation mixes tabs and spaces", hint)
                raise Abandoned
            else:
                hint = "line it up with the block that it belongs to"
                report.error(line.span, "the indentation matches no open block", hint)
        open_blocks[-1][1].append(line)
    return top


def _indent(rows: list[str], first: Token) -> str:
    at = span_of(first)
    return rows[at.line - 1][: at.column - 1]


def _logical_lines(
    source: str, rows: list[str], report: Report
) -> Iterator[tuple[list[Token], bool]]:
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
                _explain(stray, row, report)
            else:
                hint = f"add the missing {CLOSERS[opened[-1]]}"
                report.error(span_of(opened[-1]), f"this {opened[-1]} is never closed", hint)
            # Resume at the first line that cannot be a continuation.
            depth = len(_indent(rows, physical[start][0]))
            shallow = (
                k
                for k in range(start + 1, end)
                if len(_indent(rows, physical[k][0])) <= depth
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


def _updates(tokens: list[Token]) -> bool:
    return tokens[0] not in RESERVED and len(tokens) > 1 and tokens[1] in ("=", "+=", "-=", "[")


def _parse_line(tokens: list[Token], report: Report) -> Line:
    if tokens[0] in HEADERS and not _updates(tokens):
        depth = 0
        for k, token in enumerate(tokens[:-1]):
            depth += (token in CLOSERS) - (token in CLOSERS.values())
            if token == ":" and not depth:
                if tokens[k + 1] in HEADERS and not _updates(tokens[k + 1 :]):
                    break
                header = _parse_line(tokens[: k + 1], report)
                header.block.append(_parse_line(tokens[k + 1 :], report))
                return header
    parser: Any = grammar().parse_interactive()
    try:
        for k, token in enumerate(tokens):
            is_word = token.isidentifier() and token.type != "STRAY" and token not in RESERVED
            if is_word and (token.type not in parser.choices() or (k == 0 and _updates(tokens))):
                token = token.update(type="NAME")
            parser.feed_token(token)
        tree = parser.feed_eof(tokens[-1])
    except UnexpectedToken as error:
        _explain(error.token, tokens, report)
        return Line(tokens, None)
    line = Line(tokens, tree)
    if _depth(tree) > MAX_EXPRESSION_DEPTH:
        message = f"this expression nests more than {MAX_EXPRESSION_DEPTH} deep"
        report.error(line.span, message, "name its parts, or use `sum` over a set")
        line.tree = None
    return line


def _depth(tree: Node) -> int:
    depth, level = 0, [tree]
    while level:
        depth += 1
        level = [child for node in level for child in node.children if isinstance(child, Tree)]
    return depth


def _explain(token: Token, tokens: list[Token], report: Report) -> None:
    first, at = str(tokens[0]), span_of(token)
    if token.type == "$END":
        message = "the line ends too soon"
    elif token.type == "STRAY":
        hint = STRAYS.get(
            token[0], "outside strings, a spec uses ASCII names and Python's operators"
        )
        report.error(at, f"unexpected character {token[0]!r}", hint)
        return
    else:
        message = f"unexpected `{token}`"
    if first in ("param", "state", "total") and token.start_pos == tokens[:2][-1].start_pos:
        at, message = span_of(tokens[0]), f"a {first} must say whether the player sees it"
        hint = f"write `visible {first}` or `hidden {first}`"
    elif first in SHAPES:
        hint = f"the form is: {SHAPES[first]}"
    else:
        hint = "an update has the form NAME = EXPR, with =, += or -="
        if token.start_pos == tokens[:2][-1].start_pos and tokens[0].type == "NAME":
            at, message = span_of(tokens[0]), f"no line starts with `{first}`"
            hint = did_you_mean(first, SHAPES, hint)
    report.error(at, message, hint)
