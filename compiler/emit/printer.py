"""Prints expressions in the language's own syntax, which the Python dialects build on."""

from collections.abc import Iterable, Sequence
from itertools import count

from vhd.compiler import ir
from vhd.compiler.support.builtins import BUILTINS

Printed = tuple[str, int]  # the text, and how tightly it binds

CONDITIONAL, OR, AND, NOT, COMPARISON, SUM, PRODUCT, SIGN, POWER, ATOM = range(10)
BINDING = {
    **dict.fromkeys(["<", "<=", ">", ">=", "==", "!="], COMPARISON),
    **dict.fromkeys(["+", "-"], SUM),
    **dict.fromkeys(["*", "/", "//", "%"], PRODUCT),
    "**": POWER,
}


def tuple_of(items: Iterable[str]) -> str:
    listed = list(items)
    return f"({listed[0]},)" if len(listed) == 1 else f"({', '.join(listed)})"


def _unused(stem: str, taken: set[str]) -> str:
    names = (f"{stem}{number}" if number > 1 else stem for number in count(1))
    return next(name for name in names if name not in taken)


class Printer:
    def __init__(self, family: ir.Family) -> None:
        self.family = family
        self.top_level = {n for symbol in family.symbols for n in (symbol.name, *symbol.members)}
        self.taken = self.top_level | {symbol.name for symbol in ir.bound_in(family)}
        self.given: dict[ir.Symbol, str] = {}
        for node in ir.walk(family):
            for index in ir.indexes_of(node):
                if not index.name:
                    near = ir.mentions(node) | ir.bound_in(node)
                    taken = self.top_level | {s.name or self.given.get(s, "") for s in near}
                    letter = index.over.name.strip("_0123456789")[:1].lower() or "i"
                    self.given[index] = _unused(letter, taken)
        self.taken.update(self.given.values())

    def fresh(self, stem: str) -> str:
        name = _unused(stem, self.taken)
        self.taken.add(name)
        return name

    def name(self, symbol: ir.Symbol) -> str:
        if not symbol.name and symbol not in self.given:
            self.given[symbol] = self.fresh("part")  # one that a pass has added
        return symbol.name or self.given[symbol]

    def text(self, value: ir.Expr, at_least: int = CONDITIONAL) -> str:
        text, binding = self.printed(value)
        return text if binding >= at_least else f"({text})"

    def listed(self, values: Iterable[ir.Expr]) -> str:
        return ", ".join(map(self.text, values))

    def printed(self, value: ir.Expr) -> Printed:
        match value:
            case ir.Const():
                text = self.constant(value)
                return text, SIGN if text.startswith("-") else ATOM
            case ir.Ref():
                return self.reference(value), ATOM
            case ir.SetFact():
                return self.set_fact(value), ATOM
            case ir.Call():
                return self.call(value)
            case ir.Logic():
                binding = AND if value.operator == "and" else OR
                operands = (self.text(operand, binding) for operand in value.operands)
                return f" {value.operator} ".join(operands), binding
            case ir.Conditional():
                then, test = self.text(value.then, OR), self.text(value.test, OR)
                return f"{then} if {test} else {self.text(value.otherwise)}", CONDITIONAL
            case ir.Reduce():
                return self.reduction(value), ATOM
        return self.other(value)

    def constant(self, value: ir.Const) -> str:
        members = value.type.set.members if value.type.set else ()
        return members[int(value.value)] if members else str(value.value).lower()

    def reference(self, ref: ir.Ref) -> str:
        return self.name(ref.symbol) + (f"[{self.listed(ref.indices)}]" if ref.indices else "")

    def set_fact(self, value: ir.SetFact) -> str:
        return f"{value.fact}({self.name(value.set)})"

    def call(self, call: ir.Call) -> Printed:
        sign, first = BUILTINS[call.function].written, call.operands[0]
        if not sign:
            return self.printed(first)
        if call.function == "not_":
            return f"not {self.text(first, NOT)}", NOT
        if call.function == "negate":
            return f"-{self.text(first, POWER)}", SIGN
        if sign not in BINDING:
            return f"{sign}({self.listed(call.operands)})", ATOM
        binding = BINDING[sign]
        left = self.text(first, binding + (binding in (COMPARISON, POWER)))
        return f"{left} {sign} {self.text(call.operands[1], binding + 1)}", binding

    def clauses(self, clauses: Sequence[ir.Symbol | ir.Expr]) -> str:
        return " ".join(
            f"for {self.name(clause)} in {self.name(clause.over)}"
            if isinstance(clause, ir.Symbol)
            else f"if {self.text(clause, OR)}"
            for clause in clauses
        )

    def reduction(self, value: ir.Reduce) -> str:
        default = f", default = {self.text(value.default)}" if value.default else ""
        return f"{value.function}({self.cells(value.body, value.clauses)}{default})"

    def cells(self, body: ir.Expr, clauses: tuple[ir.Symbol | ir.Expr, ...]) -> str:
        """`d[p, :]` or `d` where the spec wrote that, and a generator otherwise."""
        unnamed = [c for c in clauses if isinstance(c, ir.Symbol) and not c.name]
        if isinstance(body, ir.Ref) and list(clauses) == unnamed:
            axes = [
                ":" if isinstance(i, ir.Ref) and i.symbol in unnamed else self.text(i)
                for i in body.indices
            ]
            if axes.count(":") == len(unnamed):
                return self.name(body.symbol) + f"[{', '.join(axes)}]" * (len(axes) > len(unnamed))
        return f"{self.text(body)} {self.clauses(clauses)}".rstrip()

    def other(self, value: ir.Expr) -> Printed:
        match value:
            case ir.Within():
                return self.printed(value.operand)
            case ir.Entry():
                return f"[{self.listed(value.items)}][{self.name(value.index)}]", ATOM
            case ir.Bind():
                meaning = f"{self.name(value.symbol)} = {self.text(value.value)}"
                return f"({self.text(value.body)} with {meaning})", ATOM
        assert isinstance(value, ir.Draw)
        operands = [self.text(operand) for operand in value.operands] or [value.type.name]
        if weights := value.weights:
            operands.append(f"[{self.text(weights.cell)} {self.clauses(weights.indexes)}]")
        return f"{value.distribution}({', '.join(operands)})", ATOM


def template(text: ir.Text) -> str:
    """The text as a `str.format` template, with one field for each placeholder."""
    return "".join(
        part.replace("{", "{{").replace("}", "}}")
        if isinstance(part, str)
        else f"{{{part.symbol.name}}}"
        for part in text.parts
    )
