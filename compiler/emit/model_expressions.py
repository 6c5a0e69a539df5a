"""Writes the expressions of `model.py`.

What depends on decisions goes through the machine `milp`, and the rest stays plain Python.
"""

from attrs import evolve

from vhd.compiler import ir
from vhd.compiler.emit.printer import ATOM, Printed
from vhd.compiler.emit.python import as_number
from vhd.compiler.emit.solving import Solving
from vhd.compiler.passes.facts import can_fault, conjuncts

OVERLOADED = ("add", "subtract", "multiply", "negate")


class ModelExpressions(Solving):
    def invoke(self, method: str, *operands: str) -> str:
        return f"milp.{method}({', '.join(operands)})"

    def lazy(self, value: ir.Expr) -> str:
        """What can fail is evaluated only for the plans that need it."""
        return "lambda: " * can_fault(value) + self.text(value)

    def printed(self, value: ir.Expr) -> Printed:
        if not self.varying(value):
            return super().printed(value)
        match value:
            case ir.Ref() if value.indices:
                return self.cell(value), ATOM
            case ir.Call() if value.function in OVERLOADED:
                return self.call(value)
            case ir.Call():
                return self.invoke(value.function, self.listed(value.operands)), ATOM
            case ir.Within():
                assert value.type.set
                operands = self.text(value.operand), self.name(value.type.set)
                return self.invoke("within", *operands), ATOM
            case ir.Logic(operands=(first, *others)):
                items = ", ".join([self.text(first), *map(self.lazy, others)])
                return self.invoke("all" if value.operator == "and" else "any", f"[{items}]"), ATOM
            case ir.Conditional() if self.varying(value.test):
                sides = self.lazy(value.then), self.lazy(value.otherwise)
                return self.invoke("choose", self.text(value.test), *sides), ATOM
            case ir.Reduce(function="sum", body=ir.Call(function="add" | "subtract") as body) if (
                self.is_weighted(body)
            ):  # two weighted sums cost less than an expression for each item
                sums = (evolve(value, body=side, type=side.type) for side in body.operands)
                return self.printed(evolve(body, operands=tuple(sums)))
            case ir.Reduce():
                return self.varying_reduction(value), ATOM
        return super().printed(value)

    def cell(self, ref: ir.Ref) -> str:
        """Params and arguments are nested lists, which only a plain index can read."""
        array = self.name(ref.symbol)
        if ref.symbol.kind == "argument" or not self.varying.symbol(ref.symbol):
            if not self.varying(ref.indices):
                return self.reference(ref)
            array = self.invoke("lookup", array, self.axes(ref.symbol))
        return f"{array}[{self.listed(ref.indices)}]"

    def varying_reduction(self, value: ir.Reduce) -> str:
        plain, filters = self.split_clauses(value)
        name, span, extra = value.function, value.span, list[str]()
        test: ir.Expr = ir.Const(span, ir.BOOL, True)
        if filters:
            test = ir.Logic(span, ir.BOOL, "and", tuple(filters)) if filters[1:] else filters[0]
        if name == "sum":
            zero = ir.Const(span, value.type, 0.0 if value.type == ir.REAL else 0)
            name, item = self.summand(value.body, test if filters else None, zero)
            extra = [self.text(zero)]
        elif name in ("any", "all") and not filters:
            item = self.lazy(value.body)
        elif name == "any":
            item = self.lazy(ir.Logic(span, ir.BOOL, "and", (*filters, value.body)))
        elif name == "all":
            skipped = ir.Call(span, ir.BOOL, "not_", (test,))
            item = self.lazy(ir.Logic(span, ir.BOOL, "or", (skipped, value.body)))
        else:
            item = self.invoke("kept", self.text(test), self.lazy(value.body))
            if name.startswith("arg"):
                assert isinstance(plain[0], ir.Symbol)
                item = f"({self.name(plain[0])}, {item})"
            name, extra = f"{name}_of", [self.text(value.default)] if value.default else []
        source = f"{item} {self.clauses(plain)}"
        return self.invoke(name, f"({source})" if extra else source, *extra)

    def split_clauses(self, value: ir.Reduce) -> tuple[list[ir.Symbol | ir.Expr], list[ir.Expr]]:
        """Those that Python's generator can hold, and the filters that are the machine's."""
        plain: list[ir.Symbol | ir.Expr] = []
        filters: list[ir.Expr] = []
        short_circuits = value.function in ("any", "all")
        for clause in value.clauses:
            for part in conjuncts(clause) if isinstance(clause, ir.Expr) else [clause]:
                if isinstance(part, ir.Expr) and (
                    self.varying(part) or (can_fault(part) and (filters or short_circuits))
                ):
                    filters.append(part)
                else:
                    plain.append(part)
        return plain, filters

    def summand(self, body: ir.Expr, test: ir.Expr | None, zero: ir.Const) -> tuple[str, str]:
        """The method that adds up the items that pass `test`, and what it is given for each."""
        if test and not self.varying(body) and not can_fault(body):
            return "weighted", f"({self.listed((body, test))})"
        if test:
            return "sum", self.text(ir.Conditional(body.span, body.type, test, body, zero))
        if factors := self.factors(body):
            return "weighted", f"({self.listed(factors)})"
        return "sum", self.text(body)

    def is_weighted(self, value: ir.Expr) -> bool:
        if isinstance(value, ir.Call) and value.function in ("add", "subtract"):
            return all(map(self.is_weighted, value.operands))
        return self.factors(value) is not None

    def factors(self, value: ir.Expr) -> tuple[ir.Expr, ir.Expr] | None:
        """A product as its plain factor and the one that varies, which may be a bare bool."""
        if not isinstance(value, ir.Call) or value.function != "multiply":
            return None
        plain, other = sorted(value.operands, key=self.varying)
        return None if self.varying(plain) else (plain, as_number(other))
