"""What is known of sizes and scalar params at one level, before anything is drawn."""

import math
from contextlib import suppress

from vhd.compiler import ir
from vhd.compiler.passes.intervals import ANYTHING, Intervals
from vhd.compiler.support.builtins import BUILTINS, Interval

HUGE = 10**30  # counts are cut off here, far past every limit


class Sizes(Intervals):
    def __init__(self, family: ir.Family, level: ir.Level | None = None) -> None:
        overrides = {define.symbol: define for define in level.overrides} if level else {}
        self.params = {}
        for define in family.drawn:
            self.params[define.symbol] = self.of(overrides.get(define.symbol, define).value.cell)

    def of(self, value: ir.Expr) -> Interval:
        with suppress(ArithmeticError, ValueError):
            if isinstance(value, ir.SetFact) and value.fact == "len":
                return self.params[value.set]
            if not isinstance(value, ir.Call):
                return super().of(value)
            builtin, operands = BUILTINS[value.function], [self.of(o) for o in value.operands]
            if all(low == high for low, high in operands):
                points = zip(value.operands, operands)
                exact = builtin.scalar(*(int(x) if o.type.whole else x for o, (x, _) in points))
                return float(exact), float(exact)
            if builtin.bounds and len(operands) <= 2 and builtin.name != "power":
                return builtin.bounds(*operands) or ANYTHING
        return ANYTHING

    def exactly(self, value: ir.Expr) -> float | None:
        low, high = self.of(value)
        return low if low == high and math.isfinite(low) else None

    def at_least(self, low: float, floor: int = 1) -> int:
        return int(min(low, HUGE)) if low > floor else floor

    def cells(self, sets: tuple[ir.Symbol, ...]) -> int:
        """The fewest that an array over these sets can have."""
        return min(HUGE, math.prod(self.at_least(self.params[each][0]) for each in sets))

    def rounds(self, loop: ir.Loop) -> int:
        if isinstance(loop.over, ir.Symbol):
            return self.cells((loop.over.over,))
        return self.at_least(self.of(loop.over)[0], 0)
