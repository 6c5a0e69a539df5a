"""The paper's checks that a solved instance works as an environment."""

from collections.abc import Iterable
from itertools import chain

from vhd.compiler.errors import SpecError
from vhd.compiler.support.numbers import Value, equal
from vhd.compiler.support.scalar import Move
from vhd.runtime.instance import Instance


def check_paths(instance: Instance, default_moves: list[Move]) -> None:
    """Replays the optimal, default and idle paths through the tools, as a player would."""
    with instance.problem.tracing:
        _check(instance, "optimal", instance.moves, instance.optimum, 1.0)
        _check(instance, "default", default_moves, instance.baseline, 0.0)
        _check(instance, "idle", [], None, 0.0)


def _check(
    instance: Instance, path: str, moves: Iterable[Move], objective: Value, reward: float
) -> None:
    episode = instance.play()
    for call in chain.from_iterable(map(episode.calls_of, moves)):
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
