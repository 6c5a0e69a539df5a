"""Parsed actions, default moves and probes to typed ones."""

from collections import deque
from typing import TYPE_CHECKING

from vhd.compiler import ir
from vhd.compiler.check.conversions import number
from vhd.compiler.check.scope import Tree, axes_of, unnamed_index
from vhd.compiler.errors import did_you_mean
from vhd.compiler.syntax.parser import Line
from vhd.compiler.syntax.tokens import SHAPES, span_of

if TYPE_CHECKING:
    from vhd.compiler.check.statements import Statements

MAX_TOOL_NAME = 64  # the OpenAI protocol's limit


class Tools:
    def __init__(self, statements: "Statements") -> None:
        self.statements, self.expressions = statements, statements.expressions
        self.scope, self.report = statements.scope, statements.report
        self.declared_on: dict[str, int] = {}

    def decision(self, first: Line, pending: deque[Line]) -> ir.Statement:
        headers, lines = [first], list[Line]()
        while pending and pending[0].kind == "or_action":
            headers.append(pending.popleft())
        while pending and pending[0].kind == "default":
            lines.append(pending.popleft())
        actions = tuple(self._action(header) for header in headers)
        intact = all(line.tree for line in headers + lines)
        if not lines:
            hint = f"close it with the default policy's move: default {actions[0].name}(…)"
            if pending and pending[0].kind == "action":
                hint += "; or write `or action` below, to offer both at once"
            self.report.error(first.span, "this decision has no `default`", hint)
        if not intact:
            return ir.Decision(first.span, actions, ())
        for line in lines:
            self.statements.refuse_block(line)
            if line is lines[-1] and line.parts[2]:
                hint = "follow it with a `default` that has no condition"
                self.report.error(line.span, "the last `default` has a condition", hint)
            elif line is not lines[-1] and not line.parts[2]:
                hint = "give it an `if`, or make it the last one"
                self.report.error(line.span, "this `default` hides those after it", hint)
        defaults = (self._default(line, actions) for line in lines)
        return ir.Decision(first.span, actions, tuple(default for default in defaults if default))

    def _action(self, line: Line) -> ir.Tool:
        if not line.block and line.tree and not line.parts[-1].children:
            self.report.error(line.span, "this block is empty", "give the action a description")
        with self.scope.nested():
            name, arguments = self._signature(line)
            description = self.scope.text(line.take_strings(), line.span)
            body = self.statements.lines(line.block)
        return ir.Tool(line.span, name, arguments, body, description)

    def _signature(self, line: Line) -> tuple[str, tuple[ir.Argument, ...]]:
        """Declares a tool's arguments in the current scope."""
        if line.tree is None:
            self.scope.excuse(line)
            return "NAME", ()
        name, arguments, _ = line.parts
        if name in self.declared_on:
            message = f"a tool named `{name}` is already declared, on line {self.declared_on[name]}"
            self.report.error(span_of(name), message, "give each action and probe its own name")
        elif len(name) > MAX_TOOL_NAME:
            message = f"a tool's name has at most {MAX_TOOL_NAME} characters"
            self.report.error(span_of(name), message, "shorten it")
        self.declared_on[str(name)] = line.span.line
        return str(name), tuple(self._argument(tree) for tree in arguments.children)

    def _argument(self, tree: Tree) -> ir.Argument:
        span, (name, axes, type_name, *written) = span_of(tree), tree.children
        kind = self.scope.type_named(type_name)
        bounds: tuple[ir.Expr, ...] = ()
        with self.scope.nested():
            indexes = self.scope.indexes(axes)
            if kind in (ir.INT, ir.REAL) and written[0]:
                bounds = tuple(self.expressions.typed(b, kind, "a bound") for b in written)
            elif kind in (ir.INT, ir.REAL):
                hint = f"write {name}: {kind.name} in LO..HI"
                self.report.error(span, f"the argument `{name}` needs bounds", hint)
            elif written[0] and kind != ir.UNKNOWN:
                hint = "only int and real arguments have them; limit this one with `require`"
                self.report.error(span, f"the argument `{name}` cannot have bounds", hint)
        symbol = ir.Symbol(str(name), "argument", span_of(name), kind, axes_of(indexes))
        return ir.Argument(span, self.scope.declare(symbol), indexes, bounds)

    def _default(self, line: Line, actions: tuple[ir.Tool, ...]) -> ir.Default | None:
        name, keywords, test = line.parts
        action = next((action for action in actions if action.name == name), None)
        if action is None:
            names = [action.name for action in actions]
            hint = did_you_mean(name, names, f"its actions are {', '.join(names)}")
            self.report.error(span_of(name), f"this decision has no action `{name}`", hint)
            return None
        wanted = {argument.symbol.name: argument.symbol for argument in action.arguments}
        values: dict[str, ir.Array] = {}
        for key, tree in (keyword.children for keyword in keywords.children):
            if key in values or key not in wanted:
                fault = "is given twice" if key in values else f"is not an argument of `{name}`"
                hint = did_you_mean(key, set(wanted) - set(values), "remove it")
                self.report.error(span_of(key), f"`{key}` {fault}", hint)
                return None
            indexes = tuple(unnamed_index(axis, line.span) for axis in wanted[key].axes)
            cell = self.expressions.cell(tree, indexes, wanted[key].type, f"`{key}`")
            values[key] = ir.Array(span_of(tree), indexes, cell)
        if missing := [key for key in wanted if key not in values]:
            message = f"this `default` gives no value for `{missing[0]}`"
            self.report.error(line.span, message, f"add {missing[0]} = …")
            return None
        condition = self.expressions.condition(test) if test else None
        return ir.Default(line.span, str(name), tuple(values[key] for key in wanted), condition)

    def probe(self, line: Line, description: ir.Text) -> ir.Tool:
        terms: dict[str, ir.Expr] = {}
        body: list[ir.Statement] = []
        with self.scope.nested():
            name, arguments = self._signature(line)
            for inner in line.block:
                if inner.tree is None or inner.kind in ("let", "reveal", "words"):
                    body += self.statements.lines([inner])
                elif inner.kind in terms:
                    self.report.error(inner.span, f"a second `{inner.kind}`", "keep only one")
                elif inner.kind == "cost":
                    value = self.expressions.scalar(inner.parts[0])
                    terms["cost"] = number(value, "a cost", self.report)
                elif inner.kind == "limit":
                    terms["limit"] = self.expressions.typed(inner.parts[0], ir.INT, "a limit")
                else:
                    hint = "a probe changes nothing: it holds `reveal`, `let`, `cost` and `limit`"
                    if (word := inner.tokens[0]) in ("cost", "limit"):
                        hint = f"write it without =: {SHAPES[word]}"
                    self.report.error(inner.span, "this cannot stand in a probe", hint)
                if inner.kind in terms:
                    self.statements.refuse_block(inner)
        return ir.Tool(line.span, name, arguments, tuple(body), description, **terms)
