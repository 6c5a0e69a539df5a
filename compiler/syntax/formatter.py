"""Gives a spec the one layout. Comments, and the groups that blank lines make, are kept."""

from collections import defaultdict
from contextlib import suppress
from itertools import groupby, pairwise, takewhile

from lark import Token, Tree

from vhd.compiler.errors import Abandoned, CompileError, Report, VhdError
from vhd.compiler.syntax.parser import Line, parse
from vhd.compiler.syntax.tokens import CLOSERS, grammar, span_of
from vhd.compiler.syntax.wrapping import INDENT, WIDTH, Word, joined, words_of, wrapped

DESCRIBED_BELOW = ("family", "probe", "play", "action", "or_action")
END = None  # stands for a token after the last one


def format_source(source: str, path: str) -> str:
    """The text must parse; it need not pass the other checks."""
    lines = _parsed(source, path)
    writer = _Writer(source)
    writer.block(lines, 0)
    writer.lead_in(END, 0)
    text = "\n".join(writer.rows).strip("\n") + "\n" * bool(writer.rows)
    with suppress(CompileError):
        if _meaning(_parsed(text, path)) == _meaning(lines) and _comments(text) == _comments(
            source
        ):
            return text
    raise VhdError(f"{path} is left as it is, since its formatted text would not mean the same")


def _parsed(source: str, path: str) -> list[Line]:
    report = Report()
    with suppress(Abandoned):
        lines = parse(source, report)
    if report.found:
        raise CompileError(sorted(report.found), path, source)
    return lines


def _split(line: Line) -> tuple[list[Token], list[Token], list[Line]]:
    """A line's code, the strings that end it or open its block, and the rest of its block."""
    assert line.tree
    code = list(takewhile(lambda token: token.type != "STRING", line.tokens))
    last = line.tree.children[-1] if line.tree.children else None
    takes_strings = isinstance(last, Tree) and last.data == "words"
    below = list(
        takewhile(lambda b: takes_strings and b.kind == "words" and not b.block, line.block)
    )
    strings = line.tokens[len(code) :] + [token for row in below for token in row.tokens]
    return code, strings, line.block[len(below) :]


def _meaning(lines: list[Line]) -> list[object]:
    meaning: list[object] = []
    for line in lines:
        assert line.tree
        code, strings, block = _split(line)
        parts = [p for p in line.tree.children if not (isinstance(p, Tree) and p.data == "words")]
        meaning.append((line.kind, parts if code else [], strings, _meaning(block)))
    return meaning


def _comments(source: str) -> list[str]:
    return [token.rstrip() for token in grammar().lex(source) if token.type == "COMMENT"]


class _Writer:
    def __init__(self, source: str) -> None:
        self.rows: list[str] = []
        self.columns: list[int] = []  # where each open block began in the source
        # By a token's position: the comments and blank lines (None) above it, and its comment.
        self.above: dict[int | None, list[Token | None]] = defaultdict(list)
        self.beside: dict[int | None, str] = defaultdict(str)
        waiting: list[Token | None] = []
        previous = None
        for token in grammar().lex(source):
            if token.type == "NEWLINE":
                continue
            gap = span_of(token).line - span_of(previous).line if previous else 1
            waiting += [None] * (gap > 1)
            if token.type != "COMMENT":
                self.above[token.start_pos], waiting = waiting, []
            elif previous and not gap:
                self.beside[previous.start_pos] = f"  {token.rstrip()}"
            else:
                waiting.append(token)
            previous = token
        self.above[END] = waiting

    def comments_above(self, token: Token) -> list[Token]:
        return [comment for comment in self.above[token.start_pos] if comment]

    def lead_in(self, token: Token | None, depth: int) -> None:
        """Writes what stands above a line. A comment indented further stays with the last block."""
        column = span_of(token).column if token else 1
        for comment in self.above[token.start_pos if token else END]:
            if comment is None:
                self.rows.append("")
                continue
            at = span_of(comment).column
            own = sum(start <= at for start in self.columns) - 1 if at > column else depth
            self.rows.append(INDENT * max(depth, own) + comment.rstrip())
        self.columns[depth:] = [column]

    def block(self, lines: list[Line], depth: int) -> None:
        for line in lines:
            code, strings, block = _split(line)
            self.lead_in(line.tokens[0], depth)
            if code:
                self.code(line, code, depth)
                self.strings(line.kind, code[-1], strings, depth + 1)
            else:
                comment = self.beside[strings[-1].start_pos]
                self.rows.append(INDENT * depth + " ".join(strings) + comment)
            self.block(block, depth + 1)

    def code(self, line: Line, tokens: list[Token], depth: int) -> None:
        words = words_of(line, tokens)
        inside = (self.beside[a.start_pos] or self.comments_above(b) for a, b in pairwise(tokens))
        if any(inside):
            self.as_broken(tokens, words, depth)
        else:
            self.rows += wrapped(line.kind, words, depth)

    def as_broken(self, tokens: list[Token], words: list[Word], depth: int) -> None:
        """Comments inside brackets speak of the author's lines, so those are kept."""
        opened_at: list[int] = []  # the depth of the row that holds each open bracket
        for _, pairs in groupby(zip(tokens, words), key=lambda pair: pair[0].line):
            row, row_words = zip(*pairs)
            inner = opened_at[-1] + 1 if opened_at else depth
            own = inner - (row[0] in CLOSERS.values())
            if row[0] is not tokens[0]:
                self.rows += [INDENT * inner + c.rstrip() for c in self.comments_above(row[0])]
            comment = self.beside[row[-1].start_pos] * (row[-1] is not tokens[-1])
            self.rows.append(joined(row_words, own) + comment)
            for token in row:
                if token in CLOSERS:
                    opened_at.append(own)
                elif token in CLOSERS.values():
                    opened_at.pop()

    def strings(self, kind: str, last_of_code: Token, strings: list[Token], depth: int) -> None:
        comment = self.beside[last_of_code.start_pos]
        if len(strings) == 1 and kind not in DESCRIBED_BELOW:
            inline, own = f"{self.rows[-1]} {strings[0]}", self.beside[strings[0].start_pos]
            is_free = not (comment and own) and not self.comments_above(strings[0])
            if is_free and (len(inline) <= WIDTH or kind == "say"):
                self.rows[-1] = inline + comment + own
                return
        self.rows[-1] += comment
        for string in strings:
            self.lead_in(string, depth)
            self.rows.append(INDENT * depth + string + self.beside[string.start_pos])
