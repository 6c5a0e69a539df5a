"""Operators, functions and draws: what each takes, and the type that it gives."""

from collections.abc import Sequence
from functools import reduce
from typing import TYPE_CHECKING

from lark import Token

from vhd.compiler import ir
from vhd.compiler.check.conversions import convert, number, unknown, widest
from vhd.compiler.check.scope import Tree, unnamed_index
from vhd.compiler.errors import Span, did_you_mean
from vhd.compiler.support.builtins import BUILTINS, Builtin
from vhd.compiler.support.draws import SIGNATURES
from vhd.compiler.syntax.tokens import span_of

if TYPE_CHECKING:
    from vhd.compiler.check.expressions import Expressions

REDUCTIONS = ("sum", "min", "max", "any", "all", "argmin", "argmax")
SET_FACTS = ("len", "first", "last")
RESULTS = {"bool": ir.BOOL, "int": ir.INT, "real": ir.REAL, "whole": ir.INT}
WRITTEN = {(builtin.written, builtin.arity): builtin for builtin in BUILTINS.values()}
FUNCTIONS = {name for name, _ in WRITTEN if name.isidentifier()} - {"not"}
FOREIGN = {
    "int": "make a real whole with round, floor or ceil; a bool already counts as 0 or 1",
    **dict.fromkeys(["float", "real"], "an int already counts as a real"),
    **dict.fromkeys(["mean", "avg"], "write sum(…) / len(Item)"),
    "count": "write sum(COND for i in Item)",
    "pow": "write a ** b",
    "ln": "did you mean log?",
}


