"""Cuts `play` down to what can change the objective, a plan's legality or a spec error."""

from vhd.compiler import ir
from vhd.compiler.passes.default_lets import deferred_lets
from vhd.compiler.passes.facts import can_fault


def solver_view(family: ir.Family) -> ir.Block:
    """The initial state and then `play`, without what only the player needs."""
    needed = ir.mentions(family.objective)
    deferred = deferred_lets(family.play)

    def undeferred(block: ir.Block) -> ir.Block:
        return tuple(ir.with_bodies(s, undeferred) for s in deferred.removed_from(block))

    silent = ir.rewrite(
        undeferred(family.play), lambda n: ir.Text(n.span) if isinstance(n, ir.Text) else None
    )
    while True:
        kept = _keep(family.initial + silent, needed)
        reached = needed | ir.mentions(kept)
        if reached == needed:
            return kept
        needed = reached


def _keep(block: ir.Block, needed: set[ir.Symbol]) -> ir.Block:
    end = next((k + 1 for k, statement in enumerate(block) if _leaves(statement)), len(block))
    kept = (_trim(statement, needed) for statement in block[:end])
    return tuple(statement for statement in kept if statement)


def _leaves(statement: ir.Statement) -> bool:
    """Whether what follows it in its block can never run."""
    if isinstance(statement, ir.If):
        return all(any(map(_leaves, body)) for body in ir.bodies(statement))
    return isinstance(statement, ir.Break | ir.Stop)


def _trim(statement: ir.Statement, needed: set[ir.Symbol]) -> ir.Statement | None:
    match statement:
        case ir.Reveal() | ir.Say():
            return None
        case ir.Define(symbol=symbol) | ir.Update(target=ir.Ref(symbol=symbol)):
            return statement if symbol in needed or can_fault(statement) else None
        case ir.If() | ir.Loop():
            statement = ir.with_bodies(statement, lambda body: _keep(body, needed))
            return statement if any(ir.bodies(statement)) or can_fault(statement) else None
    return ir.with_bodies(statement, lambda body: _keep(body, needed))
