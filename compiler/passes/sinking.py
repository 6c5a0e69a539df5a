"""Moves a `let` that only the next decision's actions read into them, so that it is not state."""

from attrs import evolve

from vhd.compiler import ir
from vhd.compiler.passes.facts import Varying, can_fault


def sunk(block: ir.Block, varying: Varying) -> ir.Block:
    result: list[ir.Statement] = []
    for k, statement in enumerate(block):
        statement = ir.with_bodies(statement, lambda body: sunk(body, varying))
        while isinstance(statement, ir.Decision) and result:
            define = result[-1]
            if not isinstance(define, ir.Define) or define.symbol not in varying.lets:
                break
            if define.symbol in ir.mentions(block[k + 1 :]):
                break
            if can_fault(define) and not any(_is_tried(a, varying) for a in statement.actions):
                break
            actions = tuple(
                evolve(action, body=(evolve(define), *action.body))
                if define.symbol in ir.mentions(action.body) or can_fault(define)
                else action
                for action in statement.actions
            )
            statement = evolve(statement, actions=actions)
            result.pop()
        result.append(statement)
    return tuple(result)


def _is_tried(action: ir.Tool, varying: Varying) -> bool:
    """Whether each state gets into its block: it has options, and none is refused out of hand."""
    own = ir.bound_in(action)
    return not any(argument.bounds for argument in action.arguments) and all(
        any(map(varying.symbol, ir.mentions(require) - own))
        for require in ir.find(action.body, ir.Require)
    )
