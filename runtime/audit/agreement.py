"""Solves instances with both engines, as far as that is cheap."""

from collections.abc import Mapping, Sequence

from attrs import define, field

from vhd.compiler.errors import EngineError, LocatedError
from vhd.compiler.support.numbers import equal
from vhd.runtime import engines
from vhd.runtime.family import Family
from vhd.runtime.instance import Instance

COMPARISONS = 5  # at each level that is tried
SMALL_LEVEL = "small"
DP_ROWS, MILP_WORK, MILP_SECONDS = 1e8, engines.MILP_TRIAL, 60.0
SMALL_EFFORT = 5  # times as much, since nothing stands in for that level


@define
class Agreement:
    level: str | None
    compared: int = 0
    obstacle: str | None = None  # why the other engine gave up
    disagreements: dict[int, str] = field(factory=dict)  # by seed


def compare_engines(
    family: Family, seeds: Sequence[int], level: str | None, overrides: Mapping[str, object]
) -> Agreement:
    """If the audited size is too much for one engine, the level `small` stands in for it."""
    found = _compare(family, seeds, level, overrides)
    settled = found.disagreements or not found.obstacle
    if settled or SMALL_LEVEL not in family.levels or (level == SMALL_LEVEL and not overrides):
        return found
    small = _compare(family, seeds, SMALL_LEVEL, {})
    return small if small.disagreements or small.compared > found.compared else found


def _compare(
    family: Family, seeds: Sequence[int], level: str | None, overrides: Mapping[str, object]
) -> Agreement:
    found, last_resort = Agreement(level), level == SMALL_LEVEL and not overrides
    for seed in seeds[:COMPARISONS]:
        instance = None
        try:
            instance = family.sample(seed, level, overrides)
            other = _by_other_engine(instance, SMALL_EFFORT if last_resort else 1)
        except LocatedError as error:
            if instance is None or isinstance(error, EngineError):
                found.obstacle = error.message
                break
            found.disagreements[seed] = f"only one of them finds this: {error.message}"
            continue
        found.compared += 1
        if not equal(other.value, instance.optimum):
            found.disagreements[seed] = (
                f"the {instance.engine} engine gives {instance.optimum}, "
                f"and the {other.engine} engine {other.value}"
            )
    return found


def _by_other_engine(instance: Instance, effort: int) -> engines.Solution:
    problem = instance.problem
    with problem.tracing:
        if instance.engine == "milp":
            return engines.by_dp(problem, (), effort * DP_ROWS)
        return engines.by_milp(problem, (), MILP_SECONDS, effort * MILP_WORK)
