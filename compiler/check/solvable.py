"""Holds values that depend on real arguments to what an exact engine can take."""

import math
from enum import IntEnum

from vhd.compiler import ir
from vhd.compiler.errors import Report, Span
from vhd.compiler.passes.intervals import Intervals
from vhd.compiler.passes.objective import NotLinear, weight_of
from vhd.compiler.support.builtins import BUILTINS, Interval

RULE = (
    "such a value may be added, compared, put through min, max and abs, and multiplied or "
    "divided by one that depends on no real argument"
)


class Degree(IntEnum):
    FIXED = 0  # by the params
    FINITE = 1
    LINEAR = 2
    SQUARE = 3


def _settled(family: ir.Family) -> "_Degrees":
    degrees, known = _Degrees(family), None
    while known != degrees.of_symbol:
        known = dict(degrees.of_symbol)
        degrees.visit()
    return degrees


def has_squares(family: ir.Family) -> bool:
    return bool(_settled(family).squares)


def check_solvable(family: ir.Family, report: Report) -> None:
    degrees = _settled(family)
    degrees.report, degrees.squares, degrees.kinks = report, [], []
    degrees.visit()
    if not degrees.squares:
        return
    discrete = [a.span for t in family.actions for a in t.arguments if a.symbol.type != ir.REAL]
    discrete += [d.actions[1].span for d in ir.find(family.play, ir.Decision) if d.actions[1:]]
    hint = "squares are solved only when every choice is a real, with no branch or kink on one"
    if discrete or degrees.kinks:
        cause = "a choice that is not a real" if discrete else "a branch or a kink"
        line = min(discrete or degrees.kinks).line
        message = f"this square cannot be solved, since line {line} has {cause}"
        report.error(degrees.squares[0].span, message, hint)
    elif not report.found:
        _check_curvature(family, degrees, report)


def _factors(value: ir.Expr) -> list[ir.Expr]:
    if isinstance(value, ir.Call) and value.function == "multiply":
        return [factor for operand in value.operands for factor in _factors(operand)]
    if isinstance(value, ir.Call) and value.function in ("negate", "divide"):
        rest = value.operands[1:] or (ir.Const(value.span, ir.INT, -1),)
        return [*_factors(value.operands[0]), *rest]
    return [value]


class _Degrees:
    def __init__(self, family: ir.Family) -> None:
        self.family = family
        self.report: Report | None = None  # until the degrees have settled
        self.squares: list[ir.Call] = []
        self.kinks: list[Span] = []
        self.of_symbol = {
            argument.symbol: Degree.LINEAR if argument.symbol.type == ir.REAL else Degree.FINITE
            for action in family.actions
            for argument in action.arguments
        }
        self.seen: dict[int, Degree] = {}

    def visit(self) -> None:
        self.seen = {}
        for node in ir.walk(self.family.play):
            match node:
                case ir.Define():
                    self.raise_to(node.symbol, self.of(node.value.cell))
                case ir.Update():
                    self.of(node.target)
                    self.raise_to(node.target.symbol, self.of(node.value))
                case ir.Require():
                    self.constraint(node.test)
                case ir.Arm():
                    self.of(node.test)
        self.of(self.family.objective)

    def raise_to(self, symbol: ir.Symbol, degree: Degree) -> None:
        self.of_symbol[symbol] = max(degree, self.of_symbol.get(symbol, Degree.FIXED))

    def constraint(self, test: ir.Expr) -> None:
        """A `require` made of linear bounds is a row of the model, not a branch."""
        match test:
            case ir.Logic(operator="and"):
                for operand in test.operands:
                    self.constraint(operand)
            case ir.Reduce(function="all"):
                self.highest([c for c in test.clauses if isinstance(c, ir.Expr)], test.span)
                self.constraint(test.body)
            case ir.Logic() if all(self.fixed(operand) for operand in test.operands[:-1]):
                self.constraint(test.operands[-1])
            case ir.Conditional() if self.fixed(test.test):
                self.constraint(test.then)
                self.constraint(test.otherwise)
            case ir.Call(function="not_", operands=(ir.Call(function=name) as inner,)) if name in (
                "less",
                "greater",
                "at_most",
                "at_least",
                "unequal",
            ):
                self.highest(list(inner.operands), test.span)
            case ir.Call(function="at_most" | "at_least" | "less" | "greater" | "equal"):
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
            self.report.error(call.span, f"{message}, which no exact engine can solve", RULE)
        return Degree.FINITE

    def base_of_square(self, call: ir.Call) -> ir.Expr | None:
        if call.function == "power":
            exponent = call.operands[1]
            is_two = isinstance(exponent, ir.Const) and exponent.value == 2
            return call.operands[0] if is_two else None
        if call.function != "multiply":
            return None
        real = [f for f in _factors(call) if self.of(f) > Degree.FINITE]
        return real[0] if len(real) == 2 and real[0] == real[1] else None


