"""Writes `model.py`: `play`, unrolled into a MILP, LP or QP."""

from contextlib import ExitStack

from vhd.compiler import ir
from vhd.compiler.emit.drawing import draw_body
from vhd.compiler.emit.model_expressions import ModelExpressions
from vhd.compiler.emit.printer import ATOM, tuple_of
from vhd.compiler.emit.python import imports
from vhd.compiler.emit.templates import render
from vhd.compiler.passes.facts import conjuncts
from vhd.compiler.support.builtins import BUILTINS

MOST_BLOCKS = 12  # Python allows 20


def model_module(family: ir.Family) -> str:
    parts = {"draw": draw_body(family), "unroll": _Model(family).unroll()}
    return render("model.py", family=family.name, **parts, **imports(*parts.values()))


class _Model(ModelExpressions):
    def __init__(self, family: ir.Family) -> None:
        super().__init__(family)
        self.loops: list[str] = []  # the name of each loop around here that can be left
        self.loop_names: dict[ir.Symbol, str] = {}  # of generators that are written as loops

    def name(self, symbol: ir.Symbol) -> str:
        return self.loop_names.get(symbol) or super().name(symbol)

    def unroll(self) -> str:
        objective = self.family.objective
        self.write(self.invoke("weigh", self.weights()), objective)
        with self.indented("with milp.play():"):
            self.block(self.program)
        self.mark(objective)
        self.write(self.invoke("gain", "None", self.text(self.final)), objective)
        return self.take_body()

    def mark(self, origin: ir.Node) -> None:
        self.write(f"milp.line = {origin.span.line}")

    def statement(self, statement: ir.Statement) -> None:
        is_loop = isinstance(statement, ir.Loop)
        if isinstance(statement, ir.Decision) or (not is_loop and self.varying(statement)):
            self.mark(statement)
        match statement:
            case ir.Define():
                value = self.first_value(statement)
                self.write(f"{self.name(statement.symbol)} = {value}", statement)
            case ir.Update():
                self.write(self.update(statement), statement)
            case ir.Require():
                self.require(statement.test, statement)
            case ir.If() if self.varying(tuple(arm.test for arm in statement.arms)):
                self.branch(statement)
            case ir.Loop() if ir.breaks(statement.body):
                self.loops.append(self.fresh("_loop"))
                with self.indented(f"with milp.loop() as {self.loops[-1]}:"):
                    super().statement(statement)
                self.loops.pop()
            case ir.Break():
                self.write(f"{self.loops[-1]}.leave()", statement)
            case ir.Stop():
                self.write("milp.stop()", statement)
            case ir.Decision():
                self.decision(statement)
            case _:
                super().statement(statement)

    def first_value(self, define: ir.Define) -> str:
        value = define.value
        if not value.indexes or not self.varying.symbol(define.symbol):
            return self.nested(value)
        cells = self.flat(self.text(value.cell), value.indexes)
        return self.invoke("array", self.axes(define.symbol), cells)

    def update(self, update: ir.Update) -> str:
        target, value = update.target, update.value
        if target.symbol.kind == "total":
            factor, amount = self.factors(value) or (ir.Const(value.span, ir.INT, 1), value)
            scale = f"-{self.text(factor, ATOM)}" if update.operator == "-=" else self.text(factor)
            operands = [repr(target.symbol.name), self.text(amount), scale]
            return self.invoke("gain", *operands[: 2 if scale == "1" else 3])
        if target.indices:
            return f"{self.text(target)} {update.operator} {self.text(value)}"
        if update.operator != "=":
            sign = "add" if update.operator == "+=" else "subtract"
            value = ir.Call(update.span, target.type, sign, (target, value))
        name = self.name(target.symbol)
        return f"{name} = {self.invoke('assign', name, self.text(value))}"

    def branch(self, statement: ir.If) -> None:
        first, *others = statement.arms
        rest = self.fresh("_rest") if others or statement.otherwise else ""
        opening = self.invoke("branch", self.text(first.test)) + f" as {rest}" * bool(rest)
        with self.indented(f"with {opening}:", first):
            self.block(first.body)
        for arm in others:
            with self.indented(f"with {rest}:"):
                self.write(f"{rest}.only({self.text(arm.test)})", arm)
                self.block(arm.body)
        if statement.otherwise:
            with self.indented(f"with {rest}:"):
                self.block(statement.otherwise)

    def require(self, test: ir.Expr, origin: ir.Require) -> None:
        """Each part of a conjunction is required apart, so that a comparison is just a row."""
        for part in conjuncts(test):
            match part:
                case ir.Call(function="at_most" | "at_least" | "equal", operands=(a, b)):
                    sides = self.text(a), repr(BUILTINS[part.function].written), self.text(b)
                    self.write(self.invoke("require_that", *sides), origin)
                case ir.Reduce(function="all") if self.can_loop(part):
                    self.require_each(part, origin)
                case _:
                    self.write(self.invoke("require", self.text(part)), origin)

    def require_each(self, reduction: ir.Reduce, origin: ir.Require) -> None:
        with ExitStack() as blocks:
            for clause in reduction.clauses:
                if isinstance(clause, ir.Symbol):  # as a loop's, it could overwrite what it shadows
                    self.loop_names[clause] = self.fresh(f"_{super().name(clause)}")
                blocks.enter_context(self.indented(f"{self.clauses([clause])}:", origin))
            self.require(reduction.body, origin)

    def can_loop(self, reduction: ir.Reduce) -> bool:
        filters = tuple(clause for clause in reduction.clauses if isinstance(clause, ir.Expr))
        return not self.varying(filters) and self.depth + len(reduction.clauses) <= MOST_BLOCKS

    def decision(self, decision: ir.Decision) -> None:
        names = ", ".join(repr(action.name) for action in decision.actions)
        self.write(f"_move = milp.decide({names})", decision)
        for action in decision.actions:
            with self.indented(f"with _move.action({action.name!r}):", action):
                if action.arguments:
                    targets = tuple_of(self.names(a.symbol for a in action.arguments))
                    self.write(f"{targets} = _move.arguments({self.domains(action)})", action)
                self.block(action.body)
