"""How each value depends on the player's choices: not at all, finitely, linearly or as a square."""

from collections import defaultdict
from enum import IntEnum

from attrs import evolve

from vhd.compiler import ir
from vhd.compiler.errors import Report, Span
from vhd.compiler.passes.default_lets import deferred_lets
from vhd.compiler.support.builtins import BUILTINS

RULE = (
    "such a value may be added, compared, put through min, max and abs, and multiplied or "
    "divided by one that depends on no real argument"
)


class Degree(IntEnum):
    FIXED = 0  # by the params
    FINITE = 1
    LINEAR = 2
    SQUARE = 3


def factors_of(value: ir.Expr) -> list[ir.Expr]:
    if isinstance(value, ir.Call) and value.function == "multiply":
        return [factor for operand in value.operands for factor in factors_of(operand)]
    if isinstance(value, ir.Call) and value.function in ("negate", "divide"):
        rest = value.operands[1:] or (ir.Const(value.span, ir.INT, -1),)
        return [*factors_of(value.operands[0]), *rest]
    return [value]


def _alike(one: ir.Expr, other: ir.Expr) -> bool:
    """Whether two expressions differ at most in their generators' variables."""
    ours, theirs = ([i for n in ir.walk(e) for i in ir.indexes_of(n)] for e in (one, other))
    renamed = {b: a for a, b in zip(ours, theirs) if a.type == b.type and b not in ours}

    def rename(node: ir.Node) -> ir.Node | None:
        if isinstance(node, ir.Ref) and node.symbol in renamed:
            return evolve(node, symbol=renamed[node.symbol])
        if isinstance(node, ir.Reduce) and any(i in renamed for i in ir.indexes_of(node)):
            clauses = (renamed.get(c, c) if isinstance(c, ir.Symbol) else c for c in node.clauses)
            return ir.rewrite(evolve(node, clauses=tuple(clauses)), rename)
        return None

    return one == other or one == ir.rewrite(other, rename)


