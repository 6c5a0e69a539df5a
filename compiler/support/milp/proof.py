"""Finds an optimum that the model proves and that replay attains."""

from collections.abc import Callable, Sequence

from vhd.compiler.errors import EngineError, NoLegalPlan
from vhd.compiler.support.milp.highs import Effort, Outcome, optimize, outcomes
from vhd.compiler.support.milp.logic import Closure
from vhd.compiler.support.milp.unrolling import Unrolling
from vhd.compiler.support.numbers import ABSOLUTE_TOLERANCE, Value
from vhd.compiler.support.scalar import Move

MARGINS = (2 * ABSOLUTE_TOLERANCE, 100 * ABSOLUTE_TOLERANCE, 10_000 * ABSOLUTE_TOLERANCE)
SHARE_OF_GAP = 1e-4


def solve(
    unroll: Callable[[dict[str, Value], Unrolling], None],
    data: dict[str, Value],
    replay: Callable[[list[Move]], Value],
    baseline: Value,
    opening: Sequence[Move],
    seconds: float,
    work: float | None,
    rescale: bool = True,
) -> tuple[Value, list[Move]]:
    """`replay` gives a plan's objective, or None if it is not legal, and raises on a spec error."""
    effort = Effort(seconds, work, rescale)

    def build(closure: Closure, hunting: bool = False) -> Unrolling:
        model = Unrolling(opening, closure, hunting)
        try:
            unroll(data, model)
        except ArithmeticError:  # the objective has no value, whatever the plan
            model.faults.append(True)
        except RecursionError:
            raise EngineError("too long a chain of values for the MILP", model.line) from None
        return model

    def run(model: Unrolling) -> Outcome | None:
        return optimize(model.lowered(), effort)

    def rule_out_faults() -> None:
        for margin in (0.0, MARGINS[0]):
            hunt = build(Closure(margin), hunting=True)
            found = run(hunt)
            if found is None or found.bound < 0.5:
                return
            replay(hunt.plan(found.solution))
        raise EngineError("the MILP cannot rule out a spec error", hunt.line)

    closure = Closure()
    model = build(closure)
    if model.faults:
        rule_out_faults()
    for reach in (0.0, 0.9 * ABSOLUTE_TOLERANCE):
        if reach:  # reals within the tolerance are equal, which may be what lets a plan through
            model = build(closure := Closure(reach=reach))
        for closed in outcomes(model.lowered(), effort):
            if closed is None:
                break
            value = replay(plan := model.plan(closed.solution))
            if _attains(value, closed):
                return value, plan
        if closed or all(variable.finite for variable in model.variables):
            break
    if closed is None:
        raise NoLegalPlan("no plan is legal: each one breaks a `require`")
    if model.has_open_sides:
        # The plan sits where a strict comparison is false. The tolerance is a margin that every
        # legal plan keeps, so it gives a tighter bound; a wider one gives a plan.
        tight = run(build(closure._replace(margin=ABSOLUTE_TOLERANCE - closure.reach)))
        if tight is None:
            raise NoLegalPlan("no plan is legal: each one breaks a `require`")
        for margin in MARGINS:
            if outcome := run(model := build(closure._replace(margin=margin))):
                value = replay(plan := model.plan(outcome.solution))
                gap = abs(tight.bound - (baseline or 0))
                if _attains(
                    value, tight, SHARE_OF_GAP * (gap if baseline is not None else max(1, gap))
                ):
                    return value, plan
    if value is None and not all(variable.finite for variable in model.variables):
        # Sums of billions break a tight `require` through round-off alone, so step inside it.
        inside = run(model := build(Closure(MARGINS[-1], reach=-MARGINS[1])))
        if inside and _attains(value := replay(plan := model.plan(inside.solution)), closed):
            return value, plan
    if closed.rescaled:  # larger units can blur a margin, or a small amount under a wide bound
        return solve(unroll, data, replay, baseline, opening, seconds, work, rescale=False)
    found = "is refused" if value is None else f"gives {value}"
    message = f"the MILP's bound is {closed.bound}, but on replay its plan {found}"
    raise EngineError(f"{message}: the numbers may be too far apart in scale")


def _attains(value: Value, outcome: Outcome, allowance: float = 0.0) -> bool:
    if value is None:
        return False
    slack = min(outcome.slack, 0.5) if isinstance(value, int) else outcome.slack
    return bool(abs(value - outcome.bound) <= slack + allowance)
