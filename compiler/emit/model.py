"""Writes `model.py`: `play`, unrolled into a MILP, LP or QP."""

from vhd.compiler import ir
from vhd.compiler.emit.drawing import draw_body
from vhd.compiler.emit.masked import Masked
from vhd.compiler.emit.printer import tuple_of
from vhd.compiler.emit.python import imports
from vhd.compiler.emit.templates import render


def model_module(family: ir.Family) -> str:
    parts = {"draw": draw_body(family), "unroll": _Model(family).unroll()}
    return render("model.py", family=family.name, **parts, **imports(*parts.values()))


class _Model(Masked):
    machine = "milp"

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
        match statement:
            case ir.Require(test=ir.Call(function="at_most" | "at_least") as bound):
                sides = bound.operands[:: 1 if bound.function == "at_most" else -1]
                self.write(self.invoke("require_at_most", self.listed(sides)), statement)
            case _:
                super().statement(statement)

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
