"""Parsed lines of `play` and of probes to typed statements."""

from collections import deque
from typing import Any

from lark import Token

from vhd.compiler import ir
from vhd.compiler.check.conversions import convert, number, unknown
from vhd.compiler.check.expressions import Expressions, Tree
from vhd.compiler.check.scope import Scope, axes_of, unnamed_index
from vhd.compiler.errors import did_you_mean
from vhd.compiler.syntax.parser import Line, span_of

MAX_TOOL_NAME = 64  # the OpenAI protocol's limit
ORPHANS = {
    "elif": ("`elif` has no `if` before it", "line it up with its `if`"),
    "else": ("`else` has no `if` before it", "line it up with its `if`"),
    "or_action": ("`or action` has no `action` before it", "put it before the `default` lines"),
    "default": ("`default` has no `action` before it", "line it up with its `action`"),
    "words": ("this description belongs to nothing", "put it first in an action's block"),
}
FIXED = {
    "param": "a param never changes; declare a `state`",
    "let": "a `let` is a constant; declare it with `var`",
}


def parts_of(line: Line) -> list[Any]:
    return list(line.tree.children) if line.tree else []


def take_strings(line: Line) -> list[Token]:
    """The strings that end a line and open its block. The block keeps the rest."""
    strings = [s for words in parts_of(line)[-1:] for s in words.children]
    while line.block and line.block[0].kind == "words" and not line.block[0].block:
        strings += parts_of(line.block.pop(0))
    return strings


