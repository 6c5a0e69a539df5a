"""Finds the loops whose rounds do not depend on one another, so that NumPy can run them at once."""

from collections.abc import Collection

from vhd.compiler import ir
from vhd.compiler.passes.facts import Varying, can_fault
from vhd.compiler.passes.liveness import Liveness


def is_cellwise(loop: ir.Loop, varying: Varying) -> bool:
    """Whether each round of a `for` without decisions touches only its own cells, and sums."""
    body, index = loop.body, loop.over
    if not isinstance(index, ir.Symbol) or ir.find(body, ir.Loop) or ir.exits(body):
        return False
    if any(define.value.indexes for define in ir.find(body, ir.Define)):
        return False
    if ir.find(body, ir.Require) and can_fault(body):  # which of the two comes first would matter
        return False
    own = ir.bound_in(body)
    updates = [update for update in ir.find(body, ir.Update) if update.target.symbol not in own]

    def is_safe(update: ir.Update) -> bool:
        target = update.target
        uses = [ref for ref in ir.find(body, ir.Ref) if ref.symbol is target.symbol]
        if not target.indices:
            sums = [u for u in updates if u.target.symbol is target.symbol and u.operator != "="]
            return len(uses) == len(sums)
        others = tuple(i for i in target.indices if not _names(i, index))
        if varying(others) or ir.mentions(others) & {index, *own}:
            return False
        return any(all(_names(i, index) for i in axis) for axis in zip(*(r.indices for r in uses)))

    return all(map(is_safe, updates))


def sole_state(loop: ir.Loop, varying: Varying, chosen: Collection[ir.Symbol]) -> list[ir.Symbol]:
    """The array whose own cell is all the state that a round of a cellwise loop uses, if any."""
    index = loop.over
    used = [s for s in ir.free_in(loop) if varying.symbol(s) and s.kind != "total"]
    states = [symbol for symbol in used if symbol not in chosen]
    if len(states) != 1 or states[0].type == ir.REAL:
        return []
    refs = [ref for ref in ir.find(loop, ir.Ref) if ref.symbol in states]
    is_own = all(len(ref.indices) == 1 and _names(ref.indices[0], index) for ref in refs)
    return states if is_own and not ir.find(loop, ir.Require) else []


def _names(value: ir.Expr, symbol: object) -> bool:
    return isinstance(value, ir.Ref) and value.symbol is symbol


def independent_variables(program: ir.Block, final: ir.Expr, varying: Varying) -> list[ir.Symbol]:
    """The variable of each outermost `for` that holds decisions, and hands nothing on.

    Each round is then a problem of its own. Its options and its length must be the same for all.
    """
    if ir.find(program, ir.Stop):
        return []
    live = Liveness(program, final, varying)

    def shape_of(body: ir.Block) -> object:
        return (*ir.find(body, ir.Argument), *(inner.over for inner in ir.find(body, ir.Loop)))

    return [
        loop.over
        for loop in program
        if isinstance(loop, ir.Loop) and isinstance(loop.over, ir.Symbol)
        if ir.find(loop, ir.Decision) and not ir.breaks(loop.body)
        if not live.before((loop,), frozenset())
        if loop.over not in ir.mentions(shape_of(loop.body))
    ]
