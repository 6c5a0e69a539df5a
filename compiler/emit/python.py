"""Writes plain Python for expressions on ordinary numbers, and lays out lines of code."""

import builtins
import keyword
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from attrs import evolve

from vhd.compiler import ir
from vhd.compiler.emit.printer import (
    ATOM,
    BINDING,
    COMPARISON,
    CONDITIONAL,
    NOT,
    SUM,
    Printed,
    Printer,
)
from vhd.compiler.passes.facts import can_compound
from vhd.compiler.passes.invariants import lift_invariants
from vhd.compiler.support import scalar
from vhd.compiler.support.builtins import BUILTINS

RESERVED = {
    *keyword.kwlist,
    *(name for name in BUILTINS if not hasattr(builtins, name)),
    *scalar.__all__,
    *["abs", "all", "any", "float", "int", "len", "list", "max", "min", "range", "sum"],
    *["tuple", "zip", "data", "dp", "milp", "rng", "shown", "source"],
}
ARITHMETIC = ("add", "subtract", "multiply", "divide", "negate")
# Each order of reals as `at_most`: whether the operands change places, and whether it is negated.
ORDERS = {
    "at_most": (False, False),
    "at_least": (True, False),
    "greater": (False, True),
    "less": (True, True),
}
_STRING_OR_WORD = re.compile(r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|\.?\w+""")


class Python(Printer):
    def __init__(self, family: ir.Family) -> None:
        super().__init__(family)
        self.taken |= RESERVED
        self.renamed: dict[str, str] = {}
        self.lines: list[str] = []
        self.depth = 0

    def name(self, symbol: ir.Symbol) -> str:
        name = symbol.name
        # Names with a leading underscore are the emitter's own. An index that shadows a set's
        # name would hide the set from the loops inside it.
        if (
            name in RESERVED
            or name[:1] == "_"
            or (symbol.kind == "index" and name in self.top_level)
        ):
            key = f"{symbol.kind == 'index'}{name}"
            if key not in self.renamed:
                self.renamed[key] = self.fresh(f"v{name}" if name[0] == "_" else f"{name}_")
            return self.renamed[key]
        return super().name(symbol)

    def write(self, code: str, origin: ir.Node | None = None) -> None:
        """The comment lets the runtime trace an exception back to the spec."""
        comment = f"  # line {origin.span.line}" if origin else ""
        self.lines.append("    " * self.depth * bool(code) + code + comment)

    @contextmanager
    def indented(self, header: str, origin: ir.Node | None = None) -> Iterator[None]:
        if header.startswith("def "):
            self.write("")
        self.write(header, origin)
        self.depth += 1
        length = len(self.lines)
        yield
        if len(self.lines) == length:
            self.write("pass")
        self.depth -= 1

    def take_lines(self) -> list[str]:
        lines, self.lines = self.lines, []
        return lines

    def take_body(self) -> str:
        """The lines written so far, after those that unpack the sets and params they use."""
        lines = self.take_lines()
        words = words_in("\n".join(lines))
        unpacking = [
            f"{self.name(symbol)} = data[{symbol.name!r}]"
            for symbol in self.family.declared("set", "param")
            if self.name(symbol) in words
        ]
        return "\n".join(unpacking + lines)

    def constant(self, value: ir.Const) -> str:
        return repr(value.value)

    def position(self, index: ir.Expr, axis: ir.Symbol) -> str:
        return f"{self.text(index, SUM)} - 1" if axis.ordered else self.text(index)

    def reference(self, ref: ir.Ref) -> str:
        steps = zip(ref.indices, ref.symbol.axes)
        return self.name(ref.symbol) + "".join(f"[{self.position(*step)}]" for step in steps)

    def set_fact(self, value: ir.SetFact) -> str:
        pattern = {"len": "len({})", "first": "{}[0]", "last": "{}[-1]"}[value.fact]
        return pattern.format(self.name(value.set))

    def call(self, call: ir.Call) -> Printed:
        name, operands = call.function, call.operands
        binding = BINDING.get(BUILTINS[name].written)
        if name in ARITHMETIC:
            return super().call(evolve(call, operands=tuple(map(as_number, operands))))
        if name in ("min", "max") and len(operands) == 2:
            return self.extreme(name, *operands)
        if binding == COMPARISON and any(operand.type == ir.REAL for operand in operands):
            if name in ORDERS and not ir.find(call, ir.Draw):  # draws must keep their order
                swapped, negated = ORDERS[name]
                test = f"at_most({self.listed(operands[::-1] if swapped else operands)})"
                return (f"not {test}", NOT) if negated else (test, ATOM)
        elif name == "not_" or (binding and (name != "power" or _is_plain_power(*operands))):
            return super().call(call)
        return f"{name}({self.listed(operands)})", ATOM

    def extreme(self, function: str, *operands: ir.Expr) -> Printed:
        """Python's own `min` and `max` are slow to call."""
        helper, sign = ("lesser", "<") if function == "min" else ("larger", ">")
        if not all(map(_is_cheap, operands)):
            return f"{helper}({self.listed(operands)})", ATOM
        a, b = (self.text(operand, SUM) for operand in operands)
        return f"{b} if {b} {sign} {a} else {a}", CONDITIONAL

    def reduction(self, value: ir.Reduce) -> str:
        name, (index, *later) = value.function, ir.indexes_of(value)
        filtered = bool(ir.find(value.clauses, ir.Expr))
        body = self.text(as_number(value.body) if name == "sum" else value.body)
        lazy = f"{body} {self.clauses(value.clauses)}"
        # A list is faster than a generator, but cannot stop early, and over two sets may be vast.
        items = self.whole_row(value) or (
            f"({lazy})" if later or name in ("any", "all") else f"[{lazy}]"
        )
        if name.startswith("arg"):
            items = f"{{{self.name(index)}: {lazy}}}"
        if value.default:
            return f"{name}_of({items}, {self.text(value.default)})"
        if name.startswith("arg") or (filtered and name in ("min", "max")):
            return f"{name}_of({items})"
        if name == "sum" and value.type == ir.REAL:
            return f"sum_of({items}, 0.0)"
        return f"{name}({lazy if items == f'({lazy})' else items})"

    def whole_row(self, value: ir.Reduce) -> str | None:
        """The list itself, if the items are just its cells. Params are read a cell at a time."""
        match value.clauses, as_number(value.body) if value.function == "sum" else value.body:
            case (ir.Symbol() as index,), ir.Ref(indices=(*outer, ir.Ref() as last)) as ref if (
                last.symbol is index
                and ref.symbol.kind != "param"
                and ref.symbol.axes[-1] is index.over
                and all(_is_cheap(each) and index not in ir.mentions(each) for each in outer)
            ):
                return self.reference(evolve(ref, indices=tuple(outer)))
        return None

    def other(self, value: ir.Expr) -> Printed:
        match value:
            case ir.Within():
                assert value.type.set
                return f"within({self.text(value.operand)}, {self.name(value.type.set)})", ATOM
            case ir.Entry():
                written = all(isinstance(item, ir.Const) for item in value.items)
                items = ", ".join("lambda: " * (not written) + self.text(i) for i in value.items)
                where = f"{self.name(value.index)}, {self.name(value.index.over)}"
                return f"entry(({items},), {where})" + "()" * (not written), ATOM
            case ir.Bind():
                function = f"lambda {self.name(value.symbol)}: {self.text(value.body)}"
                return f"({function})({self.text(value.value)})", ATOM
        assert isinstance(value, ir.Draw)
        operands = [self.name(value.type.set)] if value.type.set else []
        operands += map(self.text, value.operands)
        if value.weights:
            operands.append(self.nested(value.weights))
        return f"rng.{value.distribution}({', '.join(operands)})", ATOM

    def nested(self, array: ir.Array) -> str:
        cell, shared = lift_invariants(array)
        text = self.stored(cell)
        for index in reversed(array.indexes):
            text = f"[{text} {self.clauses([index])}]"
        return self.computed_once(text, shared)

    def stored(self, value: ir.Expr) -> str:
        grows = value.type in (ir.INT, ir.REAL) and can_compound(value)
        return f"finite({self.text(value)})" if grows else self.text(value)

    def computed_once(self, text: str, shared: dict[ir.Symbol, ir.Expr]) -> str:
        if not shared:
            return text
        return f"(lambda {', '.join(self.names(shared))}: {text})({self.listed(shared.values())})"

    def flat(self, cell: str, indexes: Sequence[ir.Symbol]) -> str:
        return f"[{cell} {self.clauses(indexes)}]" if indexes else f"[{cell}]"

    def bounds(self, argument: ir.Argument) -> str:
        """The least and greatest value of each of an argument's cells, in row order."""
        if members := argument.symbol.type.set:
            pair = f"{self.name(members)}[0], {self.name(members)}[-1]"
        else:
            pair = self.listed(argument.bounds) or "0, 1"
        return self.flat(f"({pair})", argument.indexes)

    def block(self, block: ir.Block) -> None:
        for statement in block:
            self.statement(statement)

    def statement(self, statement: ir.Statement) -> None:
        """The statements that mean in Python what they mean in a spec."""
        match statement:
            case ir.Define():
                self.write(
                    f"{self.name(statement.symbol)} = {self.nested(statement.value)}", statement
                )
            case ir.Update():
                target, is_total = (
                    self.text(statement.target),
                    statement.target.symbol.kind == "total",
                )
                value = self.text(statement.value) if is_total else self.stored(statement.value)
                self.write(f"{target} {statement.operator} {value}", statement)
            case ir.If():
                for k, arm in enumerate(statement.arms):
                    with self.indented(f"{'el' * (k > 0)}if {self.text(arm.test)}:", arm):
                        self.block(arm.body)
                if statement.otherwise:
                    with self.indented("else:"):
                        self.block(statement.otherwise)
            case ir.Loop():
                with self.indented(self.loop_header(statement), statement):
                    self.block(statement.body)
            case ir.Break():
                self.write("break", statement)

    def loop_header(self, loop: ir.Loop) -> str:
        if isinstance(loop.over, ir.Symbol):
            return f"{self.clauses([loop.over])}:"
        return f"for _ in range({self.text(loop.over)}):"

    def names(self, symbols: Iterable[ir.Symbol]) -> list[str]:
        return [self.name(symbol) for symbol in symbols]


def as_number(value: ir.Expr) -> ir.Expr:
    """An operand of arithmetic, where a bool needs no conversion."""
    return value.operands[0] if isinstance(value, ir.Call) and value.function == "int" else value


def _is_cheap(value: ir.Expr) -> bool:
    """Whether it costs less to evaluate twice than to pass to a function."""
    if isinstance(value, ir.Ref):
        return all(isinstance(i, ir.Ref | ir.Const) and not ir.walk(i)[1:] for i in value.indices)
    return isinstance(value, ir.Const)


def _is_plain_power(base: ir.Expr, exponent: ir.Expr) -> bool:
    """Whether Python's `**` gives what the language's does."""
    return base.type == ir.REAL and isinstance(exponent, ir.Const) and exponent.type == ir.INT


def words_in(code: str) -> set[str]:
    return set(_STRING_OR_WORD.findall(code))


def imports(*code: str) -> dict[str, list[str]]:
    """The helpers and the built-ins' scalar forms that some emitted code calls."""
    words = words_in("\n".join(code))
    functions = (name for name in BUILTINS if name in words and not hasattr(builtins, name))
    return {"helpers": sorted(words & set(scalar.__all__)), "functions": sorted(functions)}
