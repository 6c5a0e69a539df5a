"""Parsed lines of `play` and of probes to typed statements."""

from collections import deque

from vhd.compiler import ir
from vhd.compiler.check.conversions import convert, number, unknown
from vhd.compiler.check.expressions import Expressions
from vhd.compiler.check.scope import Scope, axes_of
from vhd.compiler.check.tools import Tools
from vhd.compiler.syntax.parser import Line
from vhd.compiler.syntax.tokens import span_of

ORPHANS = {
    "elif": ("`elif` has no `if` before it", "line it up with its `if`"),
    "else": ("`else` has no `if` before it", "line it up with its `if`"),
    "or_action": ("`or action` has no `action` before it", "put it before the `default` lines"),
    "default": (
        "`default` has no `action` before it",
        "line it up with its `action`, just below its block",
    ),
    "words": (
        "this description belongs to nothing",
        "put it first in an action's or a probe's block",
    ),
}
FIXED = {
    "param": "a param never changes; declare a `state`",
    "let": "a `let` is a constant; declare it with `var`",
}


class Statements:
    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.report = scope.report
        self.expressions = Expressions(scope)
        self.tools = Tools(self)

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
                lowered.append(self.tools.decision(line, pending))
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

    def _simple(self, line: Line) -> ir.Statement | None:
        span, parts = line.span, line.parts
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
        strings = line.take_strings()
        if not strings:
            hint = 'end the line with what the player is told, as in "the truck is full"'
            self.report.error(line.span, f"`{line.kind}` needs a message", hint)
        return self.scope.text(strings, line.span)

    def _let(self, line: Line) -> ir.Statement:
        name, axes, tree = line.parts
        with self.scope.nested():
            if indexes := self.scope.indexes(axes):
                cell = self.expressions.cell(tree, indexes, None, f"`{name}`")
                value = ir.Array(line.span, indexes, cell)
            else:
                value = self.expressions.array(tree)
        symbol = ir.Symbol(str(name), "let", span_of(name), value.cell.type, axes_of(value.indexes))
        return ir.Define(line.span, self.scope.declare(symbol), value)

    def _update(self, line: Line) -> ir.Statement | None:
        left, sign, right = line.parts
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
            test = self.expressions.condition(line.parts[0]) if line.tree else unknown(line.span)
            arms.append(ir.Arm(line.span, test, self.block(line)))
        otherwise = self.block(pending.popleft()) if pending and pending[0].kind == "else" else ()
        return ir.If(first.span, tuple(arms), otherwise)

    def _loop(self, line: Line) -> ir.Statement:
        parts = line.parts
        over: ir.Symbol | ir.Expr = unknown(line.span)
        with self.scope.nested():
            if line.tree is None:
                self.scope.excuse(line)
            elif line.kind == "for":
                over = self.scope.index(parts[0], parts[1], "loop")
            else:
                over = self.expressions.typed(parts[0], ir.INT, "a repeat count")
            return ir.Loop(line.span, over, self.block(line))
