"""Reals that the player is shown with endless digits, as in 3.1415926536."""

from collections import defaultdict
from collections.abc import Iterator
from fractions import Fraction

from vhd.compiler import ir
from vhd.compiler.check.advice.dependence import Advice, assignments, built_from
from vhd.compiler.check.advice.sizes import Sizes

SHORT = 6  # digits after the point


def endless_digits(family: ir.Family) -> Iterator[Advice]:
    """One warning for each expression at which such digits arise."""
    origins = _Origins(family)
    parts = defaultdict[ir.Symbol, list[ir.Expr]](list)
    for symbol, value in assignments(family):
        parts[symbol] += origins.parts(value)
    shown = [s for s in family.declared("param", "state", "total") if s.visible]
    shown += [reveal.target.symbol for reveal in ir.find(family, ir.Reveal)]
    shown += [ref.symbol for ref in ir.find(tuple(ir.find(family, ir.Text)), ir.Ref)]
    traced: set[ir.Symbol] = set()
    for symbol in shown:
        pending, lines = [symbol], set()
        while pending:
            current = pending.pop()
            if current in traced:
                continue
            traced.add(current)
            for part in parts[current]:
                if isinstance(part, ir.Ref):
                    pending.append(part.symbol)
                elif part.span.line not in lines:
                    lines.add(part.span.line)
                    message = f"the player is shown `{symbol.name}` with endless digits"
                    hint = "they arise here: round this value, as in round(…, 2)"
                    yield part.span, message, hint


def _is_short(number: float) -> bool:
    return abs(number - round(number, SHORT)) <= 1e-12 * max(1, abs(number))


class _Origins:
    def __init__(self, family: ir.Family) -> None:
        self.sizes = Sizes(family)
        arguments = (a.symbol for action in family.actions for a in action.arguments)
        self.continuous = built_from((a for a in arguments if a.type == ir.REAL), family)

    def parts(self, value: ir.Expr) -> list[ir.Expr]:
        """What passes its digits on to `value`: references, and expressions with endless ones."""
        if value.type != ir.REAL:
            return []
        exact = self.sizes.exactly(value)
        if exact is not None and _is_short(exact):
            return []
        inner: tuple[ir.Expr | None, ...] = ()
        match value:
            case ir.Ref() | ir.Draw():
                return [value]
            case ir.Call(function="round_to"):
                return []
            # What depends on a real argument may not be rounded, so there is no advice to give.
            case ir.Call() if self.makes_digits(value) and not ir.mentions(value) & self.continuous:
                return [value]
            case ir.Call():
                inner = value.operands
            case ir.Conditional():
                inner = value.then, value.otherwise
            case ir.Reduce():
                inner = value.body, value.default
            case ir.Entry():
                inner = value.items
        return [part for operand in inner if operand for part in self.parts(operand)]

    def makes_digits(self, call: ir.Call) -> bool:
        last = self.sizes.exactly(call.operands[-1])
        if call.function == "divide":
            return not last or 10**SHORT % Fraction(str(last)).numerator != 0
        if call.function == "power":
            return call.operands[1].type == ir.REAL and (last is None or last % 1 != 0)
        return call.function in ("sqrt", "exp", "log")
