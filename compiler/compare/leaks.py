"""Finds the routes from hidden data to the player that only the new version has."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence

from attrs import evolve

from vhd.compiler import ir
from vhd.compiler.check.routes import Route, find_routes
from vhd.compiler.compare.changes import Change, listed
from vhd.compiler.compare.identities import Identities
from vhd.compiler.compare.listing import Line
from vhd.compiler.compare.pairing import Pairing
from vhd.compiler.compare.subjects import Subject, shown_by
from vhd.compiler.errors import Span


class Secrets:
    """A `reveal` that was there before is a new route, if it may now show something else."""

    def __init__(self, pairing: Pairing, identities: Identities) -> None:
        self.identities = identities
        self.told_by: dict[Subject, list[str]] = defaultdict(list)
        reveals = {reveal.span: reveal for reveal in ir.find(pairing.new, ir.Reveal)}
        for symbol, routes in find_routes(pairing.new).items():
            for route in routes:
                # A param tells of its causes too, but its own name says enough.
                if route.span in reveals and not any(s.kind == "param" for s in route.through):
                    self.told_by[shown_by(reveals[route.span], pairing)].append(symbol.name)

    def flagged(
        self, change: Change, subjects: list[Subject], edits: Sequence[tuple[Line, Line]] = ()
    ) -> Change:
        names = dict.fromkeys(f"`{name}`" for each in subjects for name in self.told_by[each])
        edits = [(old, new) for old, new in edits if not new.subjects.isdisjoint(subjects)]
        if not names or (edits and all(self._narrows(*edit) for edit in edits)):
            return change
        message = (
            f"{change.message} This may tell the player more of the hidden {listed([*names])}."
        )
        return evolve(change, message=message, new_route=True)

    def _narrows(self, old: Line, new: Line) -> bool:
        if new.role != "reveal" or (old.target, old.context) != (new.target, new.context):
            return False
        a = self.identities.algebra
        before, after = (a.multiply(line.guard, line.cells) for line in (old, new))
        return self.identities.equal(a.multiply(before, after), after)


def new_routes(pairing: Pairing, changes: list[Change]) -> Iterator[Change]:
    """One change for each line at which a new route ends. `changes` help to place it."""
    old, new = find_routes(pairing.old), find_routes(pairing.new)
    was = {b: a for a, b in pairing.symbols.pairs}
    tools = {b.name: a.name for m in (pairing.probes, pairing.actions) for a, b in m.pairs}
    renamed = {b.name: a.name for b, a in was.items()}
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
        before = old.get(was.get(symbol, symbol), ())
        known = Counter(key(route, False) for route in before)
        # What showed the value itself also told of it.
        telling = {key(evolve(route, exact=False), False) for route in before}
        for route in routes:
            if route.exact and known[key(route, True)]:  # each line that shows it is a route
                known[key(route, True)] -= 1
            elif key(route, True) not in telling:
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
