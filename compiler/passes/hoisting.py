"""Moves what an action computes from its arguments alone ahead of what reads the state.

The DP runs those statements once per option instead of once per option and state, and then keeps
only the best of the options that pass the same values on.
"""

from enum import IntEnum
from functools import partial

from attrs import evolve

from vhd.compiler import ir
from vhd.compiler.passes.facts import Varying, can_fault


class Phase(IntEnum):
    ONCE = 0  # reads arguments and params: the same at every visit to the decision
    EACH = 1  # also reads loop variables
    STATE = 2


def split_action(action: ir.Tool, varying: Varying) -> dict[Phase, ir.Block]:
    """The action's block by phase. Each `let` that this adds is recorded in `varying`."""
    phases: dict[Phase, list[ir.Statement]] = {phase: [] for phase in Phase}
    known = {argument.symbol: Phase.ONCE for argument in action.arguments}
    arrays = {argument.symbol for argument in action.arguments if argument.indexes}

    def phase_of(part: object) -> Phase:
        def of(symbol: ir.Symbol) -> Phase:
            if symbol.kind in ("param", "total"):
                return Phase.ONCE
            return known.get(symbol, Phase.STATE if varying.symbol(symbol) else Phase.EACH)

        return max(map(of, ir.free_in(part)), default=Phase.ONCE)

    def lift(node: ir.Node, bound: set[ir.Symbol]) -> ir.Expr | None:
        if not isinstance(node, ir.Reduce) or can_fault(node):
            return None
        reads = ir.free_in(node)
        if reads & bound or not reads & arrays or (phase := phase_of(node)) == Phase.STATE:
            return None
        symbol = ir.Symbol("", "let", node.span, node.type)
        known[symbol] = phase
        varying.lets.add(symbol)
        phases[phase].append(ir.Define(node.span, symbol, ir.Array(node.span, (), node)))
        return ir.Ref(node.span, node.type, symbol)

    latest, may_have_left = Phase.ONCE, False
    for statement in action.body:
        phase = phase_of(statement)
        declares_var = isinstance(statement, ir.Define) and statement.symbol.kind == "var"
        may_have_left = may_have_left or ir.exits((statement,))
        if may_have_left or declares_var:
            phase = Phase.STATE
        elif can_fault(statement):
            phase = max(phase, latest)  # an earlier `require` may be what makes it safe
        if phase == Phase.STATE:
            statement = ir.rewrite(statement, partial(lift, bound=ir.bound_in(statement)))
        if isinstance(statement, ir.Define):
            known[statement.symbol] = phase
        latest = max(latest, phase)
        phases[phase].append(statement)
    return {phase: tuple(block) for phase, block in phases.items()}


def hoisted(block: ir.Block, varying: Varying) -> tuple[ir.Block, dict[str, tuple[int, int]]]:
    """`block` with each action's phases in order, and where its second and third ones start."""
    starts: dict[str, tuple[int, int]] = {}

    def reorder(node: ir.Node) -> ir.Tool | None:
        if not isinstance(node, ir.Tool):
            return None
        once, each, state = split_action(node, varying).values()
        starts[node.name] = len(once), len(once + each)
        return evolve(node, body=once + each + state)

    return ir.rewrite(block, reorder), starts


def phase_of_body(body: ir.Block, start: int, end: int, varying: Varying) -> ir.Block:
    """A phase, after the earlier phases' `let`s that it reads and that are the same in each row."""
    phase = body[start:end]
    for statement in reversed(body[:start]):
        is_read = isinstance(statement, ir.Define) and statement.symbol in ir.mentions(phase)
        if is_read and not varying(statement):
            phase = (statement, *phase)
    return phase
