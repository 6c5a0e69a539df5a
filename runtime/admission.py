"""The paper's checks that a solved instance works as an environment."""

from collections.abc import Iterable

from vhd.compiler.errors import SpecError
from vhd.compiler.support.numbers import Value, equal
from vhd.compiler.support.scalar import Move
from vhd.runtime.instance import Instance
from vhd.runtime.problem import Step


def check_paths(instance: Instance, default_moves: list[Move]) -> None:
    """Replays the optimal, default and idle paths through the tools, as a player would."""
    problem = instance.problem
    default_plan = [problem.step_of(move) for move in default_moves]
    with problem.tracing:
        _check(instance, "optimal", instance.plan, instance.optimum, 1.0)
        _check(instance, "default", default_plan, instance.baseline, 0.0)
        _check(instance, "idle", [], None, 0.0)


def _check(
    instance: Instance, path: str, plan: Iterable[Step], objective: Value, reward: float
) -> None:
    episode = instance.play()
    for call in (call for step in plan for call in episode.calls_for(step)):
        reply = episode.call(*call)
        if episode.error:
            raise episode.error
        if not reply.ok:
            raise SpecError(f"the {path} path fails through the tools: {reply.data['error']}")
    episode.close()
    reached = episode.objective
    matches = reached is objective if None in (reached, objective) else equal(reached, objective)
    if not matches or episode.reward != reward:
        raise SpecError(
            f"through the tools, the {path} path ends {episode.ending} with objective {reached} "
            f"and reward {episode.reward}, not {objective} and {reward}"
        )
