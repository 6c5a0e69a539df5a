"""Finds the reductions in an array's cell that are the same for every cell."""

from vhd.compiler import ir
from vhd.compiler.passes.facts import can_fault


def lift_invariants(array: ir.Array) -> tuple[ir.Expr, dict[ir.Symbol, ir.Expr]]:
    """The cell with a name in place of each such reduction, and what each name stands for."""
    bound, shared = ir.bound_in(array), dict[ir.Symbol, ir.Expr]()

    def lift(node: ir.Node) -> ir.Expr | None:
        if not isinstance(node, ir.Reduce) or can_fault(node) or ir.free_in(node) & bound:
            return None
        symbol = ir.Symbol("", "let", node.span, node.type)
        shared[symbol] = node
        return ir.Ref(node.span, node.type, symbol)

    is_drawn = bool(ir.find(array, ir.Draw))
    return array.cell if is_drawn or not array.indexes else ir.rewrite(array.cell, lift), shared
