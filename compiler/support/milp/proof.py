"""Finds an optimum that the model proves and that replay attains."""

import gc
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import NamedTuple

from vhd.compiler.errors import EngineError, NoLegalPlan
from vhd.compiler.support.milp.highs import Effort
from vhd.compiler.support.milp.logic import Closure
from vhd.compiler.support.milp.matrices import Outcome
from vhd.compiler.support.milp.relaxations import optimize, outcomes
from vhd.compiler.support.milp.unrolling import Unrolling
from vhd.compiler.support.numbers import ABSOLUTE_TOLERANCE, Value
from vhd.compiler.support.scalar import Move

MARGINS = (2 * ABSOLUTE_TOLERANCE, 100 * ABSOLUTE_TOLERANCE, 10_000 * ABSOLUTE_TOLERANCE)
SHARE_OF_GAP = 1e-4

Unroll = Callable[[dict[str, Value], Unrolling], None]
Replay = Callable[[list[Move]], Value]
Solved = tuple[Value, list[Move]]


def solve(
    unroll: Unroll,
    data: dict[str, Value],
    decisions: int,
    replay: Replay,
    baseline: Callable[[], Value],
    opening: Sequence[Move],
    seconds: float,
    work: float | None,
) -> Solved:
    """`replay` gives a plan's objective, or None if it is not legal, and raises on a spec error."""
    with ExitStack() as cleanup:
        # A model is many small objects that all live until it is solved: sweeps would be wasted.
        if gc.isenabled():
            cleanup.callback(gc.enable)
            gc.disable()

        def build(closure: Closure, hunting: bool = False) -> Unrolling:
            model = Unrolling(opening, closure, hunting, decisions)
            cleanup.callback(model.discard)
            try:
                unroll(data, model)
            except ArithmeticError:  # the objective has no value, whatever the plan
                model.faults.append(True)
            except RecursionError:
                raise EngineError("too long a chain of values for the MILP", model.line) from None
            return model

        return _Proof(build, replay, baseline, Effort(seconds, work)).optimum()


class _Proof(NamedTuple):
    build: Callable[..., Unrolling]
    replay: Replay
    baseline: Callable[[], Value]
    effort: Effort

    def optimum(self) -> Solved:
        model = self.build(Closure())
        if model.faults:
            self.rule_out_faults()
        has_reals = not all(variable.finite for variable in model.variables)
        closed, value, plan = self.first_attained(model)
        if closed is None and has_reals:
            # Reals within the tolerance are equal, which may be what lets a plan through.
            model = self.build(Closure(reach=0.9 * ABSOLUTE_TOLERANCE))
            closed, value, plan = self.first_attained(model)
        if closed is None:
            raise NoLegalPlan
        if _attains(value, closed):
            return value, plan
        if model.has_open_sides and (found := self.off_the_open_side(model.closure)):
            return found
        if has_reals:
            # Sums of billions break a tight `require` through round-off alone, so step inside it.
            found = self.replayed(Closure(MARGINS[-1], reach=-MARGINS[1]))
            if _attains(found[0], closed):
                return found
        if closed.rescaled:  # larger units can blur a margin, or a small amount under a wide bound
            return self._replace(effort=self.effort._replace(rescale=False)).optimum()
        outcome = "is refused" if value is None else f"gives {value}"
        message = f"the MILP's bound is {closed.bound}, but on replay its plan {outcome}"
        raise EngineError(f"{message}: the numbers may be too far apart in scale")

    def rule_out_faults(self) -> None:
        for margin in (0.0, MARGINS[0]):
            hunt = self.build(Closure(margin), hunting=True)
            found = optimize(hunt, self.effort)
            if found is None or found.bound < 0.5:
                return
            self.replay(hunt.plan(found.solution))
        raise EngineError("the MILP cannot rule out a spec error", hunt.line)

    def first_attained(self, model: Unrolling) -> tuple[Outcome | None, Value, list[Move]]:
        """The first bound that its own plan attains, or else the last, with that plan's value."""
        for outcome in outcomes(model, self.effort):
            if outcome is None:
                return None, None, []
            value = self.replay(plan := model.plan(outcome.solution))
            if _attains(value, outcome):
                break
        return outcome, value, plan

    def off_the_open_side(self, closure: Closure) -> Solved | None:
        """For when the plan sits where a strict comparison is false.

        The tolerance is a margin that every legal plan keeps, so it gives a tighter bound. A wider
        margin gives a plan.
        """
        kept = closure._replace(margin=ABSOLUTE_TOLERANCE - closure.reach)
        tight = optimize(self.build(kept), self.effort)
        if tight is None:
            raise NoLegalPlan
        baseline = self.baseline()
        gap = max(1, abs(tight.bound)) if baseline is None else abs(tight.bound - baseline)
        for margin in MARGINS:
            found = self.replayed(closure._replace(margin=margin))
            if _attains(found[0], tight, SHARE_OF_GAP * gap):
                return found
        return None

    def replayed(self, closure: Closure) -> Solved:
        """The best plan under `closure`. Its value is None if there is none, or it is refused."""
        model = self.build(closure)
        if outcome := optimize(model, self.effort):
            return self.replay(plan := model.plan(outcome.solution)), plan
        return None, []


def _attains(value: Value, outcome: Outcome, allowance: float = 0.0) -> bool:
    if value is None:
        return False
    slack = min(outcome.slack, 0.5) if isinstance(value, int) else outcome.slack
    return bool(abs(value - outcome.bound) <= slack + allowance)
