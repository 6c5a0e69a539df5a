"""Parsed expressions to typed ones."""

import math
from collections.abc import Sequence
from functools import reduce
from typing import Any

from attrs import evolve
from lark import Token

from vhd.compiler import ir
from vhd.compiler.check.conversions import convert, describe, number, unify, unknown, widest
from vhd.compiler.check.scope import Scope, unnamed_index
from vhd.compiler.errors import Span, did_you_mean
from vhd.compiler.support.builtins import BUILTINS, Builtin
from vhd.compiler.support.draws import SIGNATURES
from vhd.compiler.syntax.parser import span_of

Tree = Any  # a Lark tree, whose children the grammar fixes
Clauses = tuple[ir.Symbol | ir.Expr, ...]

MAX_LITERAL_DIGITS = 300
MAX_CHAIN = 30  # comparisons in a row
MAX_REREAD = 500  # nodes in the middle of a chain, which is read twice
REDUCTIONS = ("sum", "min", "max", "any", "all", "argmin", "argmax")
SET_FACTS = ("len", "first", "last")
RESULTS = {"bool": ir.BOOL, "int": ir.INT, "real": ir.REAL, "whole": ir.INT}
WRITTEN = {(builtin.written, builtin.arity): builtin for builtin in BUILTINS.values()}
FUNCTIONS = {name for name, _ in WRITTEN if name.isidentifier()} - {"not"}


