"""Short quotations of either version, for the sentence that describes a change."""

from vhd.compiler import ir
from vhd.compiler.emit.printer import ATOM, Printed, Printer

MAX_QUOTED = 140


def _shortened(text: str) -> str:
    return text if len(text) <= MAX_QUOTED else f"{text[: MAX_QUOTED - 1]}…"


def quoted_text(text: ir.Text) -> str:
    return f'"{_shortened(text.written)}"'


class Quoter(Printer):
    def __init__(self, old: ir.Family, new: ir.Family) -> None:
        super().__init__(new)
        self.given |= Printer(old).given

    def quote(self, node: ir.Node) -> str:
        if isinstance(node, ir.Say):
            return quoted_text(node.message)
        return f"`{_shortened(self.written(node))}`"

    def written(self, node: ir.Node) -> str:
        match node:
            case ir.Expr():
                return self.text(node)
            case ir.Array():
                read = {ref.symbol for ref in ir.find(node, ir.Ref)}
                if read.isdisjoint(node.indexes):
                    return self.text(node.cell)
                cells = self.cells(node.cell, node.indexes)
                return f"[{cells}]" if " for " in cells else cells
            case ir.Define():
                return f"{node.symbol.name} = {self.written(node.value)}"
            case ir.Update():
                return f"{self.text(node.target)} {node.operator} {self.text(node.value)}"
            case ir.Require() | ir.Arm():
                return self.text(node.test)
            case ir.Reveal():
                return self.cells(node.target, node.clauses)
            case ir.Loop(over=ir.Symbol() as variable):
                return self.clauses([variable])
            case ir.Loop(over=ir.Expr() as count):
                return f"repeat {self.text(count)}"
            case ir.Argument():
                values = "..".join(map(self.text, node.bounds)) or node.symbol.type.name
                return f"{node.symbol.name} in {values}"
            case ir.Default():
                test = f" if {self.text(node.test)}" if node.test else ""
                return f"{node.action}({', '.join(map(self.written, node.values))}){test}"
            case ir.Decision():
                return " or ".join(action.name for action in node.actions)
            case ir.Tool():
                return node.name
        return type(node).__name__.lower()  # break, stop

    def other(self, value: ir.Expr) -> Printed:
        if isinstance(value, ir.Entry):
            return f"[{self.listed(value.items)}]", ATOM
        if isinstance(value, ir.Draw) and value.weights:
            return f"choice({value.type.name}, {self.written(value.weights)})", ATOM
        return super().other(value)
