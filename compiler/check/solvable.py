"""Holds values that depend on real arguments to what an exact engine can take."""

import math

from vhd.compiler import ir
from vhd.compiler.check.degrees import Degree, Degrees, factors_of
from vhd.compiler.errors import Report
from vhd.compiler.passes.intervals import Intervals
from vhd.compiler.passes.objective import NotLinear, weight_of
from vhd.compiler.support.builtins import BUILTINS, Interval


def check_solvable(family: ir.Family, report: Report) -> None:
    degrees = Degrees(family, report)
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


def _sign(number: float) -> int:
    return (number > 0) - (number < 0)


def _check_curvature(family: ir.Family, degrees: Degrees, report: Report) -> None:
    """Reports a square whose sign is wrong for every draw. The engine checks the others."""
    intervals, times = Intervals(family), BUILTINS["multiply"].bounds
    assert times is not None
    lets = {d.symbol: d.value.cell for d in ir.find(family.play, ir.Define)}
    found: list[tuple[ir.Expr, Interval]] = []

    pending: list[tuple[ir.Expr, Interval]] = []
    collected: set[tuple[int, Interval]] = set()

    def collect(value: ir.Expr, weight: Interval) -> None:
        weight = _sign(weight[0]), _sign(weight[1])
        if degrees.of(value) == Degree.SQUARE and (id(value), weight) not in collected:
            collected.add((id(value), weight))
            pending.append((value, weight))

    def take_apart(value: ir.Expr, weight: Interval) -> None:
        match value:
            case ir.Call(function="multiply" | "negate" | "divide"):
                factors = factors_of(value)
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
    while pending:
        take_apart(*pending.pop())

    def arguments(value: ir.Expr) -> set[ir.Symbol]:
        own = {s for s in ir.mentions(value) if degrees.of_symbol.get(s)}
        return own if all(s.kind == "argument" for s in own) else set(degrees.of_symbol)

    helped = set().union(*(arguments(base) for base, weight in found if weight[1] > 0))
    for base, weight in found:
        if weight[1] <= 0 and weight[0] < 0 and not arguments(base) & helped:
            shape = "concave to maximize" if family.maximize else "convex to minimize"
            hint = "a square must worsen the objective; check its sign"
            report.error(base.span, f"with this square, the objective is not {shape}", hint)