class Degrees:
    def __init__(self, family: ir.Family, report: Report | None = None) -> None:
        self.report: Report | None = None  # until the degrees have settled
        self.squares: list[ir.Call] = []
        self.kinks: list[Span] = []
        self.of_symbol = {
            argument.symbol: Degree.LINEAR if argument.symbol.type == ir.REAL else Degree.FINITE
            for action in family.actions
            for argument in action.arguments
        }
        self.seen: dict[int, Degree] = {}
        # No engine sees a default move, or a `let` that is computed only for one.
        unseen = {id(let) for lets in deferred_lets(family.play).values() for let in lets}
        self.settle(family.play)
        self.report, self.seen, self.squares, self.kinks = report, {}, [], []
        for node in ir.walk(family.play):
            match node:
                case ir.Define() if id(node) not in unseen:
                    self.of(node.value.cell)
                case ir.Update():
                    self.of(node.target)
                    self.of(node.value)
                case ir.Require():
                    self.constraint(node.test)
                case ir.Arm():
                    self.of(node.test)
        self.of(family.objective)

    def settle(self, play: ir.Block) -> None:
        """Raises each symbol to the highest degree that any statement gives it."""
        pending = [(each.symbol, each.value.cell) for each in ir.find(play, ir.Define)]
        pending += [(each.target.symbol, each.value) for each in ir.find(play, ir.Update)]
        readers = defaultdict(list)
        for symbol, value in pending:
            for source in ir.mentions(value):
                readers[source].append((symbol, value))
        while pending:
            symbol, value = pending.pop()
            self.seen = {}
            if (degree := self.of(value)) > self.of_symbol.get(symbol, Degree.FIXED):
                self.of_symbol[symbol] = degree
                pending += readers[symbol]

    def constraint(self, test: ir.Expr, holds: bool = True) -> None:
        """A `require` made of linear bounds is a row of the model, not a branch."""
        each, every, same = ("and", "all", "equal") if holds else ("or", "any", "unequal")
        match test:
            case ir.Logic() if (
                test.operator == each or sum(not self.fixed(o) for o in test.operands) <= 1
            ):
                for operand in test.operands:
                    self.constraint(operand, holds)
            case ir.Reduce() if test.function == every:
                self.highest([c for c in test.clauses if isinstance(c, ir.Expr)], test.span)
                self.constraint(test.body, holds)
            case ir.Conditional() if self.fixed(test.test):
                self.constraint(test.then, holds)
                self.constraint(test.otherwise, holds)
            case ir.Call(function="not_"):
                self.constraint(test.operands[0], not holds)
            case ir.Call() if test.function in ("at_most", "at_least", "less", "greater", same):
                self.highest(list(test.operands), test.span)
            case _:
                self.of(test)

    def fixed(self, value: ir.Expr) -> bool:
        return not any(self.of_symbol.get(symbol) for symbol in ir.mentions(value))

    def highest(self, values: list[ir.Expr], span: Span) -> Degree:
        """The highest degree among operands that may not hold a square."""
        degree = max(map(self.of, values), default=Degree.FIXED)
        if degree == Degree.SQUARE and self.report:
            hint = "a square may only be added into the objective"
            self.report.error(span, "this uses the square of a real argument", hint)
        return min(degree, Degree.LINEAR)

    def kink(self, value: ir.Expr, operands: list[ir.Expr]) -> Degree:
        degree = self.highest(operands, value.span)
        if degree == Degree.LINEAR:
            self.kinks.append(value.span)
        return degree if value.type == ir.REAL else min(degree, Degree.FINITE)

    def of(self, value: ir.Expr) -> Degree:
        if id(value) not in self.seen:
            self.seen[id(value)] = self.compute(value)
        return self.seen[id(value)]

    def compute(self, value: ir.Expr) -> Degree:
        match value:
            case ir.Ref():
                own = self.of_symbol.get(value.symbol, Degree.FIXED)
                return max([own, *map(self.of, value.indices)])
            case ir.Call():
                return self.call(value)
            case ir.Within():
                return self.of(value.operand)
            case ir.Logic():
                return max(map(self.of, value.operands))
            case ir.Entry():
                return max(map(self.of, value.items))
            case ir.Conditional():
                return max(map(self.of, (value.test, value.then, value.otherwise)))
            case ir.Reduce():
                filters = [self.of(c) for c in value.clauses if isinstance(c, ir.Expr)]
                if value.function == "sum":
                    return max([self.of(value.body), *filters])
                operands = [value.body, value.default] if value.default else [value.body]
                return max([self.kink(value, operands), *filters])
        return Degree.FIXED

    def call(self, call: ir.Call) -> Degree:
        builtin, degrees = BUILTINS[call.function], [self.of(each) for each in call.operands]
        if max(degrees) <= Degree.FINITE or builtin.shape == "linear":
            return max(degrees)
        if builtin.shape == "kink":
            return self.kink(call, list(call.operands))
        if builtin.shape in ("product", "quotient") and degrees[1] <= Degree.FINITE:
            return degrees[0]
        if builtin.shape == "product" and degrees[0] <= Degree.FINITE:
            return degrees[1]
        if max(degrees) == Degree.LINEAR and self.base_of_square(call):
            self.squares.append(call)
            return Degree.SQUARE
        message = {
            "product": "this multiplies two values that both depend on real arguments",
            "quotient": "this divides by a value that depends on a real argument",
            "power": "the only power of a value that depends on a real argument is its square",
        }.get(
            builtin.shape or "", f"`{builtin.written}` of a value that depends on a real argument"
        )
        if self.report:
            hint = RULE + "; write x * (a - x) as a * x - x ** 2" * (builtin.shape == "product")
            self.report.error(call.span, f"{message}, which no exact engine can solve", hint)
        return Degree.FINITE

    def base_of_square(self, call: ir.Call) -> ir.Expr | None:
        if call.function == "power":
            exponent = call.operands[1]
            is_two = isinstance(exponent, ir.Const) and exponent.value == 2
            return call.operands[0] if is_two else None
        if call.function != "multiply":
            return None
        real = [f for f in factors_of(call) if self.of(f) > Degree.FINITE]
        return real[0] if len(real) == 2 and _alike(*real) else None
