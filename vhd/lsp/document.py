"""What an editor asks about one text. Lines and columns count from 1, in characters."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from vhd.compiler import ir
from vhd.compiler.check import analyse
from vhd.compiler.check.advice import find_warnings
from vhd.compiler.check.routes import find_routes
from vhd.compiler.errors import Diagnostic, Span
from vhd.compiler.syntax.tokens import RESERVED, SHAPES
from vhd.lsp.vocabulary import FUNCTIONS, KEYWORDS

TOP_LEVEL = ("set", "member", "param", "state", "total")
# A string or a comment is matched whole, so that the words in it are passed over.
_PIECE = re.compile(r'"(?:\\.|[^"\\])*"?|#.*|\w+')


class Suggestion(NamedTuple):
    label: str
    kind: str  # a symbol's kind, or action, function or keyword
    detail: str
    help: str


class Document:
    def __init__(self, text: str) -> None:
        self.text = text
        self.rows = re.split(r"\r\n?|\n", text)
        self.source = "\n".join(self.rows).removeprefix("\ufeff")
        self.family, self.errors, self.meanings = analyse(self.source)
        self.tools = {t.name: t for t in ir.find(self.family, ir.Tool)}

    def diagnostics(self) -> list[Diagnostic]:
        return self.errors or (find_warnings(self.family) if self.family else [])

    def _piece(self, line: int, column: int) -> re.Match[str] | None:
        row = self.rows[line - 1] if line <= len(self.rows) else ""
        return next((m for m in _PIECE.finditer(row) if m.start() < column <= m.end() + 1), None)

    def symbol_at(self, line: int, column: int) -> ir.Symbol | None:
        for span, symbol in self.meanings.items():
            if span.line == line and span.column <= column <= span.end_column:
                return symbol
        return None

    def definition(self, line: int, column: int) -> Span | None:
        if symbol := self.symbol_at(line, column):
            return None if symbol.kind == "reference" else symbol.span
        piece = self._piece(line, column)
        if piece and (tool := self.tools.get(piece[0])):
            row = self.rows[tool.span.line - 1]
            name = re.search(rf"\b{tool.name}(?=\s*\()", row)
            start = name.start() + 1 if name else tool.span.column
            return Span(tool.span.line, start, tool.span.line, start + len(tool.name))
        return None

    def references(self, line: int, column: int) -> list[Span]:
        symbol = self.symbol_at(line, column)
        return sorted(span for span, meant in self.meanings.items() if meant is symbol)

    def hover(self, line: int, column: int) -> str | None:
        """Markdown."""
        symbol, piece = self.symbol_at(line, column), self._piece(line, column)
        word = piece[0] if piece else ""
        if symbol and symbol.kind != "reference":
            form, about = _declaration(symbol), _escaped(self._description(symbol))
            if self.family and not self.errors and not symbol.visible:
                routes = find_routes(self.family)[symbol]
                told = "".join(f"\n- line {r.span.line}: {r.describe()}" for r in routes)
                about += f"\n\nHow it reaches the player:{told or ' by no route.'}"
        elif word in self.tools:
            tool = self.tools[word]
            form, about = _signature(tool), _escaped(tool.description.written)
        elif word in FUNCTIONS:
            form, about = FUNCTIONS[word]
        elif word in KEYWORDS:
            form, about = SHAPES.get(word, word), KEYWORDS[word]
        else:
            return None
        return f"```vhd-play\n{form}\n```\n{about}".rstrip()

    def _description(self, symbol: ir.Symbol) -> str:
        text = self.family.descriptions.get(symbol) if self.family else None
        return text.written if text else ""

    def completions(self, line: int, column: int) -> list[Suggestion]:
        typed = self.rows[line - 1][: column - 1] if line <= len(self.rows) else ""
        last = [*(m[0] for m in _PIECE.finditer(typed) if m.end() == len(typed)), ""][0]
        in_string = last.startswith('"') and not re.fullmatch(r'"(?:\\.|[^"\\])*"', last)
        if last.startswith("#") or (in_string and not re.search(r"\{\w*$", last)):
            return []
        if re.fullmatch(r"\s*default\s+\w*", typed):
            actions = self.family.actions if self.family else []
            return [
                Suggestion(a.name, "action", _signature(a), a.description.written) for a in actions
            ]
        symbols = {symbol.name: symbol for symbol in self._in_scope(line) if symbol.name}
        found = [
            Suggestion(name, symbol.kind, _declaration(symbol), self._description(symbol))
            for name, symbol in symbols.items()
            if not in_string or (symbol.visible and not symbol.axes and symbol.kind != "set")
        ]
        if not in_string:
            found += [Suggestion(name, "function", *about) for name, about in FUNCTIONS.items()]
            for word in sorted({*KEYWORDS, *RESERVED} - set(symbols)):
                found.append(
                    Suggestion(word, "keyword", SHAPES.get(word, ""), KEYWORDS.get(word, ""))
                )
        return found

    def _in_scope(self, line: int) -> Iterator[ir.Symbol]:
        """Goes by indentation, since the line that is being typed seldom parses."""
        if line > len(self.rows):
            return
        earlier, enclosing = set(), set()
        depth = _indent(self.rows[line - 1])
        for number in range(line - 1, 0, -1):
            row = self.rows[number - 1]
            if row.strip() and row.lstrip()[0] not in "#)]" and _indent(row) <= depth:
                earlier.add(number)
                if _indent(row) < depth:
                    enclosing.add(number)
                depth = _indent(row)
        for span, symbol in self.meanings.items():
            if span != symbol.span:
                continue
            start = span.line
            while symbol.kind == "argument" and start > 1 and not self._opens_tool(start):
                start -= 1
            places = {"let": earlier, "var": earlier, "index": {line}}.get(symbol.kind, enclosing)
            if start in places or (symbol.kind in TOP_LEVEL and start < line):
                yield symbol

    def _opens_tool(self, line: int) -> bool:
        return any(tool.span.line == line for tool in self.tools.values())


def _indent(row: str) -> int:
    return len(row) - len(row.lstrip())


def _typed(symbol: ir.Symbol) -> str:
    axes = f"[{', '.join(axis.name for axis in symbol.axes)}]" if symbol.axes else ""
    return f"{symbol.name}{axes}: {symbol.type.name}"


def _declaration(symbol: ir.Symbol) -> str:
    seen = "visible" if symbol.visible else "hidden"
    match symbol.kind:
        case "set":
            members = f" = {{{', '.join(symbol.members)}}}" if symbol.members else ""
            return f"{'ordered ' * symbol.ordered}set {symbol.name}{members}"
        case "total":
            return f"{seen} total {symbol.name}"
        case "param" | "state":
            return f"{seen} {symbol.kind} {_typed(symbol)}"
        case "let" | "var":
            return f"{symbol.kind} {_typed(symbol)}"
    return _typed(symbol)


def _signature(tool: ir.Tool) -> str:
    return f"{tool.name}({', '.join(_typed(argument.symbol) for argument in tool.arguments)})"


def _escaped(text: str) -> str:
    """A description stays text in Markdown."""
    return re.sub(r"[\\`*_\[\]<>#!&|~]", r"\\\g<0>", text)
