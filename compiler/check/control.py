"""Where `action`, `break` and `stop` may stand."""

from vhd.compiler import ir
from vhd.compiler.errors import Report


def check_control(family: ir.Family, report: Report) -> None:
    _check_placement(family.play, report, in_loop=False, in_action=False)
    deciding = [k for k, statement in enumerate(family.play) if ir.find(statement, ir.Decision)]
    if not deciding:
        if family.play and not report.found:
            hint = "give the player an `action`, closed by a `default`"
            report.error(family.play[0].span, "`play` holds no decision", hint)
        return
    closing = ir.find(family.play[deciding[-1] + 1 :], ir.Require)
    for stop in ir.find(family.play, ir.Stop):
        if skipped := next((require for require in closing if require.span > stop.span), None):
            report.error(
                stop.span,
                f"this `stop` could skip the `require` on line {skipped.span.line}",
                "use `break`, so that the end of `play` still runs",
            )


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
