"""Proves that more, or less, of some state is never worse, so that the DP can drop beaten states.

Take two states at one point of play, the first at least as good in each such resource and equal in
all else. If the same moves always take both down the same path, keep that order, gain the first at
least as much and are legal for it whenever for the second, then the second needs a higher score to
be worth keeping. A *trend* is how a value of the first compares with the second's: 1, -1 or 0.
"""

from contextlib import suppress
from itertools import product
from typing import NamedTuple

from vhd.compiler import ir
from vhd.compiler.passes.facts import can_fault
from vhd.compiler.passes.objective import weight_of

MIXED = 2  # the trend of a `let` that has none, which is no obstacle until it is read
MAX_CANDIDATES = 5  # every choice of directions is tried
RISING = {
    "add": (1, 1),
    "subtract": (1, -1),
    "negate": (-1,),
    "not_": (-1,),
    "int": (1,),
    "float": (1,),
}
RISING |= {"at_most": (-1, 1), "less": (-1, 1), "at_least": (1, -1), "greater": (1, -1)}


class Resources(NamedTuple):
    better: dict[ir.Symbol, int]  # 1 if more is better, -1 if less is
    nonnegative: set[ir.Symbol]  # the params that the proof takes to be at least 0


class _NoTrend(Exception):
    pass


def find_resources(family: ir.Family, program: ir.Block, final: ir.Expr) -> Resources:
    updated = (update.target.symbol for update in ir.find(program, ir.Update))
    steering = ir.mentions(tuple(arm.test for arm in ir.find(program, ir.Arm)))
    candidates = [
        symbol
        for symbol in dict.fromkeys(updated)
        if symbol.kind != "total" and symbol.type == ir.INT and symbol not in steering
    ][:MAX_CANDIDATES]
    for signs in sorted(product((1, -1, 0), repeat=len(candidates)), key=lambda s: s.count(0))[:-1]:
        proof = _Proof(family, {symbol: sign for symbol, sign in zip(candidates, signs) if sign})
        try:
            proof.block(program)
            proof.expect(proof.trend(final) * proof.sense, 1)
        except _NoTrend:
            continue
        return Resources(proof.better, proof.nonnegative)
    return Resources({}, set())


def _joined(*trends: int) -> int:
    if 1 in trends and -1 in trends:
        raise _NoTrend
    return next((trend for trend in trends if trend), 0)


class _Proof:
    def __init__(self, family: ir.Family, better: dict[ir.Symbol, int]) -> None:
        self.family, self.better = family, better
        self.sense = 1 if family.maximize else -1
        self.trends = dict(better)
        self.nonnegative: set[ir.Symbol] = set()
        # For each `let` that is a `min`, its operands that still have the value they had.
        self.minima: dict[ir.Symbol, list[tuple[ir.Expr, int]]] = {}

    def expect(self, trend: int, wanted: int) -> None:
        if trend not in (0, wanted):
            raise _NoTrend

    def same(self, part: object) -> int:
        if any(self.trends.get(symbol) for symbol in ir.mentions(part)):
            raise _NoTrend
        return 0

    def block(self, block: ir.Block) -> None:
        for statement in block:
            match statement:
                case ir.Define(symbol=symbol, value=value) if symbol.kind == "let":
                    self.trends[symbol], self.minima[symbol] = MIXED, []
                    with suppress(_NoTrend):
                        self.minima[symbol] = [] if value.indexes else self.takes_from(value.cell)
                        self.trends[symbol] = self.trend(value.cell)
                    if self.trends[symbol] == MIXED and can_fault(value):
                        raise _NoTrend  # only one of the two states might hit the fault
                case ir.Define():
                    self.expect(
                        self.trend(statement.value.cell), self.better.get(statement.symbol, 0)
                    )
                case ir.Update():
                    self.update(statement)
                case ir.Require():
                    self.expect(self.trend(statement.test), 1)
                case ir.If():
                    self.same(tuple(arm.test for arm in statement.arms))
            self.forget(statement)  # first too, since a loop's later rounds follow its updates
            for body in ir.bodies(statement):
                self.block(body)

    def forget(self, statement: ir.Statement) -> None:
        changed = ir.updated_in(statement)
        for operands in self.minima.values() if changed else ():
            operands[:] = [pair for pair in operands if not ir.mentions(pair[0]) & changed]

    def update(self, update: ir.Update) -> None:
        target, value, sign = update.target, update.value, -1 if update.operator == "-=" else 1
        self.same(target.indices)
        if target.symbol.kind == "total":
            if trend := self.trend(value):
                weight = self.sign(weight_of(target.symbol, self.family.objective))
                self.expect(trend * sign * weight * self.sense, 1)
        elif update.operator == "-=":
            self.expect(self.difference(target, value), self.better.get(target.symbol, 0))
        else:
            self.expect(self.trend(value), self.better.get(target.symbol, 0))

    def takes_from(self, value: ir.Expr) -> list[tuple[ir.Expr, int]]:
        """Each x for which `value` is `min(x, y)`, with the trend of y."""
        match value:
            case ir.Call(function="min", operands=(a, b)):
                return [(a, self.trend(b)), (b, self.trend(a))]
            case ir.Ref():
                return list(self.minima.get(value.symbol, ()))
        return []

    def difference(self, left: ir.Expr, right: ir.Expr) -> int:
        """`x - min(x, y)` is `max(0, x - y)`, which has a trend though its two sides pull apart."""
        others = [trend for operand, trend in self.takes_from(right) if operand == left]
        return _joined(self.trend(left), -(others[0] if others else self.trend(right)))

    def sign(self, value: ir.Expr) -> int:
        match value:
            case ir.Const():
                return -1 if value.value < 0 else 1
            case ir.Ref() if value.symbol.kind == "param":
                self.nonnegative.add(value.symbol)
                return 1
            case ir.Call(function="int"):
                return 1
            case ir.Call(function="negate"):
                return -self.sign(value.operands[0])
            case ir.Call(function="multiply" | "divide"):
                return self.sign(value.operands[0]) * self.sign(value.operands[1])
        raise _NoTrend

    def trend(self, value: ir.Expr) -> int:
        match value:
            case ir.Ref() if self.trends.get(value.symbol) != MIXED:
                return self.same(value.indices) or self.trends.get(value.symbol, 0)
            case ir.Call(function="subtract", operands=(left, right)):
                return self.difference(left, right)
            case ir.Call(function="min" | "max"):
                return _joined(*map(self.trend, value.operands))
            case ir.Call() if value.function in RISING:
                signed = zip(RISING[value.function], value.operands)
                return _joined(*(sign * self.trend(operand) for sign, operand in signed))
            case ir.Call(function="multiply", operands=(a, b)):
                if trend := self.trend(a):
                    return self.same(b) or trend * self.sign(b)
                return (trend := self.trend(b)) and trend * self.sign(a)
            case ir.Conditional():
                return self.same(value.test) or _joined(
                    *map(self.trend, (value.then, value.otherwise))
                )
            case ir.Reduce(function="sum"):
                return self.same(value.clauses) or self.trend(value.body)
        return self.same(value)
