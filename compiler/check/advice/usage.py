"""Declarations that nothing uses, that the player cannot learn, or that have no description."""

from collections import defaultdict
from collections.abc import Iterator

from vhd.compiler import ir
from vhd.compiler.check.advice.dependence import (
    Advice,
    assignments,
    built_from,
    random_params,
    reached,
)
from vhd.compiler.check.routes import find_routes

NOUNS = {"let": "local", "var": "local"}


def unused(family: ir.Family) -> Iterator[Advice]:
    used = _used(family)
    updated = ir.updated_in(family.play)
    local = (s for s in ir.bound_in(family) if s.kind in ("let", "var", "argument"))
    for symbol in {*family.symbols, *local}:
        what = f"the {NOUNS.get(symbol.kind, symbol.kind)} `{symbol.name}`"
        if symbol not in used and symbol in updated:
            hint = "put it in the objective, or remove it"
            if symbol.kind != "total":
                hint = "read it, or remove it and its updates"
            yield symbol.span, f"{what} is unused: it is updated, but never read", hint
        elif symbol not in used:
            yield symbol.span, f"{what} is unused", "use it, or remove it"
        elif symbol.kind == "total" and symbol not in updated:
            yield symbol.span, f"{what} is unused: nothing is added to it", "add to it with +="
    for probe in family.probes:
        if not ir.find(probe.body, ir.Reveal):
            yield probe.span, f"the probe `{probe.name}` reveals nothing", "give it a `reveal`"


def _used(family: ir.Family) -> set[ir.Symbol]:
    """What is read other than to compute itself, or is on show and tells the player something."""
    own = {
        id(ref)
        for symbol, value in assignments(family)
        for ref in ir.find(value, ir.Ref)
        if ref.symbol is symbol
    }
    updates = ir.find(family.play, ir.Update)
    own |= {id(update.target) for update in updates}
    everything = (family, *family.descriptions.values())
    used = {ref.symbol for ref in ir.find(everything, ir.Ref) if id(ref) not in own}
    used |= {update.target.symbol for update in updates if update.target.symbol.visible} - {
        update.target.symbol for update in updates if update.target.symbol.kind == "var"
    }
    telling = random_params(family) | {s for s in family.symbols if not s.visible}
    for define in (*family.drawn, *family.initial):
        if define.symbol.visible and (ir.mentions(define.value) - {define.symbol}) & telling:
            used.add(define.symbol)
    used |= {fact.set for fact in ir.find(family, ir.SetFact)}
    values = [s for s in (*family.symbols, *ir.bound_in(family)) if s.kind != "set"]
    typed: list[ir.Symbol | ir.Expr] = [*values, *ir.find(family, ir.Expr)]
    return used | {each.type.set for each in typed if each.type.set}


def unlearnable(family: ir.Family) -> Iterator[Advice]:
    routes, random = find_routes(family), random_params(family)
    causes = defaultdict[ir.Symbol, set[ir.Symbol]](set)
    for symbol, value in assignments(family):
        causes[symbol] |= ir.mentions(value)
    # To see a value is to learn of what it was drawn from, and so of all else drawn from that.
    seen = [symbol for symbol in random if symbol.visible or routes[symbol]]
    hinted = built_from(reached(seen, causes) & random, family)
    used = _used(family)
    for symbol in family.declared("param"):
        if symbol in used and not (symbol.visible or routes[symbol] or symbol in hinted):
            message = f"the player can never learn anything about the hidden param `{symbol.name}`"
            yield symbol.span, message, "reveal it, give a visible clue to it, or make it visible"


def undescribed(family: ir.Family) -> Iterator[Advice]:
    described = [(family.span, f"family `{family.name}`", family.description)]
    described += [(s.span, f"{s.kind} `{s.name}`", text) for s, text in family.descriptions.items()]
    for kind, tools in (("probe", family.probes), ("action", family.actions)):
        described += [(tool.span, f"{kind} `{tool.name}`", tool.description) for tool in tools]
    for span, what, text in described:
        if not any(not isinstance(part, str) or part.strip() for part in text.parts):
            hint = "the player reads it: add a string on this line, or indented below it"
            yield span, f"the {what} has no description", hint
