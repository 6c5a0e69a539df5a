"""Which expressions depend on decisions, and which can fail."""

from collections.abc import Collection

from vhd.compiler import ir
from vhd.compiler.support.builtins import BUILTINS


class Varying:
    """Whether a part of `play` may differ between two plans at the same point."""

    def __init__(
        self,
        block: ir.Block,
        roots: tuple[ir.Kind, ...] = ("state", "total", "var", "argument"),
        also: Collection[ir.Symbol] = (),
    ) -> None:
        self.roots, self.also = roots, also
        self.lets: set[ir.Symbol] = set()
        for define in ir.find(block, ir.Define):
            if define.symbol.kind == "let" and self(define.value):
                self.lets.add(define.symbol)

    def symbol(self, symbol: ir.Symbol) -> bool:
        return symbol.kind in self.roots or symbol in self.lets or symbol in self.also

    def __call__(self, part: object) -> bool:
        return any(map(self.symbol, ir.mentions(part)))


def can_fault(part: object) -> bool:
    return any(map(faults, ir.walk(part)))


def faults(node: ir.Node) -> bool:
    match node:
        case ir.Within():
            return True
        case ir.Call(function="divide" | "quotient" | "remainder", operands=(_, ir.Const() as by)):
            return by.value == 0
        case ir.Call(function="power", operands=(_, ir.Const(value=int(exponent)))):
            return exponent < 0
        case ir.Call():
            return BUILTINS[node.function].invalid is not None
        case ir.Reduce(function="min" | "max" | "argmin" | "argmax", default=None):
            return any(isinstance(clause, ir.Expr) for clause in node.clauses)
    return False


def can_compound(value: ir.Expr) -> bool:
    """Whether storing a value again and again can grow it without bound, as `x = x * x` does."""
    products = [call for call in ir.find(value, ir.Call) if call.function == "multiply"]
    return any(s.kind in ("state", "var", "let") for s in ir.mentions(tuple(products)))


def conjuncts(test: ir.Expr) -> list[ir.Expr]:
    if isinstance(test, ir.Logic) and test.operator == "and":
        return [part for operand in test.operands for part in conjuncts(operand)]
    return [test]


def can_end_early(loop: ir.Loop) -> bool:
    """Whether a loop is a `repeat` of one decision, with an action that only leaves it.

    A state is then worth at least as much in an earlier round as in a later one: the same moves
    can follow, and then that action.
    """
    match loop:
        case ir.Loop(over=ir.Expr(), body=(ir.Decision(actions=actions),)):
            return any(
                not action.arguments and [type(s) for s in action.body] == [ir.Break]
                for action in actions
            )
    return False


def has_weak_relaxation(block: ir.Block, varying: Varying) -> bool:
    """Whether state that decisions change goes through switches, tables or products."""
    decisions = ir.find(block, ir.Decision)
    if len(decisions) == 1 and not ir.find(tuple(ir.find(block, ir.Loop)), ir.Decision):
        return False  # no state is carried, and the DP could only list the options
    changing = Varying(block, roots=("state", "var"))
    for node in ir.walk(block):
        if isinstance(node, ir.Ref) and changing(node.indices):
            return True
        if isinstance(node, ir.Call) and changing(node):
            shape, sides = BUILTINS[node.function].shape, sum(map(varying, node.operands))
            if shape in (None, "power") or (shape in ("product", "quotient") and sides > 1):
                return True
    return switches_state(block, varying)


def switches_state(block: ir.Block, varying: Varying, chosen: bool = False) -> bool:
    """Whether a decision picks which state is updated."""
    for statement in block:
        match statement:
            case ir.Update(target=target) if target.symbol.kind != "total":
                if chosen or varying(target.indices):
                    return True
            case ir.If():
                picks = varying(tuple(arm.test for arm in statement.arms))
            case ir.Decision():
                picks = len(statement.actions) > 1
            case _:
                picks = False
        if any(switches_state(body, varying, chosen or picks) for body in ir.bodies(statement)):
            return True
    return False
