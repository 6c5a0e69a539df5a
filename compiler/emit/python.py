"""Writes plain Python for expressions on ordinary numbers, and lays out lines of code."""

import builtins
import keyword
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from vhd.compiler import ir
from vhd.compiler.emit.printer import ATOM, BINDING, COMPARISON, SUM, Printed, Printer
from vhd.compiler.passes.facts import can_compound
from vhd.compiler.passes.invariants import lift_invariants
from vhd.compiler.support import scalar
from vhd.compiler.support.builtins import BUILTINS

RESERVED = {
    *keyword.kwlist,
    *(name for name in BUILTINS if not hasattr(builtins, name)),
    *scalar.__all__,
    *["abs", "all", "any", "float", "int", "len", "max", "min", "range", "sum"],
    *["data", "dp", "milp", "rng", "shown", "source"],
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
        binding = BINDING.get(BUILTINS[call.function].written)
        tolerant = binding == COMPARISON and any(o.type == ir.REAL for o in call.operands)
        if call.function == "not_" or (binding and not tolerant and call.function != "power"):
            return super().call(call)
        return f"{call.function}({self.listed(call.operands)})", ATOM

    def reduction(self, value: ir.Reduce) -> str:
        body, name = self.text(value.body), value.function
        if name.startswith("arg"):
            assert isinstance(value.clauses[0], ir.Symbol)
            body = f"({self.name(value.clauses[0])}, {body})"
        source = f"{body} {self.clauses(value.clauses)}"
        if value.default:
            source = f"({source}), {self.text(value.default)}"
        elif name == "sum" and value.type == ir.REAL:
            source = f"({source}), 0.0" if value.clauses[1:] else source
        return f"{name}({source})" if name in ("sum", "any", "all") else f"{name}_of({source})"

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


def words_in(code: str) -> set[str]:
    return set(_STRING_OR_WORD.findall(code))


def imports(*code: str) -> dict[str, list[str]]:
    """The helpers and the built-ins' scalar forms that some emitted code calls."""
    words = words_in("\n".join(code))
    functions = (name for name in BUILTINS if name in words and not hasattr(builtins, name))
    return {"helpers": sorted(words & set(scalar.__all__)), "functions": sorted(functions)}