class Calls:
    def __init__(self, lower: "Expressions") -> None:
        self.lower, self.scope, self.report = lower, lower.scope, lower.report

    def apply(self, span: Span, builtin: Builtin, operands: Sequence[ir.Expr]) -> ir.Expr:
        role = f"an operand of `{builtin.written}`"
        operands = [number(operand, role, self.report) for operand in operands]
        if builtin.result == "whole":
            operands = [convert(operand, ir.INT, role, self.report) for operand in operands]
        elif builtin.name == "round_to":
            operands[1] = convert(operands[1], ir.INT, "the number of digits", self.report)
        elif builtin.name == "power" and _negated(operands[1]):
            operands[0] = convert(operands[0], ir.REAL, role, self.report)
        elif builtin.arity is None:
            operands = [convert(value, widest(operands), role, self.report) for value in operands]
        elif builtin.result == "int" and operands[0].type.whole:
            return operands[0]
        kind = RESULTS.get(builtin.result) or widest(operands)
        return ir.Call(span, kind, builtin.name, tuple(operands))

    def call(self, span: Span, name: Token, operands: list[Tree]) -> ir.Expr:
        plain = [operand for operand in operands if operand.data != "keyword"]
        if name in REDUCTIONS and (len(plain) == 1 or name not in FUNCTIONS):
            return self._reduce(span, str(name), operands)
        if name in SET_FACTS or name == "choice":
            return self._of_set(span, str(name), operands)
        if name in SIGNATURES:
            kinds, result = SIGNATURES[name]
            if len(operands) != len(kinds):
                message = f"{name} takes {len(kinds)} operand(s), not {len(operands)}"
                return self.lower.fail(span, message, f"write {name}({', '.join(kinds)})")
            role = f"an operand of {name}"
            typed = (
                self.lower.typed(tree, RESULTS[kind], role) for tree, kind in zip(operands, kinds)
            )
            return ir.Draw(span, RESULTS[result], str(name), tuple(typed))
        if name not in FUNCTIONS:
            known = sorted({*FUNCTIONS, *REDUCTIONS, *SET_FACTS, *SIGNATURES, "choice"})
            hint = FOREIGN.get(name) or did_you_mean(name, known, f"there are {', '.join(known)}")
            if (symbol := self.scope.get(name)) and symbol.axes:
                hint = f"index an array with square brackets: {name}[…]"
            return self.lower.fail(span_of(name), f"unknown function `{name}`", hint)
        values = [self.lower.scalar(operand) for operand in plain]
        builtin = WRITTEN.get((name, len(values))) or WRITTEN.get((name, None))
        if builtin is None or not values or len(plain) != len(operands):
            counts = " or ".join(str(n or "2 or more") for word, n in WRITTEN if word == name)
            return self.lower.fail(
                span, f"wrong operands for {name}", f"it takes {counts}, unnamed"
            )
        return self.apply(span, builtin, values)

    def _of_set(self, span: Span, name: str, operands: list[Tree]) -> ir.Expr:
        first = operands[0].children if operands and operands[0].data == "reference" else []
        if len(first) != 1 or len(operands) > 1 + (name == "choice"):
            hint = f"write {name}(Item)" + ", and index a table with it" * (name == "choice")
            return self.lower.fail(span, f"{name} takes a set's name", hint)
        members = self.scope.set_named(first[0])
        if members.kind != "set":
            return unknown(span)
        if name != "choice":
            return ir.SetFact(span, ir.INT if name == "len" else members.type, name, members)
        weights = None
        if len(operands) == 2:
            indexes = (unnamed_index(members, span),)
            weights = ir.Array(
                span, indexes, self.lower.cell(operands[1], indexes, ir.REAL, "weights")
            )
        return ir.Draw(span, members.type, name, (), weights)

    def _reduce(self, span: Span, name: str, operands: list[Tree]) -> ir.Expr:
        usage = f"write {name}(EXPR for i in Item)"
        default = None
        last = operands[-1] if len(operands) == 2 else None
        if last and last.data == "keyword" and last.children[0] == "default":
            if name in ("sum", "any", "all"):
                return self.lower.fail(span_of(last), f"{name} takes no default", usage)
            default, operands = self.lower.scalar(last.children[1]), operands[:1]
        if len(operands) != 1:
            return self.lower.fail(span, f"{name} takes one array or generator", usage)
        source, role = operands[0], f"what {name} runs over"
        if source.data == "table" and not name.startswith("arg"):
            return self._fold(span, name, [self.lower.scalar(item) for item in source.children])
        if source.data == "generator":
            with self.scope.nested():
                clauses = self.lower.clauses(source.children[1])
                body = self.lower.scalar(source.children[0])
        else:
            array = self.lower.array(source)
            clauses, body = array.indexes, array.cell
        indexes = [clause for clause in clauses if isinstance(clause, ir.Symbol)]
        if not indexes:
            if body.type == ir.UNKNOWN:
                return body
            return self.lower.fail(
                span, f"{name} takes an array or a generator, not one value", usage
            )
        if name in ("any", "all"):
            return ir.Reduce(
                span, ir.BOOL, name, clauses, convert(body, ir.BOOL, role, self.report)
            )
        body = number(body, role, self.report)
        if name.startswith("arg"):
            if len(indexes) > 1:
                return self.lower.fail(span, f"{name} runs over one set", usage)
            kind = indexes[0].type
        else:
            default = default and number(default, "the default", self.report)
            kind = widest([body, default] if default else [body])
            body = convert(body, kind, role, self.report)
        default = default and convert(default, kind, "the default", self.report)
        return ir.Reduce(span, kind, name, clauses, body, default)

    def _fold(self, span: Span, name: str, items: list[ir.Expr]) -> ir.Expr:
        if name in ("any", "all"):
            tests = (convert(item, ir.BOOL, "a condition", self.report) for item in items)
            return ir.Logic(span, ir.BOOL, "or" if name == "any" else "and", tuple(tests))
        builtin = BUILTINS["add" if name == "sum" else name]
        items = [number(item, f"what {name} runs over", self.report) for item in items]
        while len(items) > 1:  # in pairs, so that a long table makes a shallow tree
            pairs = [items[k : k + 2] for k in range(0, len(items), 2)]
            items = [reduce(lambda a, b: self.apply(span, builtin, [a, b]), p) for p in pairs]
        return items[0]


def _negated(value: ir.Expr) -> bool:
    if isinstance(value, ir.Const):
        return value.value < 0
    return isinstance(value, ir.Call) and value.function == "negate"