def _sign(number: float) -> int:
    return (number > 0) - (number < 0)


def _check_curvature(family: ir.Family, degrees: _Degrees, report: Report) -> None:
    """Reports a square whose sign is wrong for every draw. The engine checks the others."""
    intervals, times = Intervals(family), BUILTINS["multiply"].bounds
    assert times is not None
    lets = {d.symbol: d.value.cell for d in ir.find(family.play, ir.Define)}
    found: list[tuple[ir.Expr, Interval]] = []

    collected: set[tuple[int, Interval]] = set()

    def collect(value: ir.Expr, weight: Interval) -> None:
        weight = _sign(weight[0]), _sign(weight[1])
        if degrees.of(value) < Degree.SQUARE or (id(value), weight) in collected:
            return
        collected.add((id(value), weight))
        match value:
            case ir.Call(function="multiply" | "negate" | "divide"):
                factors = _factors(value)
                for factor in factors:
                    if degrees.of(factor) <= Degree.FINITE:
                        weight = times(weight, intervals.of(factor)) or weight
                inner = max(factors, key=degrees.of)
                if degrees.of(inner) == Degree.SQUARE:
                    collect(inner, weight)
                else:
                    found.append((inner, weight))
            case ir.Call(function="power"):
                found.append((value.operands[0], weight))
            case ir.Call():
                collect(value.operands[0], weight)
                for right in value.operands[1:]:
                    flipped = (-weight[1], -weight[0])
                    collect(right, flipped if value.function == "subtract" else weight)
            case ir.Reduce():
                collect(value.body, weight)
            case ir.Ref() if value.symbol.kind == "let":
                collect(lets[value.symbol], weight)
            case ir.Ref() if value.symbol.kind == "total":
                pass
            case _:
                found.append((value, (-math.inf, math.inf)))

    sense = -1 if family.maximize else 1
    collect(family.objective, (sense, sense))
    for update in ir.find(family.play, ir.Update):
        if update.target.symbol.kind == "total":
            try:
                weight = intervals.of(weight_of(update.target.symbol, family.objective))
            except NotLinear:
                return
            sign = -sense if update.operator == "-=" else sense
            collect(update.value, times(weight, (sign, sign)) or weight)

    def arguments(value: ir.Expr) -> set[ir.Symbol]:
        own = {s for s in ir.mentions(value) if degrees.of_symbol.get(s)}
        return own if all(s.kind == "argument" for s in own) else set(degrees.of_symbol)

    helped = set().union(*(arguments(base) for base, weight in found if weight[1] > 0))
    for base, weight in found:
        if weight[1] <= 0 and weight[0] < 0 and not arguments(base) & helped:
            shape = "concave to maximize" if family.maximize else "convex to minimize"
            hint = "a square must worsen the objective; check its sign"
            report.error(base.span, f"with this square, the objective is not {shape}", hint)