class Expressions:
    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.report = scope.report

    def fail(self, span: Span, message: str, hint: str) -> ir.Expr:
        self.report.error(span, message, hint)
        return unknown(span)

    def typed(self, tree: Tree, wanted: ir.Type, role: str) -> ir.Expr:
        return convert(self.scalar(tree), wanted, role, self.report)

    def condition(self, tree: Tree) -> ir.Expr:
        return self.typed(tree, ir.BOOL, "a condition")

    def scalar(self, tree: Tree) -> ir.Expr:
        span, parts = span_of(tree), tree.children
        match tree.data:
            case "int" if len(parts[0]) <= MAX_LITERAL_DIGITS:
                return ir.Const(span, ir.INT, int(parts[0]))
            case "real" if math.isfinite(float(parts[0])):
                return ir.Const(span, ir.REAL, float(parts[0]))
            case "int" | "real":
                return self.fail(span, "this number is too large", "keep numbers under 1e300")
            case "bool":
                return ir.Const(span, ir.BOOL, parts[0] == "true")
            case "reference":
                value, free = self.reference(tree)
                if not free:
                    return value
                hint = f"pick one cell, with an index for each axis, or use sum({parts[0]})"
                return self.fail(span, f"`{parts[0]}` is an array, not one value", hint)
            case "unary":
                operand = number(self.scalar(parts[1]), "an operand", self.report)
                if parts[0] == "-" and isinstance(operand, ir.Const):
                    return ir.Const(span, operand.type, -operand.value)
                return operand if parts[0] == "+" else self.apply(span, WRITTEN["-", 1], [operand])
            case "binary":
                operands = [self.scalar(parts[0]), self.scalar(parts[2])]
                return self.apply(span, WRITTEN[parts[1], 2], operands)
            case "comparison" if len(parts) // 2 > MAX_CHAIN:
                message = f"this chain has more than {MAX_CHAIN} comparisons"
                return self.fail(span, message, "join shorter ones with `and`")
            case "comparison":
                return self._chain(span, self.scalar(parts[0]), parts[1:])
            case "not":
                return ir.Call(span, ir.BOOL, "not_", (self.condition(parts[0]),))
            case "conjunction" | "disjunction":
                word = "and" if tree.data == "conjunction" else "or"
                return ir.Logic(span, ir.BOOL, word, tuple(map(self.condition, parts)))
            case "conditional":
                sides = [self.scalar(parts[0]), self.scalar(parts[2])]
                kind, (then, otherwise) = unify(sides, "each side of `if … else`", self.report)
                return ir.Conditional(span, kind, self.condition(parts[1]), then, otherwise)
            case "call":
                return self._call(span, parts[0], parts[1:])
            case "keyword":
                hint = "only min and max take a named operand, `default`; == compares"
                return self.fail(span, f"unexpected `{parts[0]} =`", hint)
        hint = "pass it to sum, min, max, any or all"
        return self.fail(span, "one value is needed here, but this is several", hint)

    def reference(self, tree: Tree) -> tuple[ir.Expr, tuple[ir.Symbol, ...]]:
        """A cell, and a fresh index for each axis that is left open."""
        span, (name, *subscripts) = span_of(tree), tree.children
        symbol = self.scope.resolve(name, span_of(name))
        given = [None if s.data == "whole" else self.scalar(s) for s in subscripts]
        if symbol is None:
            return unknown(span), ()
        if symbol.kind == "set":
            hint = f"len({name}) is its size, and first({name}) a member"
            return self.fail(span, f"`{name}` is a set, not a value", hint), ()
        if given and len(given) != len(symbol.axes):
            shape = ", ".join(axis.name for axis in symbol.axes)
            hint = f"it is {name}[{shape}]" if shape else "it is a scalar; drop the brackets"
            message = f"`{name}` takes {len(symbol.axes)} index(es), not {len(given)}"
            return self.fail(span, message, hint), ()
        if symbol.kind == "member":
            position = symbol.over.members.index(symbol.name) + symbol.over.ordered
            return ir.Const(span, symbol.type, position), ()
        indices: list[ir.Expr] = []
        free = []
        for axis, index in zip(symbol.axes, given or [None] * len(symbol.axes)):
            if index is None:
                free.append(unnamed_index(axis, span))
                indices.append(ir.Ref(span, axis.type, free[-1]))
            else:
                indices.append(convert(index, axis.type, f"this index of `{name}`", self.report))
        return ir.Ref(span, symbol.type, symbol, tuple(indices)), tuple(free)

    def clauses(self, tree: Tree) -> Clauses:
        """Declares a generator's variables in the current scope."""
        return tuple(
            self.scope.index(*clause.children)
            if clause.data == "binder"
            else self.condition(clause.children[0])
            for clause in tree.children
        )

    def array(self, tree: Tree) -> ir.Array:
        """A value that shows its own axes: a comprehension, an array's name, or a scalar."""
        span = span_of(tree)
        if tree.data == "reference":
            cell, free = self.reference(tree)
            return ir.Array(span, free, cell)
        if tree.data != "comprehension":
            return ir.Array(span, (), self.scalar(tree))
        with self.scope.nested():
            clauses = self.clauses(tree.children[1])
            inner = self.array(tree.children[0])
        for clause in clauses:
            if isinstance(clause, ir.Expr):
                hint = "every cell needs a value: write `a if COND else b` before the `for`"
                self.report.error(clause.span, "an array cannot have a filter", hint)
        indexes = tuple(clause for clause in clauses if isinstance(clause, ir.Symbol))
        return ir.Array(span, indexes + inner.indexes, inner.cell)

    def cell(
        self, tree: Tree, indexes: tuple[ir.Symbol, ...], kind: ir.Type | None, role: str
    ) -> ir.Expr:
        """The cell at `indexes` of a table, an array, or one expression for every cell."""
        span = span_of(tree)
        if tree.data == "table" and indexes:
            items = [self.cell(item, indexes[1:], kind, role) for item in tree.children]
            found, items = (kind, items) if kind else unify(items, role, self.report)
            return ir.Entry(span, found, tuple(items), indexes[0])
        if tree.data == "conditional" and indexes:
            sides = [self.cell(side, indexes, kind, role) for side in tree.children[::2]]
            found, sides = (kind, sides) if kind else unify(sides, role, self.report)
            return ir.Conditional(span, found, self.condition(tree.children[1]), *sides)
        value = self.array(tree)
        own, wanted = [i.type for i in value.indexes], [i.type for i in indexes]
        if own and own != wanted:
            if ir.UNKNOWN in own + wanted:
                return unknown(span)
            needed = f"an array over {', '.join(t.name for t in wanted)}" if wanted else "one value"
            message = f"{role} must be {needed}, not an array over {', '.join(t.name for t in own)}"
            return self.fail(span, message, "each `for` or open index is an axis, in order")
        result = _reindexed(value.cell, dict(zip(value.indexes, indexes)))
        return convert(result, kind, role, self.report) if kind else result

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

    def _chain(self, span: Span, left: ir.Expr, rest: list[Tree]) -> ir.Expr:
        right = self.scalar(rest[1])
        if len(rest) == 2:
            return self._compare(span, left, rest[0], right)
        if len(ir.walk(right)) > MAX_REREAD:
            message = "this is too long for the middle of a chain of comparisons"
            return self.fail(right.span, message, "name it first, as a param or with `let`")
        drawn = ir.Symbol("drawn", "index", span, right.type) if ir.find(right, ir.Draw) else None
        middle = ir.Ref(right.span, right.type, drawn) if drawn else right
        links = self._compare(span, left, rest[0], middle), self._chain(span, middle, rest[2:])
        both = ir.Logic(span, ir.BOOL, "and", links)
        return ir.Bind(span, ir.BOOL, drawn, right, both) if drawn else both

    def _compare(self, span: Span, left: ir.Expr, sign: Token, right: ir.Expr) -> ir.Expr:
        builtin = WRITTEN[sign, 2]
        if sign not in ("==", "!=") or (left.type.numeric and right.type.numeric):
            return self.apply(span, builtin, [left, right])
        if left.type != right.type and ir.UNKNOWN not in (left.type, right.type):
            message = f"cannot compare {describe(left.type)} with {describe(right.type)}"
            return self.fail(span, message, "a member compares with members of its own set")
        return ir.Call(span, ir.BOOL, builtin.name, (left, right))

    def _call(self, span: Span, name: Token, operands: list[Tree]) -> ir.Expr:
        plain = [operand for operand in operands if operand.data != "keyword"]
        if name in REDUCTIONS and (len(plain) == 1 or name not in FUNCTIONS):
            return self._reduce(span, str(name), operands)
        if name in SET_FACTS or name == "choice":
            return self._of_set(span, str(name), operands)
        if name in SIGNATURES:
            kinds, result = SIGNATURES[name]
            if len(operands) != len(kinds):
                message = f"{name} takes {len(kinds)} operand(s), not {len(operands)}"
                return self.fail(span, message, f"write {name}({', '.join(kinds)})")
            role = f"an operand of {name}"
            typed = (self.typed(tree, RESULTS[kind], role) for tree, kind in zip(operands, kinds))
            return ir.Draw(span, RESULTS[result], str(name), tuple(typed))
        values = [self.scalar(operand) for operand in plain]
        if name not in FUNCTIONS:
            hint = did_you_mean(name, [*FUNCTIONS, *REDUCTIONS, *SET_FACTS, *SIGNATURES, "choice"])
            if (symbol := self.scope.get(name)) and symbol.axes:
                hint = f"index an array with square brackets: {name}[…]"
            return self.fail(span_of(name), f"unknown function `{name}`", hint or "see the manual")
        builtin = WRITTEN.get((name, len(values))) or WRITTEN.get((name, None))
        if builtin is None or not values or len(plain) != len(operands):
            counts = " or ".join(str(n or "2 or more") for word, n in WRITTEN if word == name)
            return self.fail(span, f"wrong operands for {name}", f"it takes {counts}, unnamed")
        return self.apply(span, builtin, values)

    def _of_set(self, span: Span, name: str, operands: list[Tree]) -> ir.Expr:
        first = operands[0].children if operands and operands[0].data == "reference" else []
        if len(first) != 1 or len(operands) > 1 + (name == "choice"):
            return self.fail(span, f"{name} takes a set's name", f"write {name}(Item)")
        members = self.scope.set_named(first[0])
        if members.kind != "set":
            return unknown(span)
        if name != "choice":
            return ir.SetFact(span, ir.INT if name == "len" else members.type, name, members)
        weights = None
        if len(operands) == 2:
            indexes = (unnamed_index(members, span),)
            weights = ir.Array(span, indexes, self.cell(operands[1], indexes, ir.REAL, "weights"))
        return ir.Draw(span, members.type, name, (), weights)

    def _reduce(self, span: Span, name: str, operands: list[Tree]) -> ir.Expr:
        usage = f"write {name}(EXPR for i in Item)"
        default = None
        last = operands[-1] if len(operands) == 2 else None
        if last and last.data == "keyword" and last.children[0] == "default":
            if name in ("sum", "any", "all"):
                return self.fail(span_of(last), f"{name} takes no default", usage)
            default, operands = self.scalar(last.children[1]), operands[:1]
        if len(operands) != 1:
            return self.fail(span, f"{name} takes one array or generator", usage)
        source, role = operands[0], f"what {name} runs over"
        if source.data == "table" and not name.startswith("arg"):
            return self._fold(span, name, [self.scalar(item) for item in source.children])
        if source.data == "generator":
            with self.scope.nested():
                clauses = self.clauses(source.children[1])
                body = self.scalar(source.children[0])
        else:
            array = self.array(source)
            clauses, body = array.indexes, array.cell
        indexes = [clause for clause in clauses if isinstance(clause, ir.Symbol)]
        if not indexes:
            if body.type == ir.UNKNOWN:
                return body
            return self.fail(span, f"{name} takes an array or a generator, not one value", usage)
        if name in ("any", "all"):
            return ir.Reduce(
                span, ir.BOOL, name, clauses, convert(body, ir.BOOL, role, self.report)
            )
        body = number(body, role, self.report)
        if name.startswith("arg"):
            if len(indexes) > 1:
                return self.fail(span, f"{name} runs over one set", usage)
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


def _reindexed(value: ir.Expr, renamed: dict[ir.Symbol, ir.Symbol]) -> ir.Expr:
    def replace(node: ir.Node) -> ir.Node | None:
        if isinstance(node, ir.Ref) and node.symbol in renamed:
            return evolve(node, symbol=renamed[node.symbol])
        return None

    taken = {symbol.name for symbol in renamed.values()}
    for inner in ir.find(value, ir.Reduce) if renamed else ():
        for clause in inner.clauses:
            if isinstance(clause, ir.Symbol) and clause.name in taken:
                clause.name = ""  # it would capture the new index
    return ir.rewrite(value, replace) if renamed else value
