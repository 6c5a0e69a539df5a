"""Prints expressions in the language's own syntax, which the Python dialects build on."""

from collections.abc import Iterable, Sequence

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


def spec_names(family: ir.Family) -> set[str]:
    symbols = {*family.symbols, *ir.mentions(family)}
    for node in ir.walk(family):
        match node:
            case ir.Define(symbol=one) | ir.Argument(symbol=one) | ir.Loop(over=ir.Symbol() as one):
                symbols.add(one)
        for bound in getattr(node, "indexes", ()) + getattr(node, "clauses", ()):
            if isinstance(bound, ir.Symbol):
                symbols.add(bound)
    return {name for symbol in symbols for name in (symbol.name, *symbol.members)}


class Printer:
    def __init__(self, family: ir.Family) -> None:
        self.family = family
        self.taken = spec_names(family)
        self.given: dict[ir.Symbol, str] = {}

    def fresh(self, stem: str) -> str:
        name, count = stem, 1
        while name in self.taken:
            count += 1
            name = f"{stem}{count}"
        self.taken.add(name)
        return name

    def name(self, symbol: ir.Symbol) -> str:
        if not symbol.name and symbol not in self.given:
            is_index = symbol.kind == "index"
            letter = symbol.over.name.strip("_0123456789")[:1].lower() if is_index else "part"
            self.given[symbol] = self.fresh(letter or "i")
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
        return f"{value.function}({self.text(value.body)} {self.clauses(value.clauses)}{default})"

    def other(self, value: ir.Expr) -> Printed:
        match value:
            case ir.Within():
                return self.printed(value.operand)
            case ir.Entry():
                return f"[{self.listed(value.items)}][{self.name(value.index)}]", ATOM
            case ir.Bind():
                return f"({self.text(value.body)} with {self.name(value.symbol)} = {self.text(value.value)})", ATOM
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
