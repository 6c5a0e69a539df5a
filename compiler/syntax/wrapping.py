"""Spaces the tokens of one logical line, and breaks it inside brackets if it is too long."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from lark import Token

from vhd.compiler.syntax.parser import Line
from vhd.compiler.syntax.tokens import CLOSERS

WIDTH = 100
INDENT = "    "
MAX_WRAPPED_DEPTH = 18  # further in, a break would gain no room
# A line breaks before the operators that bind least.
BINDING = {
    operator: rank
    for rank, operators in enumerate(
        ["for", "if else", "or", "and", "< <= > >= == !=", "+ -", "* / // %"]
    )
    for operator in operators.split()
}
OPENS_A_VALUE = ("=", "+=", "-=")
KEYWORD_THEN_VALUE = (
    "objective",
    "turns",
    "admit",
    "cost",
    "limit",
    "if",
    "elif",
    "repeat",
    "require",
)


class Word(NamedTuple):
    text: str
    spaced: bool = False  # whether a space comes before it
    is_sign: bool = False
    opens_index: bool = False


Words = Sequence[Word]


def words_of(line: Line, tokens: list[Token]) -> list[Word]:
    assert line.tree
    names, signs = set(), set()
    for node in line.tree.iter_subtrees():
        own = [child for child in node.children if isinstance(child, Token)]
        names |= {token.start_pos for token in own if token.type == "NAME"}
        if node.data == "unary":
            signs.add(own[0].start_pos)
    words = [Word(str(tokens[0]))]
    for before, token in pairwise(tokens):
        applies = token in ("(", "[") and before.start_pos in names
        tight = (
            applies
            or token in (",", ":", "..", *CLOSERS.values())
            or before in ("..", *CLOSERS)
            or before.start_pos in signs
        )
        spaced = not tight or (before, token) == (",", ":")
        words.append(Word(str(token), spaced, token.start_pos in signs, applies and token == "["))
    return words


def joined(words: Words, depth: int) -> str:
    return INDENT * depth + "".join(" " * word.spaced + word.text for word in words).lstrip()


def wrapped(kind: str, words: Words, depth: int) -> list[str]:
    if kind in ("level", "reveal") or _stays_whole(words, depth):
        return [joined(words, depth)]
    start, end = _value_start(kind, words), len(words) - (words[-1].text == ":")
    too_long = len(joined(words, depth)) > WIDTH and not _has_open_list(words)
    if too_long and start and _breaks(words[start:end]):
        value = [words[start]._replace(spaced=False), *words[start + 1 : end]]
        words = [*words[:start], Word("(", spaced=True), *value, Word(")"), *words[end:]]
    return _at_a_bracket(words, depth)


def _has_open_list(words: Words) -> bool:
    """A comma before a closing bracket asks for the list to stay open."""
    return any(a.text == "," and b.text in CLOSERS.values() for a, b in pairwise(words))


def _stays_whole(words: Words, depth: int) -> bool:
    fits = len(joined(words, depth)) <= WIDTH
    return depth > MAX_WRAPPED_DEPTH or (fits and not _has_open_list(words))


def _outermost(words: Words) -> Iterator[int]:
    """The positions that are inside no bracket, the outermost brackets included."""
    depth = 0
    for k, word in enumerate(words):
        depth -= word.text in CLOSERS.values()
        if not depth:
            yield k
        depth += word.text in CLOSERS


def _value_start(kind: str, words: Words) -> int:
    """Where the expression that ends the line starts, or 0 if there is none."""
    if kind in KEYWORD_THEN_VALUE:
        return 1
    openers = ("if",) if kind == "default" else OPENS_A_VALUE
    return next((k + 1 for k in _outermost(words) if words[k].text in openers), 0)


def _breaks(words: Words) -> list[int]:
    """The best positions at which to start new lines, outside any bracket."""
    outer = list(_outermost(words))
    if commas := [k + 1 for k in outer[:-1] if words[k].text == ","]:
        return commas
    ranks: dict[int, int] = {}
    in_clauses = False
    for k in outer[1:]:
        text = words[k].text
        in_clauses |= text == "for"
        if text in BINDING and not words[k].is_sign:
            ranks[k] = BINDING["for" if in_clauses and text == "if" else text]
    loosest = min(ranks.values(), default=0)
    return [k for k, rank in ranks.items() if rank == loosest]


def _at_a_bracket(words: Words, depth: int) -> list[str]:
    pairs = [
        (start, end)
        for start, end in pairwise(_outermost(words))
        if end > start + 1
        and (not words[start].opens_index or _has_open_list(words[start : end + 1]))
    ]
    if not pairs or _stays_whole(words, depth):
        return [joined(words, depth)]
    start, end = max(pairs, key=lambda p: (_has_open_list(words[p[0] : p[1] + 1]), p[1] - p[0]))
    inside = words[start + 1 : end]
    rows = _inside(inside, depth + 1, one_a_line=inside[-1].text == ",")
    return [joined(words[: start + 1], depth), *rows, joined(words[end:], depth)]


def _inside(words: Words, depth: int, one_a_line: bool = False) -> list[str]:
    if not one_a_line and _stays_whole(words, depth):
        return [joined(words, depth)]
    breaks = _breaks(words)
    if not breaks:
        return _at_a_bracket(words, depth)
    pieces = [words[start:end] for start, end in pairwise([0, *breaks, len(words)])]
    if all(sum(word.text != "," and not word.is_sign for word in piece) == 1 for piece in pieces):
        return _filled(pieces, depth)
    return [row for piece in pieces for row in _inside(piece, depth)]


def _filled(items: list[Words], depth: int) -> list[str]:
    """Plain numbers and names, as many to a line as fit."""
    rows = [joined(items[0], depth)]
    for item in items[1:]:
        longer = f"{rows[-1]} {joined(item, 0)}"
        rows[-1:] = [longer] if len(longer) <= WIDTH else [rows[-1], joined(item, depth)]
    return rows
