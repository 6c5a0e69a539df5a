"""What a fact about play is about. A difference in a subject is traced to statements by it."""

from collections.abc import Hashable
from typing import NamedTuple

from vhd.compiler import ir
from vhd.compiler.compare.pairing import Pairing


class Subject(NamedTuple):
    topic: str  # one of those below, or value, shown, bounds or default, which have a key
    key: Hashable = None


REFUSED = Subject("refused")
REASON = Subject("reason")  # the message of the first `require` that fails
SAID = Subject("said")
WORDS = Subject("words")  # the text of what is said, and the labels of what is shown
CONTROL = Subject("control")  # which decision comes when; as a variable, the last one
FAULT = Subject("fault")


def shown_by(reveal: ir.Reveal, pairing: Pairing) -> Subject:
    symbol = reveal.target.symbol
    return Subject("shown", pairing.labels.get(symbol, symbol.name))


def written_by(statement: ir.Statement, pairing: Pairing) -> list[ir.Symbol | Subject]:
    """What a statement itself changes, apart from those in its blocks."""
    match statement:
        case ir.Update():
            return [statement.target.symbol]
        case ir.Require():
            return [REFUSED, REASON]
        case ir.Say():
            return [SAID, WORDS]
        case ir.Reveal():
            return [shown_by(statement, pairing), WORDS]
    return []
