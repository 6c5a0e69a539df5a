"""Parsed expressions to typed ones."""

import math

from attrs import evolve
from lark import Token

from vhd.compiler import ir
from vhd.compiler.check.calls import WRITTEN, Calls
from vhd.compiler.check.conversions import convert, describe, number, unify, unknown
from vhd.compiler.check.scope import Scope, Tree, unnamed_index
from vhd.compiler.errors import Span
from vhd.compiler.syntax.tokens import span_of

Clauses = tuple[ir.Symbol | ir.Expr, ...]

MAX_LITERAL_DIGITS = 300
MAX_CHAIN = 30  # comparisons in a row
MAX_REREAD = 500  # nodes in the middle of a chain, which is read twice


class Expressions:
    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.report = scope.report
        self.calls = Calls(self)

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
                hint = f"index it, as in a generator, or pass it whole: sum({parts[0]})"
                return self.fail(span, f"`{parts[0]}` is an array, not one value", hint)
            case "unary":
                operand = number(self.scalar(parts[1]), "an operand", self.report)
                if parts[0] == "-" and isinstance(operand, ir.Const):
                    return ir.Const(span, operand.type, -operand.value)
                return (
                    operand
                    if parts[0] == "+"
                    else self.calls.apply(span, WRITTEN["-", 1], [operand])
                )
            case "binary":
                operands = [self.scalar(parts[0]), self.scalar(parts[2])]
                return self.calls.apply(span, WRITTEN[parts[1], 2], operands)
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
                return self.calls.call(span, parts[0], parts[1:])
            case "keyword":
                hint = "only min and max take a named operand, `default`; == compares"
                return self.fail(span, f"unexpected `{parts[0]} =`", hint)
        hint = "pass it to sum, min, max, any or all"
        if tree.data == "generator":
            hint += ", or make it an array with square brackets"
        else:
            hint += ", or give it to a name that has an axis, as in x[Item]"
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
        clauses: Clauses = ()
        for clause in tree.children:
            if clause.data == "filter":
                clauses += (self.condition(clause.children[0]),)
                continue
            index = self.scope.index(*clause.children)
            # In Python, a later `for` would capture the name in the clauses before it.
            if any(symbol.name == index.name for symbol in ir.free_in(clauses)):
                index.name = ""
            clauses += (index,)
        return clauses

    def array(self, tree: Tree) -> ir.Array:
        """A value that shows its own axes: a comprehension, an array's name, or a scalar."""
        span = span_of(tree)
        if tree.data == "reference":
            cell, free = self.reference(tree)
            return ir.Array(span, free, cell)
        if tree.data != "comprehension":
            return ir.Array(span, (), self.scalar(tree))
        with self.scope.nested():
            indexes = self.axes(tree.children[1])
            inner = self.array(tree.children[0])
        return ir.Array(span, indexes + inner.indexes, inner.cell)

    def axes(self, tree: Tree) -> tuple[ir.Symbol, ...]:
        """Declares a comprehension's variables in the current scope."""
        clauses = self.clauses(tree)
        for clause in clauses:
            if isinstance(clause, ir.Expr):
                hint = "write `a if COND else b` before the `for`; inside sum(…), drop the [ ]"
                self.report.error(clause.span, "an array cannot have a filter", hint)
        return tuple(clause for clause in clauses if isinstance(clause, ir.Symbol))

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
        if tree.data == "comprehension" and tree.children[0].data == "table":
            with self.scope.nested():
                outer = self.axes(tree.children[1])
                inner = indexes[len(outer) :]
                value = ir.Array(
                    span, outer + inner, self.cell(tree.children[0], inner, kind, role)
                )
        else:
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
            return self.calls.apply(span, builtin, [left, right])
        if left.type != right.type and ir.UNKNOWN not in (left.type, right.type):
            message = f"cannot compare {describe(left.type)} with {describe(right.type)}"
            return self.fail(span, message, "a member compares with members of its own set")
        return ir.Call(span, ir.BOOL, builtin.name, (left, right))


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
