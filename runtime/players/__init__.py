"""Reference players that work for any spec."""

from collections.abc import Callable, Iterable
from random import Random

from vhd.compiler.errors import DataError, did_you_mean
from vhd.runtime.instance import Instance
from vhd.runtime.players.chance import play_at_random
from vhd.runtime.players.planner import play_blind, play_probing
from vhd.runtime.players.seat import Seat
from vhd.runtime.problem import Step

_SEATED: dict[str, Callable[[Seat, Random], None]] = {
    "random": play_at_random,
    "blind": play_blind,
    "probing": play_probing,
}
_SCRIPTED: dict[str, Callable[[Instance], list[Step]]] = {
    "default": lambda instance: instance.default_plan,
    "optimal": lambda instance: instance.plan,
    "idle": lambda instance: [],
}
HONEST = tuple(_SEATED)  # they choose from what a player sees, and the spec's priors
PLAYERS = (*_SEATED, *_SCRIPTED)


def player_steps(
    name: str,
    instance: Instance,
    seed: int = 0,
    level: str | None = None,
    overrides: Iterable[str] | None = None,
    form: str = "agentic",
) -> list[Step]:
    """Every call of a player's that costs a turn, in the format of a plan, probes included.

    `seed` is for the player's own choices. `level` and `overrides` are those that the instance was
    drawn with, and matter only where they replace the prior of a hidden param. In the other forms
    than `agentic` the prompt shows every param, so the player knows them.
    """
    instance = instance.plain
    if name in _SCRIPTED:
        return list(_SCRIPTED[name](instance))
    if name not in _SEATED:
        hint = did_you_mean(str(name), PLAYERS, f"choose from {', '.join(PLAYERS)}")
        raise DataError(f"unknown player {name!r}; {hint}")
    with instance.problem.tracing:
        known = overrides if form == "agentic" else instance.problem.spec.interface["params"]
        seat = Seat(instance.problem, level, known or ())
        _SEATED[name](seat, Random(f"player/{seed}"))
    return [instance.problem.step_of(call) for call in seat.calls]
