"""Finds the routes from hidden data to the player that only the new version has."""

from collections import Counter
from collections.abc import Hashable, Iterator

from vhd.compiler import ir
from vhd.compiler.check.routes import Route, find_routes
from vhd.compiler.compare.changes import Change, listed
from vhd.compiler.compare.pairing import Pairing
from vhd.compiler.compare.subjects import Subject, shown_by
from vhd.compiler.errors import Span


def revealed_secrets(pairing: Pairing) -> dict[Subject, list[str]]:
    """For each thing that the new version reveals, the hidden values that it tells of."""
    reveals = {reveal.span: reveal for reveal in ir.find(pairing.new, ir.Reveal)}
    secrets: dict[Subject, list[str]] = {}
    for symbol, routes in find_routes(pairing.new).items():
        for route in routes:
            # What is shown whole tells of its causes too, but its own name says enough.
            if route.span in reveals and not any(s.kind == "param" for s in route.through):
                secrets.setdefault(shown_by(reveals[route.span], pairing), []).append(symbol.name)
    return secrets


def new_routes(pairing: Pairing, changes: list[Change]) -> Iterator[Change]:
    """One change for each line at which a new route ends. `changes` help to place it."""
    old, new = find_routes(pairing.old), find_routes(pairing.new)
    was = {after: before for before, after in pairing.symbols.pairs}
    tools = {b.name: a.name for m in (pairing.probes, pairing.actions) for a, b in m.pairs}
    renamed = {after.name: before.name for after, before in was.items()}
    declared = {symbol.name for symbol in pairing.old.symbols + pairing.new.symbols}

    def key(route: Route, is_new: bool) -> Hashable:
        kind, shown, tool, exact = route.key
        if kind in ("probe", "reveal") and shown not in declared:
            shown = ""  # a local, whose name is only a label
        if is_new:
            shown, tool = renamed.get(shown, shown), tools.get(tool, tool)
        return kind, shown, tool, exact

    ends: dict[Span, list[tuple[str, Route]]] = {}
    for symbol, routes in new.items():
        if symbol in was and was[symbol].visible:
            continue  # the player saw all of it before
        known = Counter(key(route, False) for route in old.get(was.get(symbol, symbol), ()))
        for route in routes:
            if route.exact and known[key(route, True)]:  # each `reveal` of it is a route
                known[key(route, True)] -= 1
            elif not known[key(route, True)]:
                ends.setdefault(route.span, []).append((symbol.name, route))
    for span, found in ends.items():
        found.sort(key=lambda each: (not each[1].exact, len(each[1].through)))
        (name, route), others = found[0], [f"`{n}`" for n, r in found if r.kind == found[0][1].kind]
        message = f"The hidden `{name}` has a new route to the player: {route.describe()}."
        if others := [other for other in dict.fromkeys(others) if other != f"`{name}`"]:
            message += f" The same line tells of {listed(others)}."
        nearest = min(changes, key=lambda change: abs(change.new.line - span.line))
        edit = nearest.edit if nearest.new.line == span.line else "added"
        yield Change("visibility", message, nearest.old, span, edit, new_route=True)
