"""Which engines can take a family, judged from the spec alone, on the smallest draw of a level."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from vhd.compiler import ir
from vhd.compiler.check.advice.dependence import Advice
from vhd.compiler.check.advice.sizes import HUGE, Sizes
from vhd.compiler.check.degrees import Degrees
from vhd.compiler.errors import Span
from vhd.compiler.passes.facts import Varying, has_weak_relaxation
from vhd.compiler.passes.slicing import solver_view
from vhd.compiler.support.scalar import MAX_STEPS
from vhd.compiler.support.source import MAX_CELLS, MAX_SET_SIZE

# Past these an engine refuses, or is all but sure to run out of time.
DP_OPTIONS = 2 * 10**9
DP_STATES = 15 * 10**7
QP_VARIABLES = 5_000
LP_VARIABLES = 1_000_000
MILP_VARIABLES = 100_000
SEQUENCING_VARIABLES = 2_000  # where choices switch state that then goes through a min or a max


class Prospect(NamedTuple):
    engine: str
    applies: bool
    why: str


def hopeless_sizes(family: ir.Family) -> Iterator[Advice]:
    told = set()
    for level in (None, *family.levels):
        estimate = Estimate(family, level)
        prospects = estimate.prospects()
        span, why = estimate.past_limit or (estimate.largest_set, "")
        if not why and not any(prospect.applies for prospect in prospects):
            why = "; ".join(f"for the {each.engine}, {each.why}" for each in prospects)
        if why and why not in told:
            told.add(why)
            where = f"at level `{level.name}`" if level else "at this size"
            message = f"no engine is likely to cope {where}: {why}"
            yield level.span if level else span, message, "shrink the sets, repeats or bounds"


def _count(number: int) -> str:
    return f"{number:,}" if number < 10**9 else f"1e{len(str(min(number, HUGE))) - 1}"


class Estimate:
    def __init__(self, family: ir.Family, level: ir.Level | None) -> None:
        self.family, self.sizes = family, Sizes(family, level)
        self.program = solver_view(family)
        self.varying = Varying(self.program)
        self.variables = Counter[bool]()  # by whether they are real
        self.options, self.widest = 1, ""
        self.picks = Counter[ir.Symbol]()  # updates of a cell that a decision chooses
        self.steps = 0
        self.visit(self.program, 1)

    def visit(self, block: ir.Block, times: int) -> None:
        for statement in block:
            self.steps += times
            if isinstance(statement, ir.Decision):
                for action in statement.actions:
                    self.count_choices(action, times, alone=len(statement.actions) == 1)
            if isinstance(statement, ir.Update) and self.varying(statement.target.indices):
                self.picks[statement.target.symbol] += times
            rounds = self.sizes.rounds(statement) if isinstance(statement, ir.Loop) else 1
            for body in ir.bodies(statement):
                self.visit(body, min(HUGE, times * rounds))

    def count_choices(self, action: ir.Tool, times: int, alone: bool) -> None:
        sizes, options = self.sizes, 1
        self.variables[False] += 0 if alone else times
        for argument in action.arguments:
            kind, cells = argument.symbol.type, sizes.cells(argument.symbol.axes)
            values = sizes.cells((kind.set,)) if kind.set else 2
            if argument.bounds:
                low, high = map(sizes.of, argument.bounds)
                # A bound that is drawn leaves a choice, all the same.
                values = sizes.at_least(high[0] - low[1] + 1, 1 if low == high else 2)
            options = min(HUGE, options * values ** min(cells, 100))
            self.variables[kind == ir.REAL] += times * cells * (values if kind.set else 1)
        if options >= self.options:
            self.options, self.widest = options, action.name

    @property
    def largest_set(self) -> Span:
        sets = self.family.declared("set")
        largest = max(sets, key=lambda each: self.sizes.cells((each,)), default=None)
        return largest.span if largest else self.family.play[0].span

    @property
    def past_limit(self) -> tuple[Span, str] | None:
        """What the runtime refuses before any engine starts."""
        for symbol in self.family.declared("set", "param"):
            if symbol.kind == "set" and self.sizes.params[symbol][1] < 1:
                return symbol.span, f"`{symbol.name}` has no members"
            if symbol.kind == "set" and self.sizes.cells((symbol,)) > MAX_SET_SIZE:
                return symbol.span, f"`{symbol.name}` has more than {MAX_SET_SIZE:,} members"
            if self.sizes.cells(symbol.axes) > MAX_CELLS:
                return symbol.span, f"`{symbol.name}` has more than {MAX_CELLS:,} cells"
        if self.steps > MAX_STEPS:
            return self.largest_set, f"play unrolls to more than {MAX_STEPS:,} steps"
        return None

    def prospects(self) -> list[Prospect]:
        return [self.dp(), self.milp()]

    def dp(self) -> Prospect:
        for argument in ir.find(self.family.play, ir.Argument):
            if argument.symbol.type == ir.REAL:
                why = (
                    f"the argument `{argument.symbol.name}` on line {argument.span.line} is a real"
                )
                return Prospect("DP", False, why)
        options = f"`{self.widest}` has {_count(self.options)} or more options"
        if self.options > DP_OPTIONS:
            return Prospect("DP", False, options)
        # A `require` on anything else may rule out most of the states, so no count would hold.
        constraining = ir.free_in(tuple(ir.find(self.program, ir.Require)))
        is_free = all(s.kind == "argument" or s in self.picks for s in constraining)
        for symbol, picks in self.picks.items() if is_free else ():
            cells = min(self.sizes.cells(symbol.axes), MAX_SET_SIZE)
            states = math.comb(cells, min(picks, cells // 2, 100))
            if states > DP_STATES:
                return Prospect("DP", False, f"`{symbol.name}` has {_count(states)} or more states")
        return Prospect("DP", True, f"every argument is finite, and {options}")

    def milp(self) -> Prospect:
        whole, real = self.variables[False], self.variables[True]
        parts = [f"{_count(n)} {kind}" for n, kind in ((whole, "integer"), (real, "real")) if n]
        why = f"the choices take {' and '.join(parts) or 'no'} variables"
        if Degrees(self.family).squares:
            why = f"the objective holds squares, so it is a QP, and {why}"
            return Prospect("MILP", real <= QP_VARIABLES, why)
        most = MILP_VARIABLES
        if has_weak_relaxation(self.program, self.varying):
            why += "; state goes through switches, tables or products, which slows it"
            most = SEQUENCING_VARIABLES if self.bends_state() else most
        return Prospect("MILP", whole <= most and whole + real <= LP_VARIABLES, why)

    def bends_state(self) -> bool:
        kinks = (call for call in ir.find(self.program, ir.Call) if call.function in ("min", "max"))
        return any(s.kind == "state" and s.type != ir.BOOL for s in ir.mentions(tuple(kinks)))
