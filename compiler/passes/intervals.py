"""Bounds on an expression of params that hold for every draw."""

import math

from vhd.compiler import ir
from vhd.compiler.support.builtins import BUILTINS, Interval

ANYTHING = (-math.inf, math.inf)


class Intervals:
    def __init__(self, family: ir.Family) -> None:
        self.params: dict[ir.Symbol, Interval] = {}
        for define in family.drawn:
            self.params[define.symbol] = self.of(define.value.cell)

    def of(self, value: ir.Expr) -> Interval:
        match value:
            case ir.Const():
                return float(value.value), float(value.value)
            case _ if value.type == ir.BOOL:
                return 0, 1
            case ir.Ref() if value.symbol.kind == "param":
                return self.params.get(value.symbol, ANYTHING)
            case ir.Draw(distribution="uniform" | "randint"):
                return self.of(value.operands[0])[0], self.of(value.operands[1])[1]
            case ir.Draw(distribution="lognormal" | "poisson"):
                return 0, math.inf
            case ir.Entry():
                items = [self.of(item) for item in value.items]
                return min(low for low, _ in items), max(high for _, high in items)
            case ir.Call(function=name) if name != "power":
                bounds, operands = BUILTINS[name].bounds, [self.of(o) for o in value.operands]
                return (bounds(*operands) if bounds and len(operands) <= 2 else None) or ANYTHING
            case ir.SetFact() | ir.Ref() if value.type.whole and (
                value.type.set or isinstance(value, ir.SetFact)
            ):
                return 1, math.inf
        return ANYTHING
