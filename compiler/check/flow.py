"""Follows hidden data through `play`, so that no refusal, message or default gives it away.

Each value carries the set of taints that it may have on some path:

- `hidden`: built from a hidden param or state. It never clears.
- `fresh`: built from visible state that hidden data changed during this call, or set on a path
  that hidden data chose. The next decision shows both, which clears it.
- `unshown`: was `fresh`, but the state was overwritten before the player saw it.
"""

from attrs import define, evolve, field, frozen

from vhd.compiler import ir
from vhd.compiler.errors import Report

# Per axis: a loop's variable, ("earlier", variable) for its past rounds, a constant, or None.
Cell = tuple[object, ...]


@frozen
class Taint:
    kind: str
    source: str  # the hidden param or state
    through: ir.Symbol | None = None  # the visible state that carried it


Taints = frozenset[Taint]
CLEAN: Taints = frozenset()


@define
class Facts:
    held: frozenset[tuple[ir.Symbol, Cell, Taint]] = field(factory=frozenset)
    path: Taints = CLEAN  # what decides, within this call, whether play gets here


def check_flow(family: ir.Family, report: Report) -> None:
    _Flow(report).block(family.play, Facts())


def _join(*reaching: Facts | None) -> Facts | None:
    live = [facts for facts in reaching if facts]
    if not live:
        return None
    return Facts(frozenset().union(*(f.held for f in live)), CLEAN.union(*(f.path for f in live)))


def _cell(ref: ir.Ref) -> Cell:
    def key(index: ir.Expr) -> object:
        if isinstance(index, ir.Within):
            index = index.operand
        if isinstance(index, ir.Ref) and index.symbol.kind == "loop":
            return index.symbol
        return index.value if isinstance(index, ir.Const) else None

    return tuple(map(key, ref.indices))


def _may_overlap(written: Cell, read: Cell) -> bool:
    return not any(
        a == ("earlier", b) or (isinstance(a, int) and isinstance(b, int) and a != b)
        for a, b in zip(written, read)
    )


def _rekeyed(facts: Facts | None, old: tuple[object, ...], new: object) -> Facts | None:
    if facts is None:
        return None
    held = ((s, tuple(new if k in old else k for k in cell), t) for s, cell, t in facts.held)
    return Facts(frozenset(held), facts.path)


def _as_fresh(taints: Taints) -> Taints:
    return frozenset(Taint("fresh", taint.source) for taint in taints)


