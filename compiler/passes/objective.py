"""Splits the objective into a weight for each total and a part that reads the final state."""

from attrs import evolve

from vhd.compiler import ir
from vhd.compiler.errors import Span


class NotLinear(Exception):
    def __init__(self, span: Span) -> None:
        self.span = span


def weight_of(total: ir.Symbol, value: ir.Expr) -> ir.Expr:
    def of(part: ir.Expr) -> ir.Expr:
        return weight_of(total, part)

    def fixed(part: object) -> bool:
        return all(symbol.kind in ("param", "index") for symbol in ir.mentions(part))

    if total not in ir.mentions(value):
        return ir.Const(value.span, ir.INT, 0)
    match value:
        case ir.Ref() if value.symbol is total:
            return ir.Const(value.span, ir.INT, 1)
        case ir.Call(function="add" | "subtract" | "negate"):
            return _folded(evolve(value, operands=tuple(map(of, value.operands))))
        case ir.Call(function="multiply" | "divide", operands=(left, right)) if fixed(right):
            return evolve(value, operands=(of(left), right))
        case ir.Call(function="multiply", operands=(left, right)) if fixed(left):
            return evolve(value, operands=(left, of(right)))
        case ir.Conditional() if fixed(value.test):
            return evolve(value, then=of(value.then), otherwise=of(value.otherwise))
        case ir.Reduce(function="sum") if fixed(value.clauses):
            return evolve(value, body=of(value.body))
    raise NotLinear(value.span)


def without_totals(objective: ir.Expr) -> ir.Expr:
    def zero(node: ir.Node) -> ir.Expr | None:
        if isinstance(node, ir.Ref) and node.symbol.kind == "total":
            return ir.Const(node.span, ir.INT, 0)
        if isinstance(node, ir.Call):
            return _folded(evolve(node, operands=ir.rewrite(node.operands, zero)))
        return None

    return ir.rewrite(objective, zero)


def _folded(call: ir.Call) -> ir.Expr:
    """Drops the zeros that the split leaves in a sum."""
    left, right = call.operands[0], call.operands[-1]
    if call.function in ("add", "subtract") and isinstance(right, ir.Const) and not right.value:
        return left
    if call.function in ("add", "subtract") and isinstance(left, ir.Const) and not left.value:
        if call.function == "add":
            return right
        return _folded(ir.Call(call.span, right.type, "negate", (right,)))
    if call.function == "negate" and isinstance(left, ir.Const):
        return evolve(left, value=-left.value or 0)
    return call
