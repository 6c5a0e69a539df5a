"""Which names mean what, at the line being checked."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from lark import Token

from vhd.compiler import ir
from vhd.compiler.errors import Report, Span, did_you_mean
from vhd.compiler.syntax.parser import Line
from vhd.compiler.syntax.tokens import span_of, string_value

Tree = Any  # a Lark tree, whose children the grammar fixes

PLAIN_TYPES = {"bool": ir.BOOL, "int": ir.INT, "real": ir.REAL}
FOREIGN_NAMES = {"True": "true", "False": "false", "float": "real", "integer": "int"}
_PLACEHOLDER = re.compile(r"\{\{|\}\}|\{([A-Za-z_][A-Za-z0-9_]*)\}")


class Scope:
    def __init__(self, report: Report) -> None:
        self.report = report
        self.frames: list[dict[str, ir.Symbol]] = [{}]
        self.top_level_lines: dict[str, int] = {}
        self.meanings: dict[Span, ir.Symbol] = {}  # of each name as written, for editors

    @contextmanager
    def nested(self) -> Iterator[None]:
        self.frames.append({})
        try:
            yield
        finally:
            self.frames.pop()

    def get(self, name: str) -> ir.Symbol | None:
        return next((frame[name] for frame in reversed(self.frames) if name in frame), None)

    def declare(self, symbol: ir.Symbol) -> ir.Symbol:
        earlier = self.get(symbol.name)
        clash = ""
        if earlier and earlier.kind != "broken":
            clash = f"is already declared, on line {earlier.span.line}"
        elif self.frames[1:] and symbol.name in self.top_level_lines and not earlier:
            clash = f"is also declared on line {self.top_level_lines[symbol.name]}"
        if clash and symbol.kind != "index":
            hint = "choose another name; only a generator's variable may shadow one"
            self.report.error(symbol.span, f"`{symbol.name}` {clash}", hint)
        self.frames[-1][symbol.name] = symbol
        if symbol.kind != "reference":
            self.meanings[symbol.span] = symbol
        return symbol

    def excuse(self, line: Line) -> None:
        """Declares whatever a line that failed to parse may have meant to, to spare echoes."""
        for token in line.tokens:
            if token.isidentifier() and not self.get(token):
                self.frames[-1][str(token)] = ir.Symbol(str(token), "broken", span_of(token))

    def resolve(self, name: str, span: Span) -> ir.Symbol | None:
        """None if the name is unknown, which is reported, or stands for an earlier error."""
        symbol = self.get(name)
        if symbol is None:
            if self.top_level_lines.get(name, 0) >= span.line:
                message = f"`{name}` is used before it is declared"
                hint = f"it is declared on line {self.top_level_lines[name]}; declare it first"
            else:
                known = [n for frame in self.frames for n, s in frame.items() if s.kind != "broken"]
                message = f"unknown name `{name}`"
                hint = did_you_mean(name, known, "declare it first; in play, with `let` or `var`")
                if (axis := self.get("")) and axis.type.set and len(name) == 1:
                    hint = f"name the axis's member: [{name} in {axis.over.name}]"
                if name in FOREIGN_NAMES:
                    hint = f"did you mean {FOREIGN_NAMES[name]}?"
            self.report.error(span, message, hint)
        if symbol is None or symbol.kind == "broken":
            return None
        self.meanings[span] = symbol
        return symbol

    def set_named(self, token: Token) -> ir.Symbol:
        # An index may shadow a set's name, but only a set can stand here.
        symbol = self.frames[0].get(token)
        if symbol is None or symbol.kind != "set":
            symbol = self.resolve(token, span_of(token))
        if symbol and symbol.kind == "set":
            self.meanings[span_of(token)] = symbol
            return symbol
        if symbol:
            hint = "name a set; `repeat N:` loops a number of times"
            if symbol.axes:
                hint = f"name the set that it runs over, {symbol.axes[0].name}"
            self.report.error(span_of(token), f"`{token}` is not a set", hint)
        return ir.Symbol(str(token), "broken", span_of(token))

    def type_named(self, token: Token) -> ir.Type:
        if token in PLAIN_TYPES:
            return PLAIN_TYPES[token]
        if not self.get(token) and token not in self.top_level_lines:
            sets = [name for name, symbol in self.frames[0].items() if symbol.kind == "set"]
            hint = did_you_mean(
                FOREIGN_NAMES.get(token, token),
                [*PLAIN_TYPES, *sets],
                "a type is bool, int, real or a set's name",
            )
            self.report.error(span_of(token), f"unknown type `{token}`", hint)
            return ir.UNKNOWN
        return self.set_named(token).type

    def index(self, name: Token | None, over: Token, kind: ir.Kind = "index") -> ir.Symbol:
        members = self.set_named(over)
        if name is None:
            unnamed = self.frames[-1][""] = unnamed_index(members, span_of(over))
            return unnamed
        member = ir.Type(members.name, members) if members.kind == "set" else ir.UNKNOWN
        return self.declare(ir.Symbol(str(name), kind, span_of(name), member))

    def indexes(self, axes: Tree) -> tuple[ir.Symbol, ...]:
        """Declares the variables of a declaration's axes."""
        indexes = tuple(self.index(*axis.children) for axis in axes.children)
        for k, index in enumerate(indexes):
            if index.name and index.name in (earlier.name for earlier in indexes[:k]):
                self.report.error(index.span, f"`{index.name}` names two axes", "rename one")
        return indexes

    def text(self, strings: list[Token], span: Span) -> ir.Text:
        parts: list[str | ir.Ref] = []
        for k, token in enumerate(strings):
            content, done = " " * bool(k) + string_value(token), 0
            if cell := re.search(r"(?<!\{)\{\w+\[[^{}]*\]\}", content):
                hint = "name the cell with `let` first, or double the braces to show them"
                self.report.error(span_of(token), f"{cell[0]} is not a placeholder", hint)
            for found in _PLACEHOLDER.finditer(content):
                parts.append(content[done : found.start()])
                parts.append(self._placeholder(found[1], token) if found[1] else found[0][0])
                done = found.end()
            parts.append(content[done:])
        return ir.Text(span, tuple(part for part in parts if part != ""))

    def _placeholder(self, name: str, token: Token) -> str | ir.Ref:
        line, start = span_of(token).line, span_of(token).column + token.find(f"{{{name}}}") + 1
        span = Span(line, start, line, start + len(name))
        symbol = self.resolve(name, span)
        if symbol and (symbol.axes or symbol.kind == "set"):
            hint = "a placeholder stands for a visible scalar or a loop variable"
            self.report.error(span, f"`{name}` is not a scalar", hint)
        elif symbol and symbol.kind == "member":
            return name
        elif symbol:
            return ir.Ref(span, symbol.type, symbol)
        return ""


def unnamed_index(members: ir.Symbol, span: Span) -> ir.Symbol:
    return ir.Symbol("", "index", span, members.type)


def axes_of(indexes: tuple[ir.Symbol, ...]) -> tuple[ir.Symbol, ...]:
    return tuple(index.type.set or ir.Symbol("?", "broken", index.span) for index in indexes)
