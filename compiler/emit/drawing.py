"""Writes `draw`, which gives every size and param its value."""

from vhd.compiler import ir
from vhd.compiler.emit.printer import tuple_of
from vhd.compiler.emit.python import Python
from vhd.compiler.emit.sizing import steps


class _Drawing(Python):
    filling: ir.Symbol | None = None

    def reference(self, ref: ir.Ref) -> str:
        if ref.symbol is self.filling:
            return f"source.earlier({self.listed(ref.indices)})"
        return super().reference(ref)

    def rule(self, value: ir.Array) -> str:
        return f"lambda {', '.join(['rng', *self.names(value.indexes)])}: {self.text(value.cell)}"

    def define(self, define: ir.Define) -> None:
        symbol = self.filling = define.symbol
        if symbol.members:
            call = f"named_set({symbol.name!r}, {symbol.members!r})"
        elif symbol.kind == "set":
            call = f"set({symbol.name!r}, {symbol.ordered}, {self.rule(define.value)})"
        else:
            axes = tuple_of(repr(axis.name) for axis in symbol.axes)
            call = (
                f"param({symbol.name!r}, {symbol.type.name!r}, {axes}, {self.rule(define.value)})"
            )
        if ir.find(define, ir.Reduce):
            self.write(f"source.expect({symbol.name!r}, {steps(self, define)})", define)
        for level in self.family.levels:
            for override in level.overrides:
                if override.symbol is symbol:
                    self.write(
                        f"source.at_level({level.name!r}, {self.rule(override.value)})", override
                    )
        self.write(f"{self.name(symbol)} = source.{call}", define)


def draw_body(family: ir.Family) -> str:
    writer = _Drawing(family)
    for define in family.drawn:
        writer.define(define)
    return "\n".join(writer.take_lines())
