"""Writes `play` for a machine that follows every plan at once. Both engines build on this.

What depends on decisions goes through the machine, and the rest stays plain Python.
"""

from collections.abc import Callable, Sequence
from functools import partial

from vhd.compiler import ir
from vhd.compiler.emit.printer import ATOM, Printed, Printer
from vhd.compiler.emit.solving import Solving
from vhd.compiler.passes.facts import can_fault, conjuncts

OVERLOADED = ("add", "subtract", "multiply", "negate")


class Masked(Solving):
    machine: str

    def __init__(self, family: ir.Family) -> None:
        super().__init__(family)
        self.on_break: list[Callable[[ir.Statement], None]] = []

    def invoke(self, method: str, *operands: str) -> str:
        return f"{self.machine}.{method}({', '.join(operands)})"

    def lazy(self, value: ir.Expr) -> str:
        """What can fail is evaluated only for the plans that need it."""
        return "lambda: " * can_fault(value) + self.text(value)

    def printed(self, value: ir.Expr) -> Printed:
        if not self.varying(value):
            return super().printed(value)
        match value:
            case ir.Ref() if value.indices:
                array = self.name(value.symbol)
                if not self.varying.symbol(value.symbol):
                    array = self.invoke("lookup", array, self.axes(value.symbol))
                return f"{array}[{self.listed(value.indices)}]", ATOM
            case ir.Call() if value.function in OVERLOADED:
                return Printer.call(self, value)
            case ir.Call():
                return self.invoke(value.function, self.listed(value.operands)), ATOM
            case ir.Within():
                assert value.type.set
                return self.invoke(
                    "within", self.text(value.operand), self.name(value.type.set)
                ), ATOM
            case ir.Logic():
                items = ", ".join(
                    [self.text(value.operands[0]), *map(self.lazy, value.operands[1:])]
                )
                return self.invoke("all" if value.operator == "and" else "any", f"[{items}]"), ATOM
            case ir.Conditional() if self.varying(value.test):
                sides = self.lazy(value.then), self.lazy(value.otherwise)
                return self.invoke("choose", self.text(value.test), *sides), ATOM
            case ir.Reduce():
                return self.masked_reduction(value), ATOM
        return super().printed(value)

    def masked_reduction(self, value: ir.Reduce) -> str:
        plain: list[ir.Symbol | ir.Expr] = []
        filters: list[ir.Expr] = []
        short_circuits = value.function in ("any", "all")
        for clause in value.clauses:
            for part in conjuncts(clause) if isinstance(clause, ir.Expr) else [clause]:
                if isinstance(part, ir.Symbol):
                    plain.append(part)
                elif self.varying(part) or (can_fault(part) and (filters or short_circuits)):
                    filters.append(part)
                else:
                    plain.append(part)
        span, body, name = value.span, value.body, value.function
        test: ir.Expr = ir.Const(span, ir.BOOL, True)
        if filters:
            test = ir.Logic(span, ir.BOOL, "and", tuple(filters)) if filters[1:] else filters[0]
        zero = ir.Const(span, value.type, 0.0 if value.type == ir.REAL else 0)
        extra = []
        if name == "sum":
            extra = [self.text(zero)]
            if filters and not self.varying(body) and not can_fault(body):
                factors: tuple[ir.Expr, ir.Expr] | None = body, test
            else:
                body = ir.Conditional(span, body.type, test, body, zero) if filters else body
                factors = self.factors(body)
            item = f"({self.listed(factors)})" if factors else self.text(body)
            name = "weighted" if factors else name
        elif short_circuits:
            if filters and name == "any":
                body = ir.Logic(span, ir.BOOL, "and", (*filters, body))
            elif filters:
                body = ir.Logic(
                    span, ir.BOOL, "or", (ir.Call(span, ir.BOOL, "not_", (test,)), body)
                )
            item = self.lazy(body)
        else:
            item = self.invoke("kept", self.text(test), self.lazy(body))
            if name.startswith("arg"):
                assert isinstance(plain[0], ir.Symbol)
                item = f"({self.name(plain[0])}, {item})"
            name, extra = f"{name}_of", [self.text(value.default)] if value.default else []
        source = f"{item} {self.clauses(plain)}"
        return self.invoke(name, f"({source})" if extra else source, *extra)

    def factors(self, value: ir.Expr) -> tuple[ir.Expr, ir.Expr] | None:
        """A product as its plain factor and the one that varies, which may be a bare bool."""
        if not isinstance(value, ir.Call) or value.function != "multiply":
            return None
        plain, other = sorted(value.operands, key=self.varying)
        if isinstance(other, ir.Call) and other.function == "int":
            other = other.operands[0]
        return None if self.varying(plain) else (plain, other)

    def weigh(self) -> None:
        self.write(self.invoke("weigh", self.weights()), self.family.objective)

    def finish(self) -> None:
        self.write(self.invoke("gain", "None", self.text(self.final)), self.family.objective)

    def statement(self, statement: ir.Statement) -> None:
        match statement:
            case ir.Define():
                self.write(
                    f"{self.name(statement.symbol)} = {self.first_value(statement)}", statement
                )
            case ir.Update():
                self.write(self.update(statement), statement)
            case ir.Require():
                self.write(self.invoke("require", self.text(statement.test)), statement)
            case ir.If():
                self.branch(statement, [partial(self.block, body) for body in ir.bodies(statement)])
            case ir.Loop():
                self.loop(statement)
            case ir.Break():
                self.on_break[-1](statement)
            case ir.Stop():
                self.stop(statement)
            case ir.Decision():
                self.decision(statement)

    def first_value(self, define: ir.Define) -> str:
        value = define.value
        if not value.indexes or not self.varying.symbol(define.symbol):
            return self.nested(value)
        cells = self.flat(self.text(value.cell), value.indexes)
        return self.invoke("array", self.axes(define.symbol), cells, *self.storage(define.symbol))

    def storage(self, symbol: ir.Symbol) -> list[str]:
        return []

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

    def branch(self, statement: ir.If, bodies: Sequence[Callable[[], None]]) -> None:
        has_else = bool(statement.otherwise)
        if not any(self.varying(arm.test) for arm in statement.arms):
            for k, arm in enumerate(statement.arms):
                with self.indented(f"{'el' * (k > 0)}if {self.text(arm.test)}:", arm):
                    bodies[k]()
            if has_else:
                with self.indented("else:"):
                    bodies[-1]()
            return
        first, *others = statement.arms
        rest = self.fresh("_rest") if others or has_else else ""
        opening = self.invoke("branch", self.text(first.test)) + f" as {rest}" * bool(rest)
        with self.indented(f"with {opening}:", first):
            bodies[0]()
        for arm, body in zip(others, bodies[1:]):
            with self.indented(f"with {rest}:"):
                self.write(f"{rest}.only({self.text(arm.test)})", arm)
                body()
        if has_else:
            with self.indented(f"with {rest}:"):
                bodies[-1]()

    def loop(self, loop: ir.Loop) -> None:
        if not ir.breaks(loop.body):
            return self.rounds(loop, self.stop)
        name = self.fresh("_loop")
        with self.indented(f"with {self.invoke('loop')} as {name}:"):
            self.rounds(loop, lambda origin: self.write(f"{name}.leave()", origin))

    def rounds(self, loop: ir.Loop, on_break: Callable[[ir.Statement], None]) -> None:
        self.on_break.append(on_break)
        with self.indented(self.loop_header(loop), loop):
            self.block(loop.body)
        self.on_break.pop()

    def stop(self, statement: ir.Statement) -> None:
        raise NotImplementedError

    def decision(self, decision: ir.Decision) -> None:
        raise NotImplementedError
