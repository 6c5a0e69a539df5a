"""The top level of a spec to a `Family`."""

from attrs import evolve
from lark import Token

from vhd.compiler import ir
from vhd.compiler.check.conversions import number, unknown
from vhd.compiler.check.levels import in_drawing_order, lower_levels
from vhd.compiler.check.scope import PLAIN_TYPES, Scope, axes_of
from vhd.compiler.check.statements import Statements
from vhd.compiler.errors import START
from vhd.compiler.syntax.parser import Line
from vhd.compiler.syntax.tokens import SHAPES, span_of

REFERENCES = ("optimum", "baseline", "gap")
NAMED = ("set", "named_set", "param", "state", "total")
SINGLE = {
    "family": "open the file with `family NAME`",
    "objective": "add `maximize EXPR` or `minimize EXPR` before `play:`",
    "turns": "add `turns EXPR` before `play:`",
    "play": "end the file with a `play:` block",
}


def lower_family(lines: list[Line], scope: Scope) -> ir.Family:
    return _Declarations(lines, scope).family()


class _Declarations:
    def __init__(self, lines: list[Line], scope: Scope) -> None:
        self.lines, self.scope, self.report = lines, scope, scope.report
        self.statements = Statements(self.scope)
        self.expressions = self.statements.expressions
        self.symbols: list[ir.Symbol] = []
        self.drawn: list[ir.Define] = []
        self.initial: list[ir.Define] = []
        self.admits: list[ir.Expr] = []
        self.probes: list[tuple[ir.Tool, list[Token]]] = []
        self.strings: dict[ir.Symbol | None, list[Token]] = {}
        self.remarks: dict[str, list[Token]] = {}  # descriptions that have no place of their own
        self.indexes: dict[ir.Symbol | None, tuple[ir.Symbol, ...]] = {}
        self.name, self.maximize = "", True
        self.objective = self.turns = unknown(START)
        self.play: ir.Block = ()
        for line in reversed(lines):
            if line.tree and line.kind in NAMED:
                names = line.parts[1:-1] if line.kind == "named_set" else line.parts[1:2]
                self.scope.top_level_lines |= dict.fromkeys(map(str, names), line.span.line)

    def family(self) -> ir.Family:
        self._check_outline()
        for line in self.lines:
            if line.kind == "play":
                self.remarks["Play"] = line.take_strings()
                self.play = self.statements.block(line)
            elif line.kind == "probe":
                strings = line.take_strings()
                self.probes.append((self.statements.tools.probe(line, ir.Text(START)), strings))
            elif line.tree is None:
                self.scope.excuse(line)
            else:
                self._declare(line)
        # Last, since a description or a level may name what is declared after it.
        texts = {owner: self._description(owner) for owner in self.strings}
        written = [line for line in self.lines if line.tree and line.kind == "level"]
        levels = lower_levels(written, self.drawn, self.expressions)
        return ir.Family(
            span=self.lines[0].span if self.lines else START,
            name=self.name,
            description=self._with_remarks(texts.get(None, ir.Text(START))),
            symbols=tuple(self.symbols),
            descriptions={symbol: texts[symbol] for symbol in self.symbols},
            drawn=in_drawing_order(self.drawn, levels, self.report),
            levels=levels,
            initial=tuple(self.initial),
            maximize=self.maximize,
            objective=self.objective,
            turns=self.turns,
            admits=tuple(self.admits),
            probes=tuple(
                evolve(probe, description=self.scope.text(strings, probe.span))
                for probe, strings in self.probes
            ),
            play=self.play,
        )

    def _description(self, owner: ir.Symbol | None) -> ir.Text:
        with self.scope.nested():
            for index in self.indexes.get(owner, ()):
                if index.name and not self.scope.get(index.name):
                    self.scope.declare(index)
            return self.scope.text(self.strings[owner], owner.span if owner else START)

    def _with_remarks(self, description: ir.Text) -> ir.Text:
        parts = description.parts
        for topic, strings in sorted(self.remarks.items()):
            if told := self.scope.text(strings, START).parts:
                parts += (f"{' ' * bool(parts)}({topic}: ", *told, ")")
        return evolve(description, parts=parts)

    def _check_outline(self) -> None:
        if not self.lines:
            self.report.error(START, "the spec is empty", "`vhd new NAME` writes one to start from")
            return
        kinds = [line.kind for line in self.lines]
        misspelt = any(line.tree is None and line.kind not in NAMED for line in self.lines)
        misspelt |= "update" in kinds  # as in `turns = 9`
        for kind, hint in SINGLE.items():
            found = [line for line in self.lines if line.kind == kind]
            for extra in found[1:]:
                self.report.error(extra.span, f"a second {kind} line", "a spec has only one")
            if not found and not misspelt:
                before = [line for line in self.lines if line.kind == "play" and kind != "family"]
                at = (before or self.lines)[0].span
                self.report.error(at, f"the spec has no {kind}", hint)
        if "family" in kinds[1:] and kinds[0] != "family":
            self.report.error(self.lines[0].span, "`family` must come first", SINGLE["family"])
        if "play" in kinds[:-1] and kinds[-1] != "play":
            late = self.lines[kinds.index("play") + 1]
            self.report.error(late.span, "`play` must come last", "indent this line, or move it up")

    def _declare(self, line: Line) -> None:
        parts, owner = line.parts, None
        match line.kind:
            case "family":
                self.name = str(parts[0])
            case "set" | "named_set":
                owner = self._set(line)
            case "param" | "state":
                owner = self._value(line)
            case "total":
                owner = self._symbol(parts[1], "total", ir.REAL, parts[0])
                self.scope.declare(owner)
            case "objective":
                self.maximize = parts[0] == "maximize"
                value = self.expressions.scalar(parts[1])
                self.objective = number(value, "the objective", self.report)
            case "turns":
                self.turns = self.expressions.typed(parts[0], ir.INT, "`turns`")
            case "admit":
                self.admits.append(self._admit(line))
            case "level":
                pass
            case _:
                self._misplaced(line)
                return
        strings = line.take_strings()
        if owner or line.kind == "family":
            self.strings[owner] = strings
        elif line.kind in ("objective", "turns"):
            self.remarks[line.kind.title()] = strings
        self.statements.refuse_block(line)

    def _misplaced(self, line: Line) -> None:
        word = line.tokens[0]
        what = {"words": "a description", "update": "an update"}.get(line.kind, f"`{word}`")
        if line.kind == "update" and word in SHAPES:
            hint = f"the form is: {SHAPES[word]}"
        elif line.kind in ("update", "let", "var"):
            hint = "indent it into `play`, or declare it: visible param NAME: TYPE = EXPR"
        else:
            hint = "indent it under the line that it belongs to"
        self.report.error(line.span, f"{what} cannot stand at the top level", hint)

    def _symbol(self, name: Token, kind: ir.Kind, type_: ir.Type, shown: str) -> ir.Symbol:
        symbol = ir.Symbol(str(name), kind, span_of(name), type_, visible=shown == "visible")
        self.symbols.append(symbol)
        return symbol

    def _set(self, line: Line) -> ir.Symbol:
        ordered, name, *rest, _ = line.parts
        symbol = self._symbol(name, "set", ir.UNKNOWN, "visible")
        symbol.type, symbol.ordered = ir.Type(symbol.name, symbol), bool(ordered)
        if name in PLAIN_TYPES:
            self.report.error(span_of(name), f"`{name}` is a type's name", "choose another")
        if line.kind == "set":
            size = ir.Array(line.span, (), self.expressions.typed(rest[0], ir.INT, "a set's size"))
            self.drawn.append(ir.Define(line.span, symbol, size))
            return self.scope.declare(symbol)
        if ordered:
            hint = "drop `ordered`, or give a size: an ordered set's members are the ints 1..n"
            self.report.error(line.span, "an ordered set cannot name its members", hint)
        symbol.members = tuple(map(str, rest))
        count = ir.Array(line.span, (), ir.Const(line.span, ir.INT, len(rest)))
        self.drawn.append(ir.Define(line.span, symbol, count))
        self.scope.declare(symbol)
        for member in rest:
            self.scope.declare(ir.Symbol(str(member), "member", span_of(member), symbol.type))
        return symbol

    def _value(self, line: Line) -> ir.Symbol:
        shown, name, axes, type_name, tree, _ = line.parts
        kind: ir.Kind = "param" if line.kind == "param" else "state"
        symbol = self._symbol(name, kind, self.scope.type_named(type_name), shown)
        with self.scope.nested():
            self.indexes[symbol] = indexes = self.scope.indexes(axes)
            symbol.axes = axes_of(indexes)
            if kind == "param" and indexes:  # a cell may read earlier cells
                self.scope.frames[-1].setdefault(symbol.name, symbol)
            cell = self.expressions.cell(tree, indexes, symbol.type, f"`{name}`")
        defined = ir.Define(line.span, symbol, ir.Array(line.span, indexes, cell))
        (self.drawn if kind == "param" else self.initial).append(defined)
        return self.scope.declare(symbol)

    def _admit(self, line: Line) -> ir.Expr:
        with self.scope.nested():
            for name in REFERENCES:
                if name not in self.scope.top_level_lines:
                    self.scope.declare(ir.Symbol(name, "reference", line.span, ir.REAL))
                elif name in line.tokens:
                    message = f"`{name}` is ambiguous here: the spec declares that name too"
                    self.report.error(line.span, message, "rename the declaration")
            return evolve(self.expressions.condition(line.parts[0]), span=line.span)