class Statements:
    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.report = scope.report
        self.expressions = Expressions(scope)
        self.tools: dict[str, int] = {}

    def block(self, header: Line) -> ir.Block:
        if not header.block and header.tree:
            self.report.error(header.span, "this block is empty", "indent its lines below it")
        with self.scope.nested():
            return self.lines(header.block)

    def lines(self, lines: list[Line]) -> ir.Block:
        pending, lowered = deque(lines), list[ir.Statement | None]()
        while pending:
            line = pending.popleft()
            if line.kind == "if":
                lowered.append(self._if(line, pending))
            elif line.kind == "action":
                lowered.append(self._decision(line, pending))
            elif line.kind in ("for", "repeat"):
                lowered.append(self._loop(line))
            elif line.tree is None:
                self.scope.excuse(line)
                lowered.extend(self.lines(line.block))
            else:
                lowered.append(self._simple(line))
                self.refuse_block(line)
        return tuple(statement for statement in lowered if statement)

    def refuse_block(self, line: Line) -> None:
        if line.block and line.kind not in ORPHANS:
            hint = "only a line that ends with `:` opens a block"
            self.report.error(line.block[0].span, "unexpected indentation", hint)
            for inner in line.block:
                self.scope.excuse(inner)

    def indexes(self, axes: Tree) -> tuple[ir.Symbol, ...]:
        return tuple(self.scope.index(*axis.children) for axis in axes.children)

    def _simple(self, line: Line) -> ir.Statement | None:
        span, parts = line.span, parts_of(line)
        match line.kind:
            case "let":
                return self._let(line)
            case "var":
                kind = self.scope.type_named(parts[1])
                value = self.expressions.typed(parts[2], kind, f"`{parts[0]}`")
                symbol = self.scope.declare(
                    ir.Symbol(str(parts[0]), "var", span_of(parts[0]), kind)
                )
                return ir.Define(span, symbol, ir.Array(span, (), value))
            case "update":
                return self._update(line)
            case "break":
                return ir.Break(span)
            case "stop":
                return ir.Stop(span)
            case "require":
                return ir.Require(span, self.expressions.condition(parts[0]), self._message(line))
            case "say":
                return ir.Say(span, self._message(line))
            case "reveal":
                with self.scope.nested():
                    clauses = self.expressions.clauses(parts[1]) if parts[1] else ()
                    target, free = self.expressions.reference(parts[0])
                if isinstance(target, ir.Ref):
                    return ir.Reveal(span, target, clauses + free)
                if target.type != ir.UNKNOWN:
                    self.report.error(span, "a member is not revealed", "tell of it with `say`")
                return None
        place = "a probe's block" if line.kind in ("cost", "limit") else "the top level"
        misplaced = f"`{line.tokens[0]}` cannot stand in this block", f"move it to {place}"
        self.report.error(span, *ORPHANS.get(line.kind, misplaced))
        self.scope.excuse(line)
        return None

    def _message(self, line: Line) -> ir.Text:
        strings = take_strings(line)
        if not strings:
            hint = 'end the line with what the player is told, as in "the truck is full"'
            self.report.error(line.span, f"`{line.kind}` needs a message", hint)
        return self.scope.text(strings, line.span)

    def _let(self, line: Line) -> ir.Statement:
        name, axes, tree = parts_of(line)
        with self.scope.nested():
            if indexes := self.indexes(axes):
                cell = self.expressions.cell(tree, indexes, None, f"`{name}`")
                value = ir.Array(line.span, indexes, cell)
            else:
                value = self.expressions.array(tree)
        symbol = ir.Symbol(str(name), "let", span_of(name), value.cell.type, axes_of(value.indexes))
        return ir.Define(line.span, self.scope.declare(symbol), value)

    def _update(self, line: Line) -> ir.Statement | None:
        left, sign, right = parts_of(line)
        (target, free), name = self.expressions.reference(left), left.children[0]
        kind = target.symbol.kind if isinstance(target, ir.Ref) else "member"
        if target.type == ir.UNKNOWN:
            problem = None
        elif kind not in ("state", "var", "total"):
            hint = FIXED.get(kind, "only state, a `var` or a total can be updated")
            problem = f"`{name}` cannot be updated", hint
        elif free:
            problem = f"`{name}` is an array, and an update sets one cell", "loop over its cells"
        elif kind == "total" and sign == "=":
            problem = f"the total `{name}` cannot be assigned", "add to it with += or -="
        elif sign != "=" and (target.type == ir.BOOL or not target.type.numeric):
            problem = f"`{name}` is not a number, so {sign} cannot change it", "assign it with ="
        else:
            assert isinstance(target, ir.Ref)
            steps_a_member = sign != "=" and target.type.set
            value, role = self.expressions.scalar(right), f"a value for `{name}`"
            if kind == "total":  # it stays an exact int for as long as only ints are added
                value = number(value, role, self.report)
            else:
                value = convert(value, ir.INT if steps_a_member else target.type, role, self.report)
            if not steps_a_member:
                return ir.Update(line.span, target, str(sign), value)
            moved = ir.Call(
                line.span, ir.INT, "add" if sign == "+=" else "subtract", (target, value)
            )
            return ir.Update(line.span, target, "=", ir.Within(line.span, target.type, moved))
        if problem:
            self.report.error(span_of(left), *problem)
        self.expressions.array(right)
        return None

    def _if(self, first: Line, pending: deque[Line]) -> ir.Statement:
        chain = [first]
        while pending and pending[0].kind == "elif":
            chain.append(pending.popleft())
        arms = []
        for line in chain:
            test = (
                self.expressions.condition(parts_of(line)[0]) if line.tree else unknown(line.span)
            )
            arms.append(ir.Arm(line.span, test, self.block(line)))
        otherwise = self.block(pending.popleft()) if pending and pending[0].kind == "else" else ()
        return ir.If(first.span, tuple(arms), otherwise)

    def _loop(self, line: Line) -> ir.Statement:
        parts = parts_of(line)
        over: ir.Symbol | ir.Expr = unknown(line.span)
        with self.scope.nested():
            if line.tree is None:
                self.scope.excuse(line)
            elif line.kind == "for":
                over = self.scope.index(parts[0], parts[1], "loop")
            else:
                over = self.expressions.typed(parts[0], ir.INT, "a repeat count")
            return ir.Loop(line.span, over, self.block(line))

    def _decision(self, first: Line, pending: deque[Line]) -> ir.Statement:
        headers, lines = [first], list[Line]()
        while pending and pending[0].kind == "or_action":
            headers.append(pending.popleft())
        while pending and pending[0].kind == "default":
            lines.append(pending.popleft())
        actions = tuple(self._action(header) for header in headers)
        intact = all(line.tree for line in headers + lines)
        if not lines:
            hint = f"close it with the default policy's move: default {actions[0].name}(…)"
            self.report.error(first.span, "this decision has no `default`", hint)
        if not intact:
            return ir.Decision(first.span, actions, ())
        for line in lines:
            self.refuse_block(line)
            if line is lines[-1] and parts_of(line)[2]:
                hint = "follow it with a `default` that has no condition"
                self.report.error(line.span, "the last `default` has a condition", hint)
            elif line is not lines[-1] and not parts_of(line)[2]:
                hint = "give it an `if`, or make it the last one"
                self.report.error(line.span, "this `default` hides those after it", hint)
        defaults = (self._default(line, actions) for line in lines)
        return ir.Decision(first.span, actions, tuple(default for default in defaults if default))

    def _action(self, line: Line) -> ir.Tool:
        if not line.block and line.tree and not parts_of(line)[-1].children:
            self.report.error(line.span, "this block is empty", "give the action a description")
        description = self.scope.text(take_strings(line), line.span)
        with self.scope.nested():
            name, arguments = self.signature(line)
            return ir.Tool(line.span, name, arguments, self.lines(line.block), description)

    def signature(self, line: Line) -> tuple[str, tuple[ir.Argument, ...]]:
        """Declares a tool's arguments in the current scope."""
        if line.tree is None:
            self.scope.excuse(line)
            return "NAME", ()
        name, arguments, _ = parts_of(line)
        if name in self.tools:
            message = f"a tool named `{name}` is already declared, on line {self.tools[name]}"
            self.report.error(span_of(name), message, "give each action and probe its own name")
        elif len(name) > MAX_TOOL_NAME:
            message = f"a tool's name has at most {MAX_TOOL_NAME} characters"
            self.report.error(span_of(name), message, "shorten it")
        self.tools[str(name)] = line.span.line
        return str(name), tuple(self._argument(tree) for tree in arguments.children)

    def _argument(self, tree: Tree) -> ir.Argument:
        span, (name, axes, type_name, *written) = span_of(tree), tree.children
        kind = self.scope.type_named(type_name)
        bounds: tuple[ir.Expr, ...] = ()
        with self.scope.nested():
            indexes = self.indexes(axes)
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
        name, keywords, test = parts_of(line)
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
            name, arguments = self.signature(line)
            for inner in line.block:
                if inner.tree is None or inner.kind in ("let", "reveal", "words"):
                    body += self.lines([inner])
                elif inner.kind in terms:
                    self.report.error(inner.span, f"a second `{inner.kind}`", "keep only one")
                elif inner.kind == "cost":
                    value = self.expressions.scalar(parts_of(inner)[0])
                    terms["cost"] = number(value, "a cost", self.report)
                elif inner.kind == "limit":
                    terms["limit"] = self.expressions.typed(parts_of(inner)[0], ir.INT, "a limit")
                else:
                    hint = "a probe changes nothing: it holds `reveal`, `let`, `cost` and `limit`"
                    self.report.error(inner.span, "this cannot stand in a probe", hint)
                if inner.kind in terms:
                    self.refuse_block(inner)
        return ir.Tool(line.span, name, arguments, tuple(body), description, **terms)
