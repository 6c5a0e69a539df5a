"""Parses each logical line with the grammar, and nests the lines by their indentation."""

from typing import Any

from attrs import define, evolve, field
from lark import Token, Tree, UnexpectedToken

from vhd.compiler.errors import START, Abandoned, Report, Span
from vhd.compiler.syntax.joining import indent_of, logical_lines
from vhd.compiler.syntax.mistakes import explain, is_vhdl
from vhd.compiler.syntax.tokens import CLOSERS, RESERVED, Node, grammar, span_of

MAX_SOURCE_CHARACTERS = 1_000_000
MAX_EXPRESSION_DEPTH = 100
MAX_BLOCK_DEPTH = 16
HEADERS = ("if", "elif", "else", "for", "repeat", "action", "or", "probe")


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
    def parts(self) -> list[Any]:
        return list(self.tree.children) if self.tree else []

    def take_strings(self) -> list[Token]:
        """The strings that end the line and open its block. The block keeps the rest."""
        strings = [string for words in self.parts[-1:] for string in words.children]
        while self.block and self.block[0].kind == "words" and not self.block[0].block:
            strings += self.block.pop(0).parts
        return strings

    @property
    def span(self) -> Span:
        first, last = span_of(self.tokens[0]), span_of(self.tokens[-1])
        return Span(first.line, first.column, last.end_line, last.end_column)


def parse(source: str, report: Report) -> list[Line]:
    """The top-level lines, each with its block. None at all, if the text is not a spec."""
    if len(source) > MAX_SOURCE_CHARACTERS:
        message = f"the spec is longer than {MAX_SOURCE_CHARACTERS:,} characters"
        report.error(START, message, "give large tables as data, with --data")
        return []
    if is_vhdl(source):
        report.error(
            START, "this is VHDL, not a vhd-play spec: the two share the extension .vhd", ""
        )
        return []
    rows = source.split("\n")
    top: list[Line] = []
    open_blocks = [("", top)]
    for tokens, balanced in logical_lines(source, rows, report):
        indent = indent_of(rows, tokens[0])
        line = _parse_line(tokens, report) if balanced else Line(tokens, None)
        outer, siblings = open_blocks[-1]
        if indent != outer and indent.startswith(outer) and siblings:
            if len(open_blocks) > MAX_BLOCK_DEPTH:
                message = f"blocks nest more than {MAX_BLOCK_DEPTH} deep"
                report.error(line.span, message, "join conditions with `and`, or use `elif`")
                continue
            if siblings[-1].block:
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


def _updates(tokens: list[Token]) -> bool:
    return tokens[0] not in RESERVED and len(tokens) > 1 and tokens[1] in ("=", "+=", "-=", "[")


def _is_an_item(tokens: list[Token], k: int) -> bool:
    return 0 < k < len(tokens) - 1 and tokens[k - 1] == tokens[k + 1] == ","


def _parse_line(tokens: list[Token], report: Report) -> Line:
    if tokens[0] in HEADERS and not _updates(tokens):
        depth = 0
        for k, token in enumerate(tokens[:-1]):
            depth += (token in CLOSERS) - (token in CLOSERS.values())
            if token == ":" and not depth:
                rest = tokens[k + 1 :]
                if rest[0].type == "STRING" or (rest[0] in HEADERS and not _updates(rest)):
                    break
                header, inner = _parse_line(tokens[: k + 1], report), _parse_line(rest, report)
                return evolve(header, block=[inner]) if inner.tree else Line(tokens, None)
    parser: Any = grammar().parse_interactive()
    try:
        for k, token in enumerate(tokens):
            is_word = token.isidentifier() and token.type != "STRAY" and token not in RESERVED
            if is_word and (token.type not in parser.choices() or (k == 0 and _updates(tokens))):
                token = token.update(type="NAME")
            elif token.type in ("INT", "REAL") and _is_an_item(tokens, k):
                token = token.update(type=f"{token.type}_ITEM")
            parser.feed_token(token)
        tree = parser.feed_eof(tokens[-1])
    except UnexpectedToken as error:
        explain(error.token, tokens, report)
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