class _Flow:
    def __init__(self, report: Report) -> None:
        self.report = report
        self.broken: list[list[Facts]] = [[]]
        self.loop_decides = [True]
        self.reported: set[int] = set()

    def read(self, ref: ir.Ref, facts: Facts) -> Taints:
        if not ref.symbol.visible:
            return frozenset([Taint("hidden", ref.symbol.name)])
        cell = _cell(ref)
        return frozenset(t for s, at, t in facts.held if s is ref.symbol and _may_overlap(at, cell))

    def taints(self, part: object, facts: Facts) -> Taints:
        return CLEAN.union(*(self.read(ref, facts) for ref in ir.find(part, ir.Ref)))

    def forbid(self, part: object, facts: Facts, role: str, hint: str, strict: bool) -> None:
        for ref in ir.find(part, ir.Ref):
            found = [t for t in self.read(ref, facts) if strict or t.kind == "hidden"]
            if not found or id(ref) in self.reported:
                continue
            self.reported.add(id(ref))
            taint = min(found, key=lambda taint: (taint.kind != "hidden", taint.source))
            if not ref.symbol.visible:
                why = "is hidden"
            elif taint.kind == "fresh":
                why = f"the hidden `{taint.source}` may have changed during the same call"
            else:
                why = f"depends on the hidden `{taint.source}`"
            self.report.error(ref.span, f"{role} reads `{ref.symbol.name}`, which {why}", hint)

    def block(self, block: ir.Block, facts: Facts | None) -> Facts | None:
        for statement in block:
            # Code that no path reaches is still held to the rules.
            after = self.statement(statement, facts or Facts())
            facts = after if facts else None
        return facts

    def statement(self, statement: ir.Statement, facts: Facts) -> Facts | None:
        match statement:
            case ir.Define(symbol=symbol):
                kept = {fact for fact in facts.held if fact[0] is not symbol}
                new = {(symbol, (), taint) for taint in self.taints(statement.value, facts)}
                return Facts(frozenset(kept | new), facts.path)
            case ir.Update():
                return self.update(statement, facts)
            case ir.Require():
                self.require(statement, facts)
            case ir.Say():
                hint = "a message names only what is visible; show hidden data with `reveal`"
                self.forbid(statement.message, facts, "this message", hint, strict=False)
            case ir.Break():
                self.broken[-1].append(facts)
                return None
            case ir.Stop():
                return None
            case ir.If():
                return self.branch(statement, facts)
            case ir.Loop():
                return self.loop(statement, facts)
            case ir.Decision():
                shown = Facts(frozenset(fact for fact in facts.held if fact[2].kind != "fresh"))
                hint = "the default policy knows only what the player sees"
                self.forbid(statement.defaults, shown, "this `default`", hint, strict=False)
                return _join(*(self.block(action.body, shown) for action in statement.actions))
        return facts

    def require(self, require: ir.Require, facts: Facts) -> None:
        hint = "a refusal must teach nothing: use `if`, and charge a penalty instead"
        self.forbid((require.test, require.message), facts, "this `require`", hint, strict=True)
        if facts.path and id(require) not in self.reported:
            self.reported.add(id(require))
            source = min(taint.source for taint in facts.path)
            message = f"whether this `require` is reached depends on the hidden `{source}`"
            self.report.error(require.span, message, hint)

    def update(self, update: ir.Update, facts: Facts) -> Facts:
        symbol, cell = update.target.symbol, _cell(update.target)
        if not symbol.visible:
            return facts
        incoming = self.taints((update.value, update.target.indices), facts) | facts.path
        held = set(facts.held)
        if symbol.kind != "var":
            incoming = frozenset(Taint("fresh", taint.source, symbol) for taint in incoming)
            if update.operator == "=":
                held = {
                    (
                        s,
                        at,
                        evolve(t, kind="unshown")
                        if t.through is symbol and s.kind in ("let", "var")
                        else t,
                    )
                    for s, at, t in held
                }
        if update.operator == "=" and None not in cell:
            held = {fact for fact in held if fact[:2] != (symbol, cell)}
        return Facts(frozenset(held | {(symbol, cell, taint) for taint in incoming}), facts.path)

    def branch(self, statement: ir.If, facts: Facts) -> Facts | None:
        tested, ends = CLEAN, []
        for arm in statement.arms:
            tested |= self.taints(arm.test, facts)
            ends.append(self.block(arm.body, Facts(facts.held, facts.path | tested)))
        ends.append(self.block(statement.otherwise, Facts(facts.held, facts.path | tested)))
        after = _join(*ends)
        if after and not (ir.exits((statement,)) or ir.find(statement, ir.Decision)):
            after.path = facts.path
        elif after and (self.loop_decides[-1] or not ir.breaks((statement,))):
            after.path = (after.path & facts.path) | _as_fresh(after.path - facts.path)
        return after

    def loop(self, loop: ir.Loop, facts: Facts) -> Facts | None:
        variable = loop.over if isinstance(loop.over, ir.Symbol) else object()
        decides = bool(ir.find(loop.body, ir.Decision))
        self.broken.append([])
        self.loop_decides.append(decides)
        head: Facts | None = facts
        while True:
            end = self.block(loop.body, head)
            again = _join(head, _rekeyed(end, (variable,), ("earlier", variable)))
            if again == head:
                break
            head = again
        self.loop_decides.pop()
        # A set has at least one member, but a `repeat` may not run at all.
        skipped = None if variable is loop.over else facts
        after = _join(skipped, end, *self.broken.pop())
        after = _rekeyed(after, (variable, ("earlier", variable)), None)
        if after and not (decides or ir.find(loop.body, ir.Stop)):
            after.path = facts.path
        return after
