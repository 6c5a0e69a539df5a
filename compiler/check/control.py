"""Where `action`, `break` and `stop` may stand."""

from vhd.compiler import ir
from vhd.compiler.errors import Report


def check_control(family: ir.Family, report: Report) -> None:
    _check_placement(family.play, report, in_loop=False, in_action=False)
    _check_stops(family.play, [], report, is_last=True)
    if family.play and not report.found and not ir.find(family.play, ir.Decision):
        hint = "give the player an `action`, closed by a `default`"
        report.error(family.play[0].span, "`play` holds no decision", hint)


def _check_stops(block: ir.Block, closing: list[ir.Require], report: Report, is_last: bool) -> None:
    """`closing` are the `require`s that follow the block, and after which no decision can come."""
    for statement in reversed(block):
        if isinstance(statement, ir.Stop) and closing:
            message = f"this `stop` could skip the `require` on line {closing[0].span.line}"
            hint = "use `break`, or an `if` around the rest, so that the end of `play` still runs"
            report.error(statement.span, message, hint)
        decides = bool(ir.find(statement, ir.Decision))
        ends_play = is_last and (isinstance(statement, ir.If) or not decides)
        for body in ir.bodies(statement):
            _check_stops(body, closing, report, ends_play)
        is_last &= not decides
        if is_last:
            closing = ir.find(statement, ir.Require) + closing


def _check_placement(block: ir.Block, report: Report, in_loop: bool, in_action: bool) -> None:
    for statement in block:
        decides = isinstance(statement, ir.Decision)
        if isinstance(statement, ir.Break) and not in_loop:
            report.error(statement.span, "`break` is outside any loop", "`stop` ends the episode")
        if decides and in_action:
            hint = "move it after the `default`, under an `if` if need be"
            report.error(statement.span, "an action cannot hold another action", hint)
        for body in ir.bodies(statement):
            looping = in_loop or isinstance(statement, ir.Loop)
            _check_placement(body, report, looping, in_action or decides)
