"""What the writers of a stretch share: where its rows go, and what they carry."""

from collections.abc import Iterable

from attrs import frozen

from vhd.compiler import ir
from vhd.compiler.passes.liveness import Live


@frozen
class Goto(ir.Stop):
    """Ends a stretch, and sends the rows to a point with the values that play can still read."""

    point: str
    live: Live


def ordered(symbols: Iterable[ir.Symbol]) -> list[ir.Symbol]:
    return sorted(symbols, key=lambda symbol: (symbol.span, symbol.name))


def added_by(update: ir.Update) -> ir.Expr:
    value = update.value
    return ir.Call(value.span, value.type, "negate", (value,)) if update.operator == "-=" else value
