"""Compares the expressions above `play`: draws, levels, the objective, budgets and admission."""

from collections.abc import Hashable, Iterator, Sequence

from vhd.compiler import ir
from vhd.compiler.compare.changes import Change, Kind
from vhd.compiler.compare.expressions import Evaluator
from vhd.compiler.compare.identities import Identities
from vhd.compiler.compare.pairing import Pairing, match
from vhd.compiler.compare.quoting import Quoter
from vhd.compiler.compare.terms import Term
from vhd.compiler.errors import Span


class Formulas:
    def __init__(self, pairing: Pairing, identities: Identities) -> None:
        self.pairing, self.identities = pairing, identities
        self.old, self.new = pairing.old, pairing.new
        self.quote = Quoter(self.old, self.new).quote

    def changes(self) -> Iterator[Change]:
        yield from self.draws()
        yield from self.levels()
        yield from self.objective()
        yield from self.expression("budget", "The number of turns", self.old.turns, self.new.turns)
        yield from self.probes()
        yield from self.admits()

    def meaning(self, node: ir.Expr | ir.Define) -> Sequence[Term]:
        evaluator = Evaluator(self.pairing, self.identities.algebra)
        if isinstance(node, ir.Expr):
            return evaluator.meaning((), node)
        evaluator.filling = node.symbol
        return evaluator.meaning(node.value.indexes, node.value.cell)

    def same(self, old: ir.Expr | ir.Define, new: ir.Expr | ir.Define) -> bool:
        return all(map(self.identities.equal, self.meaning(old), self.meaning(new)))

    def expression(self, kind: Kind, what: str, old: ir.Expr, new: ir.Expr) -> Iterator[Change]:
        if not self.same(old, new):
            message = f"{what} is now {self.quote(new)}, in place of {self.quote(old)}."
            yield Change(kind, message, old.span, new.span)

    def draws(self) -> Iterator[Change]:
        keys = self.pairing.keys
        for old, new in match(self.old.drawn, self.new.drawn, lambda d: keys[d.symbol]).pairs:
            if not (old.symbol.members and new.symbol.members) and not self.same(old, new):
                yield self.redefined(old, new, "")

    def redefined(self, old: ir.Define, new: ir.Define, where: str) -> Change:
        name, how = new.symbol.name, "drawn as " * bool(ir.find(new, ir.Draw))
        what = f"The size of `{name}`" if new.symbol.kind == "set" else f"`{name}`"
        before, after = self.quote(old.value), self.quote(new.value)
        message = f"{what}{where} is now {how}{after}, in place of {before}."
        if self.identities.equal(*(self.meaning(define)[0] for define in (old, new))):
            message += " The value is alike, but it draws, or can fail, in other cases."
        return Change("distribution", message, old.span, new.span)

    def levels(self) -> Iterator[Change]:
        levels = match(self.old.levels, self.new.levels, lambda level: level.name)
        for level in levels.removed:
            message = f"The level `{level.name}` is removed."
            yield Change("distribution", message, level.span, self.new.span, "removed")
        for level in levels.added:
            message = f"The level `{level.name}` is added."
            yield Change("distribution", message, self.old.span, level.span, "added")
        keys = self.pairing.keys
        for old, new in levels.pairs:
            # What a level leaves out keeps its declared rule.
            rules = [
                {keys[define.symbol]: define for define in (*family.drawn, *level.overrides)}
                for family, level in ((self.old, old), (self.new, new))
            ]
            for key in dict.fromkeys(keys[d.symbol] for d in old.overrides + new.overrides):
                before, after = (each.get(key) for each in rules)
                if before and after and not self.same(before, after):
                    message = self.redefined(before, after, f" at level `{new.name}`").message
                    yield Change("distribution", message, old.span, new.span)

    def objective(self) -> Iterator[Change]:
        old, new = self.old, self.new
        if old.maximize != new.maximize or not self.same(old.objective, new.objective):
            before, after = (
                f"{'maximize' if f.maximize else 'minimize'} {self.quote(f.objective)}"
                for f in (old, new)
            )
            message = f"The goal is now to {after}; it was to {before}."
            yield Change("objective", message, old.objective.span, new.objective.span)

    def probes(self) -> Iterator[Change]:
        for old, new in self.pairing.probes.pairs:
            costs = (tool.cost or ir.Const(tool.span, ir.INT, 0) for tool in (old, new))
            yield from self.expression("budget", f"The cost of `{new.name}`", *costs)
            if old.limit and new.limit:
                what = f"The most calls to `{new.name}`"
                yield from self.expression("budget", what, old.limit, new.limit)
            elif new.limit:
                message = f"`{new.name}` may now be called at most {self.quote(new.limit)} times."
                yield Change("budget", message, old.span, new.limit.span, "added")
            elif old.limit:
                message = f"`{new.name}` is no longer limited to {self.quote(old.limit)} calls."
                yield Change("budget", message, old.limit.span, new.span, "removed")

    def admits(self) -> Iterator[Change]:
        if self.same(_admission(self.old), _admission(self.new)):
            return
        lines = match(self.old.admits, self.new.admits, self.form, lambda admit: True)
        edited = [(old, new) for old, new in lines.pairs if self.form(old) != self.form(new)]
        for old, new in edited:
            message = f"A draw must now meet {self.quote(new)}, in place of {self.quote(old)}."
            yield Change("admission", message, old.span, new.span)
        for old in lines.removed:
            message = f"A draw need no longer meet {self.quote(old)}."
            yield Change("admission", message, old.span, _last_rule(self.new), "removed")
        for new in lines.added:
            message = f"A draw must now also meet {self.quote(new)}."
            yield Change("admission", message, _last_rule(self.old), new.span, "added")
        if not (edited or lines.removed or lines.added):
            message = "The `admit` lines are in another order, and one of them can fail."
            yield Change("admission", message, _last_rule(self.old), _last_rule(self.new))

    def form(self, admit: ir.Expr) -> Hashable:
        return tuple(self.meaning(admit))


def redrawn(pairing: Pairing) -> set[ir.Symbol]:
    """The new version's sets and params that the same random numbers may give other values."""
    formulas, keys = Formulas(pairing, Identities()), pairing.keys
    old, found = {keys[define.symbol]: define for define in pairing.old.drawn}, set[ir.Symbol]()
    for define in pairing.new.drawn:
        was = old.get(keys[define.symbol])
        if not was or found & ir.rests_on(define) or not formulas.same(was, define):
            found.add(define.symbol)
    return found


def _admission(family: ir.Family) -> ir.Expr:
    """All the tests, in the order they run: those that need no solving come first."""
    tests = sorted(family.admits, key=lambda t: any(s.kind == "reference" for s in ir.mentions(t)))
    return ir.Logic(family.span, ir.BOOL, "and", tuple(tests))


def _last_rule(family: ir.Family) -> Span:
    return (family.turns, *family.admits)[-1].span
