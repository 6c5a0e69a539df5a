"""Writes code that measures an instance before it is played: its steps and its decisions."""

from vhd.compiler import ir
from vhd.compiler.emit.python import Python
from vhd.compiler.passes.facts import can_fault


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
        return f"rounds(lambda: {writer.text(part.over)}) * ({inner})"
    if isinstance(part, ir.Loop) and isinstance(part.over, ir.Symbol):
        counts = tuple(loop.over for loop in ir.find(part.body, ir.Loop))
        if part.over in ir.mentions(counts):
            return f"sum({inner} {writer.clauses([part.over])})"
        indexes = [part.over]
    else:
        indexes = ir.indexes_of(part)
    if indexes or isinstance(part, ir.Statement):
        inner = str(int(inner) + 1) if inner.isdigit() else f"({inner} + 1)"
    return " * ".join([*(f"len({writer.name(index.over)})" for index in indexes), inner])


def write_longest_path(writer: Python, block: ir.Block, on_break: str = "") -> None:
    """Tracks in `_made` the most decisions with which play can get to each point."""
    for statement in block:
        if not ir.find(statement, ir.Decision) and not ir.exits((statement,)):
            continue
        level = writer.depth
        match statement:
            case ir.Break() | ir.Stop():
                target = on_break if isinstance(statement, ir.Break) else "_stopped"
                writer.write(f"{target}, _made = max({target}, _made), UNREACHED")
            case ir.Loop():
                left = f"_left{level}" if ir.breaks(statement.body) else ""
                if left:
                    writer.write(f"{left} = UNREACHED")
                header = writer.loop_header(statement)
                if isinstance(statement.over, ir.Expr):
                    header = f"for _ in range(rounds(lambda: {writer.text(statement.over)})):"
                with writer.indented(header, statement):
                    write_longest_path(writer, statement.body, left)
                if left:
                    writer.write(f"_made = max(_made, {left})")
            case ir.If() if all(_fixed(arm.test) for arm in statement.arms):
                for k, arm in enumerate(statement.arms):
                    with writer.indented(f"{'el' * (k > 0)}if {writer.text(arm.test)}:", arm):
                        write_longest_path(writer, arm.body, on_break)
                with writer.indented("else:"):
                    write_longest_path(writer, statement.otherwise, on_break)
            case _:
                if isinstance(statement, ir.Decision):
                    writer.write("_made += 1")
                bodies = ir.bodies(statement)
                if not any(ir.exits(body) or ir.find(body, ir.Decision) for body in bodies):
                    continue
                before, after = writer.fresh("_before"), writer.fresh("_after")
                writer.write(f"{before}, {after} = _made, UNREACHED")
                for body in bodies:
                    write_longest_path(writer, body, on_break)
                    writer.write(f"_made, {after} = {before}, max({after}, _made)")
                writer.write(f"_made = {after}")


def _fixed(test: ir.Expr) -> bool:
    kinds = {symbol.kind for symbol in ir.mentions(test)}
    return kinds <= {"param", "loop", "index"} and not can_fault(test)
