"""Follows hidden data through `play`, so that no refusal, message or default gives it away."""

from vhd.compiler import ir
from vhd.compiler.check.taints import CLEAN, Facts, Taint, Taints, cell_of, join
from vhd.compiler.errors import Abandoned, Report

MAX_WORK = 5_000_000  # taints carried past a statement; a real spec takes a few thousand
SECRET = ("hidden",)
UNSEEN = ("hidden", "fresh", "unshown", "survived")


def check_flow(family: ir.Family, report: Report) -> None:
    facts = Facts()
    for define in family.initial:
        state, cell = define.symbol, (None,) * len(define.symbol.axes)
        taints = (Taint("opening", t.source, state, cell) for t in facts.taints(define.value))
        facts = Facts(facts.held | {(state, cell, taint) for taint in taints})
    _Flow(report).block(family.play, facts)


def _decides(part: object) -> bool:
    return any(isinstance(node, ir.Decision) for node in ir.walk(part))


def _writes(part: object) -> list[ir.Ref]:
    return [update.target for update in ir.find(part, ir.Update)]


class _Flow:
    def __init__(self, report: Report) -> None:
        self.report = report
        self.reported: set[int] = set()
        self.work = 0
        self.depth = 0  # of open branches and loops
        self.loops: list[tuple[int, ir.Loop, list[Facts]]] = []  # each with what its breaks carry
        self.heads: dict[int, Facts | None] = {}  # so that nested loops settle once, not each time
        # The player is not told the round of a `repeat`, and cannot count the rounds unless each
        # has a decision of its own. This is the depth of the innermost such loop.
        self.uncounted = 0
        self.declared_at: dict[ir.Symbol, int] = {}

    def forbid(
        self, part: object, facts: Facts, role: str, hint: str, kinds: tuple[str, ...]
    ) -> None:
        for ref in ir.find(part, ir.Ref):
            found = [taint for taint in facts.read(ref) if taint.kind in kinds]
            if not found or id(ref) in self.reported:
                continue
            self.reported.add(id(ref))
            taint = min(found, key=lambda taint: (kinds.index(taint.kind), taint.source))
            if not ref.symbol.visible:
                why = "is hidden"
            elif taint.kind == "fresh":
                why = f"the hidden `{taint.source}` may have changed during the same call"
            else:
                why = f"depends on the hidden `{taint.source}`"
            self.report.error(ref.span, f"{role} reads `{ref.symbol.name}`, which {why}", hint)

    def block(self, block: ir.Block, facts: Facts | None) -> Facts | None:
        # A local that is defined before such a loop lives through an unknown number of decisions.
        loops = [k for k, s in enumerate(block) if isinstance(s, ir.Loop) and ir.breaks(s.body)]
        last = max((k for k in loops if _decides(block[k])), default=0)
        for k, statement in enumerate(block):
            if isinstance(statement, ir.Define):
                self.declared_at[statement.symbol] = 0 if k < last else self.depth
            self.work += 1 + (len(facts.held) if facts else 0)
            if self.work > MAX_WORK:
                message = "hidden data passes through too many values here to be followed"
                self.report.error(statement.span, message, "keep like values in one array")
                raise Abandoned
            # Code that no path reaches is still held to the rules.
            after = self.statement(statement, facts or Facts())
            facts = after if facts else None
        return facts

    def statement(self, statement: ir.Statement, facts: Facts) -> Facts | None:
        match statement:
            case ir.Define(symbol=symbol):
                taints = facts.taints(statement.value)
                varies = any(s.kind in ("state", "var", "let") for s in ir.mentions(statement))
                if varies or symbol.kind == "var":
                    taints |= self.drift(symbol, facts)
                kept = frozenset(fact for fact in facts.held if fact[0] is not symbol)
                return Facts(kept | {(symbol, (), taint) for taint in taints}, facts.path)
            case ir.Update() if statement.target.symbol.visible:
                return self.update(statement, facts)
            case ir.Require():
                self.require(statement, facts)
            case ir.Say():
                hint = "a message names only what is visible; show hidden data with `reveal`"
                self.forbid(statement.message, facts, "this message", hint, SECRET)
            case ir.Break():
                if self.loops:
                    self.loops[-1][2].append(facts)
                return None
            case ir.Stop():
                return None
            case ir.If():
                return self.branch(statement, facts)
            case ir.Loop():
                return self.loop(statement, facts)
            case ir.Decision():
                shown = facts.at_decision()
                hint = "the default policy knows only what the player sees"
                self.forbid(statement.defaults, shown, "this `default`", hint, SECRET)
                return join(*(self.block(action.body, shown) for action in statement.actions))
        return facts

    def require(self, require: ir.Require, facts: Facts) -> None:
        hint = "a refusal must teach nothing: use `if`, and charge a penalty instead"
        self.forbid((require.test, require.message), facts, "this `require`", hint, UNSEEN)
        sources = [taint.source for taint in facts.path if taint.kind in UNSEEN]
        if sources and id(require) not in self.reported:
            self.reported.add(id(require))
            message = f"whether this `require` is reached depends on the hidden `{min(sources)}`"
            self.report.error(require.span, message, hint)

    def drift(self, symbol: ir.Symbol, facts: Facts) -> Taints:
        """What decides which round this is, if `symbol` could tell the rounds apart."""
        if self.declared_at.get(symbol, 0) >= self.uncounted:
            return CLEAN
        return frozenset(t for t in facts.path if not t.scope and t.kind != "survived")

    def update(self, update: ir.Update, facts: Facts) -> Facts:
        symbol, cell = update.target.symbol, cell_of(update.target)
        incoming = facts.taints((update.value, update.target.indices))
        incoming |= {taint for taint in facts.path if taint.scope} | self.drift(symbol, facts)
        own = {fact for fact in facts.held if fact[0] is symbol}
        if update.operator == "=" and None not in cell:
            own = {fact for fact in own if fact[1] != cell}
        others = Facts(frozenset(fact for fact in facts.held if fact[0] is not symbol), facts.path)
        if symbol.kind != "var":
            # The player can undo the addition of a known amount, but no other change.
            if incoming or update.operator == "=":
                local = frozenset(fact for fact in others.held if fact[0].kind in ("let", "var"))
                lost = Facts(local, facts.path).mapped(lambda t: t.unshown_by([update.target]))
                others = Facts(others.held - local | lost.held, lost.path)
            incoming = frozenset(
                Taint(
                    "opening" if t.kind == "opening" else "fresh", t.source, symbol, cell, t.scope
                )
                for t in incoming
            )
        return Facts(others.held | own | {(symbol, cell, t) for t in incoming}, others.path)

    def branch(self, statement: ir.If, facts: Facts) -> Facts | None:
        self.depth += 1
        breaks = bool(self.loops) and ir.breaks((statement,))
        # A write on one path also keeps the player from telling that another path was taken.
        writes = _writes(self.loops[-1][1] if breaks else statement)
        ends = []
        for arm in statement.arms:
            tested = {
                t.unshown_by(writes)._replace(scope=self.depth) for t in facts.taints(arm.test)
            }
            facts = Facts(facts.held, facts.path | tested)
            ends.append(self.block(arm.body, facts))
        ends.append(self.block(statement.otherwise, facts))
        after = join(*ends)
        if after and breaks:  # the tests also govern the rest of the loop
            rest = {
                t._replace(scope=self.loops[-1][0]) for t in after.path if t.scope == self.depth
            }
            after = Facts(after.held, after.path | rest)
        elif after and sum(end is not None for end in ends) == 1:  # the other arms stop
            after = after.mapped(
                lambda t: Taint("survived", t.source) if t.scope == self.depth else t
            )
        return self.close(statement, after)

    def loop(self, loop: ir.Loop, facts: Facts) -> Facts | None:
        variable = loop.over if isinstance(loop.over, ir.Symbol) else None
        self.depth += 1
        self.loops.append((self.depth, loop, []))
        outer = self.uncounted
        if not variable and not any(isinstance(each, ir.Decision) for each in loop.body):
            self.uncounted = self.depth
        head = join(facts, self.heads.get(id(loop)))
        while True:
            end = self.block(loop.body, head)
            again = join(
                head, end and (end.rekeyed((variable,), ("earlier", variable)) if variable else end)
            )
            if again == head:
                break
            head = again
        self.heads[id(loop)], self.uncounted = head, outer
        # A set has at least one member, but a `repeat` may not run at all.
        after = join(None if variable else facts, end, *self.loops.pop()[2])
        return self.close(loop, after and after.rekeyed((variable, ("earlier", variable)), None))

    def close(self, statement: ir.Statement, facts: Facts | None) -> Facts | None:
        """Leaves a branch or a loop. Its tests still matter if it may have ended the call."""
        self.depth -= 1
        if facts is None:
            return None
        closed = {taint for taint in facts.path if taint.scope > self.depth}
        path = facts.path - closed
        if _decides(statement):
            path |= closed
        elif ir.find(statement, ir.Stop):
            path |= {Taint("survived", taint.source) for taint in closed}
        return Facts(facts.held, path).mapped(
            lambda taint: taint._replace(scope=0) if taint.scope > self.depth else taint
        )
