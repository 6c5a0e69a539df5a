"""Writes `dp.py`: `play` as a forward sweep over arrays of states and options."""

from collections.abc import Iterable
from functools import partial

from attrs import evolve

from vhd.compiler import ir
from vhd.compiler.emit.dp_small import small_sweep
from vhd.compiler.emit.masked import Masked
from vhd.compiler.emit.printer import tuple_of
from vhd.compiler.emit.python import imports
from vhd.compiler.emit.templates import render
from vhd.compiler.passes.dominance import find_resources
from vhd.compiler.passes.facts import can_end_early, has_weak_relaxation
from vhd.compiler.passes.hoisting import hoisted
from vhd.compiler.passes.liveness import Live, Liveness


def dp_module(family: ir.Family) -> str:
    real = [a for tool in family.actions for a in tool.arguments if a.symbol.type == ir.REAL]
    if real:
        return render("dp.py", family=family.name, real=real[0])
    writer, small = _Sweep(family), small_sweep(family)
    body, weak = writer.sweep(), has_weak_relaxation(writer.program, writer.varying)
    parts = {"sweep": body, "small_sweep": small, "weak": weak, **imports(body, small)}
    return render("dp.py", family=family.name, real=None, **parts)


class _Sweep(Masked):
    machine = "dp"

    def __init__(self, family: ir.Family) -> None:
        super().__init__(family)
        self.program, self.phase_starts = hoisted(self.program, self.varying)
        self.live = Liveness(self.program, self.final, self.varying)
        self.assigned = {
            update.target.symbol
            for update in ir.find(self.program, ir.Update)
            if not update.target.indices and update.target.symbol.kind != "total"
        }
        self.resources = find_resources(family, self.program, self.final)
        self.exits: list[tuple[str, Live]] = []  # of the open loops that hold a decision
        self.in_scope: set[ir.Symbol] = set()
        self.earlier: dict[int, str] = {}  # by decision

    def sweep(self) -> str:
        self.weigh()
        if assumed := sorted(self.resources.nonnegative, key=lambda symbol: symbol.span):
            ranked = (f"({self.name(param)}, {len(param.axes)})" for param in assumed)
            self.write(self.invoke("assume_nonnegative", *ranked))
        self.write("_end = dp.point()")
        with self.indented("with dp.path():"):
            self.block(self.program)
            self.leave("_end", self.live.at_end)
        self.resume("_end", self.live.at_end)
        self.finish()
        return self.take_body()

    def ordered(self, symbols: Iterable[ir.Symbol]) -> list[str]:
        return self.names(sorted(symbols, key=lambda symbol: symbol.span))

    def point(self, stem: str) -> str:
        name = self.fresh(stem)
        self.write(f"{name} = dp.point()")
        return name

    def leave(self, point: str, live: Live, origin: ir.Node | None = None) -> None:
        self.write(self.invoke("leave", point, *self.ordered(live)), origin)

    def resume(self, point: str, live: Live, origin: ir.Node | None = None) -> None:
        targets = f"{tuple_of(self.ordered(live))} = " * bool(live)
        self.write(targets + self.invoke("resume", point), origin)
        self.forget(self.in_scope - live)

    def forget(self, dead: set[ir.Symbol]) -> None:
        """A masked assignment reads the old value, which must not be one from other rows."""
        if names := self.ordered(dead & self.assigned):
            self.write(" = ".join([*names, "None"]))

    def block(self, block: ir.Block) -> None:
        outer = set(self.in_scope)
        for statement in block:
            self.statement(statement)
            if isinstance(statement, ir.Define):
                self.in_scope.add(statement.symbol)
        self.in_scope = outer

    def statement(self, statement: ir.Statement) -> None:
        if isinstance(statement, ir.Decision) or not ir.find(statement, ir.Decision):
            super().statement(statement)
        elif isinstance(statement, ir.Loop) and ir.breaks(statement.body):
            after, exit_ = self.live.after(statement), self.point("_exit")
            if can_end_early(statement):
                self.earlier[id(statement.body[0])] = f"earlier={self.point('_earlier')}"
            with self.indented("with dp.path():"):
                self.exits.append((exit_, after))
                self.rounds(statement, partial(self.leave, exit_, after))
                self.exits.pop()
                self.leave(exit_, after, statement)
            self.resume(exit_, after, statement)
        elif isinstance(statement, ir.If) and self.varying(tuple(a.test for a in statement.arms)):
            self.fork(statement)
        else:
            super().statement(statement)

    def fork(self, statement: ir.If) -> None:
        """Plans that take different arms are at different points of play, so they part."""
        after, bodies = self.live.after(statement), ir.bodies(statement)
        joined = self.point("_joined")
        arms = [(self.point("_arm") if b else joined, self.live.before(b, after)) for b in bodies]
        leaving = [partial(self.leave, *arm, statement) for arm in arms]
        self.branch(evolve(statement, otherwise=()), leaving)
        leaving[-1]()
        for body, arm in zip(bodies, arms):
            if body:
                with self.indented("with dp.path():"):
                    self.resume(*arm, statement)
                    self.block(body)
                    self.leave(joined, after, statement)
        self.resume(joined, after, statement)

    def stop(self, statement: ir.Statement) -> None:
        self.leave("_end", self.live.at_end, statement)

    def storage(self, symbol: ir.Symbol) -> list[str]:
        picked = any(
            update.target.symbol is symbol and self.varying(update.target.indices)
            for update in ir.find(self.program, ir.Update)
        )
        return ["packed=True"] * (picked and symbol.type != ir.REAL)

    def decision(self, decision: ir.Decision) -> None:
        after = self.live.after(decision)
        state = self.live.before((decision,), after)
        operands = [*self.ordered(state), self.earlier.get(id(decision), "")]
        # A `let` that lives across the decision has no direction of its own: it must be equal.
        better = [self.resources.better.get(s, 0) for s in sorted(state, key=lambda s: s.span)]
        operands.append(f"better={tuple(better)}" * any(better))
        self.write(f"_here = {self.invoke('gather', *filter(None, operands))}", decision)
        following = self.point("_next")
        for action in decision.actions:
            self.action(action, state, following, after)
        self.resume(following, after, decision)

    def action(self, action: ir.Tool, state: Live, following: str, after: Live) -> None:
        if not action.arguments and (target := self.only_exit(action.body, following, after)):
            names = self.ordered(state)
            kept = tuple(names.index(name) for name in self.ordered(target[1]))
            self.write(
                self.invoke("pass_on", "_here", repr(action.name), target[0], str(kept)), action
            )
            return
        first, second = self.phase_starts[action.name]
        body = action.body
        passed = arguments = [argument.symbol for argument in action.arguments]
        screens = []
        for phase, start, end in (("once", 0, first), ("each", first, second)):
            if start == end:
                continue
            own = {*arguments, *(d.symbol for d in body[:end] if isinstance(d, ir.Define))}
            needed = (s for s in own & ir.free_in(body[end:]) if self.varying.symbol(s))
            inputs, passed = passed, sorted(needed, key=lambda symbol: symbol.span)
            screens.append(f"{phase}=_{phase}")
            with self.indented(f"def _{phase}({', '.join(self.names(inputs))}):"):
                self.block(self.constants(body, start, end) + body[start:end])
                self.write(f"return {tuple_of(self.names(passed))}")
        with self.indented(f"def _play({', '.join(self.ordered(state) + self.names(passed))}):"):
            self.forget((self.in_scope - state) & ir.mentions(body))
            self.block(self.constants(body, second, len(body)) + body[second:])
            if not (body and isinstance(body[-1], ir.Break | ir.Stop)):
                self.leave(following, after, action)
        domains = f"lambda: {self.domains(action)}"
        self.write("")
        self.write(
            self.invoke("act", "_here", repr(action.name), domains, "_play", *screens), action
        )

    def only_exit(self, body: ir.Block, following: str, after: Live) -> tuple[str, Live] | None:
        """Where a block leads, if it does nothing on the way."""
        match body:
            case ():
                return following, after
            case (ir.Break(),):
                return self.exits[-1]
            case (ir.Stop(),):
                return "_end", self.live.at_end
        return None

    def constants(self, body: ir.Block, start: int, end: int) -> ir.Block:
        """The earlier phases' `let`s that hold no decision and that this phase reads."""
        needed: ir.Block = ()
        for statement in reversed(body[:start]):
            is_read = isinstance(statement, ir.Define) and statement.symbol in ir.mentions(
                needed + body[start:end]
            )
            if is_read and not self.varying(statement):
                needed = (statement, *needed)
        return needed
