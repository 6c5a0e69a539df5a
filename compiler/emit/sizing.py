"""Writes code that measures an instance before it is played: its steps and its decisions."""

from collections.abc import Callable

from vhd.compiler import ir
from vhd.compiler.emit.printer import OR
from vhd.compiler.emit.python import Python, words_in
from vhd.compiler.passes.facts import can_fault
from vhd.compiler.support.paths import NEVER, Longest, either, in_turn

Measured = Longest | str  # known already, or the code that computes it


def steps(writer: Python, part: object) -> str:
    """An expression for about how many statements and generator items `part` runs, at most."""
    if isinstance(part, tuple):
        terms = [steps(writer, item) for item in part]
        fixed = sum(int(term) for term in terms if term.isdigit())
        return " + ".join([t for t in terms if not t.isdigit()] + [str(fixed)] * (fixed > 0)) or "0"
    if not isinstance(part, ir.Node):
        return "0"
    inner = steps(writer, ir.children(part))
    if isinstance(part, ir.Loop) and isinstance(part.over, ir.Expr):
        return f"{_rounds(writer, part)} * ({inner})"
    if isinstance(part, ir.Loop) and isinstance(part.over, ir.Symbol):
        counts = tuple(loop.over for loop in ir.find(part.body, ir.Loop))
        if part.over in ir.mentions(counts):
            return f"sum({inner} {writer.clauses([part.over])})"
        indexes = [part.over]
    else:
        indexes = ir.indexes_of(part)
    if indexes or isinstance(part, ir.Statement):
        inner = str(int(inner) + 1) if inner.isdigit() else f"({inner} + 1)"
    sizes = [f"len({writer.name(index.over)})" for index in indexes]
    return " * ".join(sizes if sizes and inner == "1" else [*sizes, inner])


def longest_paths(writer: Python, block: ir.Block) -> str:
    """An expression for the block's `Longest`."""
    return _code(_block(writer, block))


def _block(writer: Python, block: ir.Block) -> Measured:
    counted = (s for s in block if ir.find(s, ir.Decision) or ir.exits((s,)))
    return _joined(in_turn, [_statement(writer, statement) for statement in counted])


def _statement(writer: Python, statement: ir.Statement) -> Measured:
    bodies = [_block(writer, body) for body in ir.bodies(statement)]
    match statement:
        case ir.Break():
            return NEVER, 0, NEVER
        case ir.Stop():
            return NEVER, NEVER, 0
        case ir.Decision():
            return _joined(in_turn, [(1, NEVER, NEVER), _joined(either, bodies)])
        case ir.Loop(over=over):
            body = _code(bodies[0])
            if isinstance(over, ir.Symbol) and writer.name(over) in words_in(body):
                return f"looped({body} {writer.clauses([over])})"
            return f"repeated({_rounds(writer, statement)}, {body})"
        case ir.If(arms=arms) if all(_fixed(arm.test) for arm in arms):
            taken = (f"{_code(b)} if {writer.text(arm.test, OR)}" for arm, b in zip(arms, bodies))
            return f"({' else '.join([*taken, _code(bodies[-1])])})"
    return _joined(either, bodies)


def _joined(join: Callable[[list[Longest]], Longest], parts: list[Measured]) -> Measured:
    """Neighbours that are known already are joined now."""
    joined: list[Measured] = []
    for part in parts or [in_turn([])]:
        if joined and isinstance(part, tuple) and isinstance(joined[-1], tuple):
            joined[-1] = join([joined[-1], part])
        else:
            joined.append(part)
    return f"{join.__name__}([{', '.join(map(_code, joined))}])" if joined[1:] else joined[0]


def _code(measured: Measured) -> str:
    return measured if isinstance(measured, str) else repr(measured).replace("-inf", "NEVER")


def _rounds(writer: Python, loop: ir.Loop) -> str:
    if isinstance(loop.over, ir.Symbol):
        return f"len({writer.name(loop.over.over)})"
    return f"rounds(lambda: {writer.text(loop.over)})"


def _fixed(test: ir.Expr) -> bool:
    kinds = {symbol.kind for symbol in ir.mentions(test)}
    return kinds <= {"param", "loop", "index"} and not can_fault(test)
