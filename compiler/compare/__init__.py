"""Compares two checked specs. What cannot be proved the same is a change."""

from vhd.compiler import ir
from vhd.compiler.compare.changes import KINDS, Change
from vhd.compiler.compare.formulas import Formulas
from vhd.compiler.compare.identities import Identities
from vhd.compiler.compare.leaks import new_routes
from vhd.compiler.compare.names import compare_names
from vhd.compiler.compare.pairing import Pairing
from vhd.compiler.compare.play import compare_play
from vhd.compiler.compare.terms import TooLarge

__all__ = ["KINDS", "Change", "Pairing", "compare"]

TOO_LARGE = "The spec is too long or too deeply nested to compare: any of its rules may differ."


def compare(pairing: Pairing) -> list[Change]:
    """The changes: new routes for hidden data first, wording last, and otherwise by line."""
    if _spelling(pairing.old, {}) == _spelling(pairing.new, {}):
        return []
    identities = Identities()
    changes = list(compare_names(pairing))
    try:
        changes += Formulas(pairing, identities).changes()
        changes += compare_play(pairing, identities)
    except (TooLarge, RecursionError):
        changes += [
            Change(k, TOO_LARGE, pairing.old.span, pairing.new.span)
            for k in KINDS
            if k != "wording"
        ]
    # Routes follow names, not values, so a harmless rewrite could seem to open one.
    if behavioural := [change for change in changes if change.kind != "wording"]:
        routes = list(new_routes(pairing, behavioural))
        told = {(route.kind, route.new, "added") for route in routes}
        changes = routes + [c for c in changes if (c.kind, c.new, c.edit) not in told]
    return sorted(
        changes,
        key=lambda c: (not c.new_route, c.kind == "wording", c.new.line, KINDS.index(c.kind)),
    )


def _spelling(part: object, seen: dict[ir.Symbol, int]) -> object:
    """The tree without its spans, which is all that layout and comments change."""
    match part:
        case ir.Node():
            return type(part), _spelling(ir.children(part), seen)
        case ir.Symbol(kind=kind, name=name, visible=visible, ordered=ordered, members=members):
            shape = part.type.name, [axis.name for axis in part.axes]
            return seen.setdefault(part, len(seen)), kind, name, shape, visible, ordered, members
        case ir.Type():
            return part.name
        case dict():
            return _spelling(tuple(part.items()), seen)
        case tuple():
            return [_spelling(item, seen) for item in part]
    return type(part), part
