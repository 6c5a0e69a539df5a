"""Writes the DP in plain Python, for when rows are too few to repay NumPy."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from vhd.compiler import ir
from vhd.compiler.emit.printer import NOT, PRODUCT, tuple_of
from vhd.compiler.emit.solving import Solving
from vhd.compiler.passes.liveness import Live, Liveness


def small_sweep(family: ir.Family) -> str:
    return _SmallSweep(family).sweep()


class _SmallSweep(Solving):
    """Each stretch of play without a decision is a function of one row."""

    def __init__(self, family: ir.Family) -> None:
        super().__init__(family)
        self.live = Liveness(self.program, self.final, self.varying)
        self.layout: Live = frozenset()  # what the keys of `_rows` hold
        self.exits: list[tuple[str, Live] | None] = []  # of each open loop that holds a decision

    def sweep(self) -> str:
        objective = self.family.objective
        self.write(f"_weights = dp.weigh({self.weights()})", objective)
        self.write("_rows, _end = dp.start(), {}")
        self.stages(self.program, self.live.at_end)
        self.write("_rows = dp.joined(_rows, _end)")
        with self.stretch((), frozenset()):
            self.write(
                f"_score += _weights[None] * {self.text(self.final, PRODUCT + 1)}", objective
            )
        self.write("return _rows")
        return self.take_body()

    def ordered(self, symbols: Iterable[ir.Symbol]) -> list[ir.Symbol]:
        return sorted(symbols, key=lambda symbol: symbol.span)

    def leave(self, point: str, live: Live) -> None:
        def frozen(symbol: ir.Symbol) -> str:
            name = self.name(symbol)
            return f"dp.frozen({name}, {len(symbol.axes)})" if symbol.axes else name

        key = tuple_of(map(frozen, self.ordered(live)))
        self.write(f"return dp.keep({point}, {key}, _score, _trail)")

    @contextmanager
    def function(self, block: ir.Block, extra: Iterable[ir.Symbol] = ()) -> Iterator[None]:
        parameters = self.names([*self.ordered(self.layout), *extra])
        with self.indented(f"def _play({', '.join(['_score', '_trail', *parameters])}):"):
            updated = {update.target.symbol for update in ir.find(block, ir.Update)}
            for array in self.ordered(s for s in updated & self.layout if s.axes):
                name = self.name(array)
                self.write(f"{name} = dp.thawed({name}, {len(array.axes)})")
            self.block(block)
            yield

    @contextmanager
    def stretch(self, block: ir.Block, after: Live) -> Iterator[None]:
        self.write("_next = {}")
        with self.function(block):
            yield
            self.leave("_next", after)
        self.write("dp.each(_rows, _play)")
        self.write("_rows = _next")
        self.layout = after

    def advance(self, block: ir.Block, after: Live) -> None:
        if block or after != self.layout:
            with self.stretch(block, after):
                pass

    def stages(self, block: ir.Block, after: Live) -> None:
        pending: ir.Block = ()
        for statement in block:
            is_constant = isinstance(statement, ir.Define) and not self.varying.symbol(
                statement.symbol
            )
            if not is_constant and not ir.find(statement, ir.Decision):
                pending += (statement,)
                continue
            self.advance(pending, self.live.before((statement,), after))
            pending = ()
            match statement:
                case ir.Decision():
                    self.decision(statement)
                case ir.Loop():
                    self.rounds(statement)
                case ir.If():
                    self.fork(statement)
                case _:
                    with self.indented("if _rows:"):
                        self.statement(statement)
            self.layout = self.live.after(statement)
        self.advance(pending, after)

    def rounds(self, loop: ir.Loop) -> None:
        head, after, left = self.layout, self.live.after(loop), self.fresh("_left")
        self.write(f"{left} = {{}}")
        self.exits.append((left, after))
        with self.indented("if _rows:"), self.indented(self.loop_header(loop), loop):
            self.stages(loop.body, head)
        self.exits.pop()
        self.advance((), after)
        self.write(f"_rows = dp.joined(_rows, {left})")

    def fork(self, statement: ir.If) -> None:
        after, bodies = self.live.after(statement), ir.bodies(statement)
        arms = [(self.fresh("_arm"), self.live.before(body, after)) for body in bodies]
        joined = self.fresh("_joined")
        for point in (joined, *(point for point, _ in arms)):
            self.write(f"{point} = {{}}")
        with self.function(()):
            for arm, target in zip(statement.arms, arms):
                with self.indented(f"if {self.text(arm.test)}:", arm):
                    self.leave(*target)
            self.leave(*arms[-1])
        self.write("dp.each(_rows, _play)")
        for body, (point, self.layout) in zip(bodies, arms):
            self.write(f"_rows = {point}")
            self.stages(body, after)
            self.write(f"{joined} = dp.joined({joined}, _rows)")
        self.write(f"_rows = {joined}")

    def decision(self, decision: ir.Decision) -> None:
        self.write("_next = dp.decide(_rows)", decision)
        for action in decision.actions:
            with self.function(action.body, (argument.symbol for argument in action.arguments)):
                self.leave("_next", self.live.after(decision))
            self.write(
                f"dp.act(_rows, {action.name!r}, lambda: {self.domains(action)}, _play)", action
            )
        self.write("_rows = _next")

    def statement(self, statement: ir.Statement) -> None:
        match statement:
            case ir.Update(target=target) if target.symbol.kind == "total":
                weighted = (
                    f"_weights[{target.symbol.name!r}] * {self.text(statement.value, PRODUCT + 1)}"
                )
                self.write(f"_score {statement.operator} {weighted}", statement)
            case ir.Require():
                with self.indented(f"if not {self.text(statement.test, NOT)}:", statement):
                    self.write("return None")
            case ir.Loop():
                self.exits.append(None)
                super().statement(statement)
                self.exits.pop()
            case ir.Break() if exit_ := self.exits[-1]:
                self.leave(*exit_)
            case ir.Stop():
                self.leave("_end", self.live.at_end)
            case _:
                super().statement(statement)
