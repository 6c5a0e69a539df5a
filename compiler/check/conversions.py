"""Which types fit where, and the explicit conversions that make them fit."""

from collections.abc import Sequence

from vhd.compiler import ir
from vhd.compiler.errors import Report, Span


def unknown(span: Span) -> ir.Expr:
    return ir.Const(span, ir.UNKNOWN, 0)


def describe(kind: ir.Type) -> str:
    return (
        f"a member of {kind.name}" if kind.set else f"{'an' if kind == ir.INT else 'a'} {kind.name}"
    )


def convert(value: ir.Expr, wanted: ir.Type, role: str, report: Report) -> ir.Expr:
    """`value` as a `wanted`. `role` names the place, for the message if it does not fit."""
    found, span = value.type, value.span
    if found == wanted or ir.UNKNOWN in (found, wanted):
        return value
    if wanted == ir.REAL and found.whole:
        if isinstance(value, ir.Const) and abs(value.value) < 1e300:
            return ir.Const(span, wanted, float(value.value))
        return ir.Call(span, wanted, "float", (value,))
    if wanted == ir.INT and found.whole:
        return ir.Call(span, wanted, "int", (value,)) if found == ir.BOOL else value
    if wanted.set and wanted.set.ordered and found in (ir.INT, ir.BOOL):
        return ir.Within(span, wanted, convert(value, ir.INT, role, report))
    if found == ir.REAL and wanted.whole and wanted != ir.BOOL:
        hint = "make it whole with round, floor or ceil"
    elif wanted == ir.BOOL and isinstance(value, ir.Const):
        hint = "write true or false"
    elif wanted == ir.BOOL:
        hint = "compare it with something, as in `x > 0`"
    elif wanted.set and found.set:
        hint = f"use a member of {wanted.name} here"
    elif wanted.set:
        hint = f"use first({wanted.name}), a loop variable, or declare an `ordered set`"
    else:
        hint = "members of a set that is not ordered only compare with == and !="
    report.error(span, f"{role} must be {describe(wanted)}, but this is {describe(found)}", hint)
    return unknown(span)


def number(value: ir.Expr, role: str, report: Report) -> ir.Expr:
    if not value.type.numeric:
        hint = "members of a set that is not ordered only compare with == and !="
        report.error(value.span, f"{role} must be a number, not {describe(value.type)}", hint)
        return unknown(value.span)
    return convert(value, ir.INT, role, report) if value.type.whole else value


def widest(values: Sequence[ir.Expr]) -> ir.Type:
    """The type of arithmetic on these."""
    types = [value.type for value in values]
    return ir.UNKNOWN if ir.UNKNOWN in types else ir.REAL if ir.REAL in types else ir.INT


def unify(values: Sequence[ir.Expr], role: str, report: Report) -> tuple[ir.Type, list[ir.Expr]]:
    """The one type that any of `values` can be taken as."""
    types = [value.type for value in values]
    if len(set(types)) == 1:
        return types[0], list(values)
    kind = widest(values) if all(t.numeric for t in types) else next(t for t in types if t.set)
    return kind, [convert(value, kind, role, report) for value in values]
