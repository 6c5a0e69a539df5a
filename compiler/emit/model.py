"""Writes `model.py`: `play`, unrolled into a MILP, LP or QP."""

from contextlib import ExitStack

from vhd.compiler import ir
from vhd.compiler.emit.drawing import draw_body
from vhd.compiler.emit.masked import Masked
from vhd.compiler.emit.printer import ATOM, Printed, tuple_of
from vhd.compiler.emit.python import imports
from vhd.compiler.emit.templates import render
from vhd.compiler.passes.facts import conjuncts
from vhd.compiler.support.builtins import BUILTINS

MOST_BLOCKS = 12  # Python allows 20


def model_module(family: ir.Family) -> str:
    parts = {"draw": draw_body(family), "unroll": _Model(family).unroll()}
    return render("model.py", family=family.name, **parts, **imports(*parts.values()))


class _Model(Masked):
    machine = "milp"

    def __init__(self, family: ir.Family) -> None:
        super().__init__(family)
        self.loop_names: dict[ir.Symbol, str] = {}  # of generators that are written as loops

    def name(self, symbol: ir.Symbol) -> str:
        return self.loop_names.get(symbol) or super().name(symbol)

    def printed(self, value: ir.Expr) -> Printed:
        """An array argument is nested lists, as a param is."""
        if not isinstance(value, ir.Ref) or value.symbol.kind != "argument":
            return super().printed(value)
        if not self.varying(value.indices):
            return self.reference(value), ATOM
        array = self.invoke("lookup", self.name(value.symbol), self.axes(value.symbol))
        return f"{array}[{self.listed(value.indices)}]", ATOM

    def unroll(self) -> str:
        self.weigh()
        with self.indented("with milp.play():"):
            self.block(self.program)
        self.mark(self.family.objective)
        self.finish()
        return self.take_body()

    def mark(self, origin: ir.Node) -> None:
        self.write(f"milp.line = {origin.span.line}")

    def statement(self, statement: ir.Statement) -> None:
        is_loop = isinstance(statement, ir.Loop)
        if isinstance(statement, ir.Decision) or (not is_loop and self.varying(statement)):
            self.mark(statement)
        if isinstance(statement, ir.Require):
            self.require(statement.test, statement)
        else:
            super().statement(statement)

    def require(self, test: ir.Expr, origin: ir.Require) -> None:
        """Each part of a conjunction is required apart, so that a comparison is just a row."""
        for part in conjuncts(test):
            match part:
                case ir.Call(function="at_most" | "at_least" | "equal", operands=(a, b)):
                    sense = repr(BUILTINS[part.function].written)
                    self.write(
                        self.invoke("require_that", self.text(a), sense, self.text(b)), origin
                    )
                case ir.Reduce(function="all") if self.can_loop(part):
                    with ExitStack() as blocks:
                        for clause in part.clauses:
                            if isinstance(clause, ir.Symbol):  # it may shadow another name
                                self.loop_names[clause] = self.fresh(f"_{clause.name or 'each'}")
                            blocks.enter_context(
                                self.indented(f"{self.clauses([clause])}:", origin)
                            )
                        self.require(part.body, origin)
                case _:
                    self.write(self.invoke("require", self.text(part)), origin)

    def can_loop(self, reduction: ir.Reduce) -> bool:
        filters = tuple(clause for clause in reduction.clauses if isinstance(clause, ir.Expr))
        return not self.varying(filters) and self.depth + len(reduction.clauses) <= MOST_BLOCKS

    def stop(self, statement: ir.Statement) -> None:
        self.write("milp.stop()", statement)

    def decision(self, decision: ir.Decision) -> None:
        names = ", ".join(repr(action.name) for action in decision.actions)
        self.write(f"_move = milp.decide({names})", decision)
        for action in decision.actions:
            with self.indented(f"with _move.action({action.name!r}):", action):
                if action.arguments:
                    targets = tuple_of(self.names(a.symbol for a in action.arguments))
                    self.write(f"{targets} = _move.arguments({self.domains(action)})", action)
                self.block(action.body)
