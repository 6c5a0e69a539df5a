"""Changes hidden params, and looks for a change in what the player has not paid to see."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from random import Random

from vhd.compiler.errors import LocatedError
from vhd.runtime.calls import read_arguments
from vhd.runtime.family import Family
from vhd.runtime.instance import Instance
from vhd.runtime.players.cells import Cell
from vhd.runtime.players.chance import Arguments
from vhd.runtime.players.evidence import foreseen
from vhd.runtime.players.prior import Prior
from vhd.runtime.players.seat import Seat
from vhd.runtime.problem import Problem, Step

STRAY_MOVES = 4

Overrides = Mapping[str, object]


def twin_test(
    family: Family,
    instance: Instance,
    path: Sequence[Step],
    level: str | None,
    overrides: Overrides,
    rng: Random,
) -> tuple[int, list[str]]:
    """The number of twins that were compared with the instance, and how they differed.

    A twin has other hidden values, but the same for all that the spec shows along a part of `path`.
    Up to there, its prompt, tools, look-ups, replies and refusals must be the instance's.
    """
    problem, twins, leaks = instance.problem, 0, []
    for cut in sorted({0, rng.randrange(len(path) or 1)}):
        seat = Seat(problem, level, overrides)
        for step in path[:cut]:
            seat.call((step["action"], read_arguments(problem, step["action"], step["args"])))
        if twin := _twin(family, problem, seat, rng):
            twins += 1
            moves = (Arguments(seat, action).shuffled(rng, STRAY_MOVES) for action in seat.actions)
            strays = [problem.step_of(move) for each in moves for move in islice(each, STRAY_MOVES)]
            views = (_views(each, path[:cut], strays) for each in (instance, twin))
            changed = next((what for (what, a), (_, b) in zip(*views) if a != b), None)
            leaks += [f"{changed} changes with hidden values that were not shown"] * bool(changed)
    return twins, leaks


def _twin(family: Family, problem: Problem, seat: Seat, rng: Random) -> Instance | None:
    prior = Prior(seat, rng)
    truth, read = prior.cells_in(problem.values), set[Cell]()
    foreseen(seat.imagine(prior.watched(problem.values, read)), seat.calls)
    revealed = {cell for sight in seat.sights for key in sight if (cell := prior.revealed(key))}
    scalars = {cell for cell in truth if not cell.index}
    for kept in (revealed, revealed | read, revealed | read | scalars):
        twin = seat.imagine(prior.world({cell: truth[cell] for cell in kept if cell in truth}))
        if twin.values != problem.values and foreseen(twin, seat.calls) == seat.sights:
            with suppress(LocatedError):  # such a mixture of values need not be playable
                return family.solve(twin.data())
    return None


def _views(
    instance: Instance, steps: Sequence[Step], strays: Sequence[Step]
) -> Iterator[tuple[str, str]]:
    interface, episode = instance.problem.spec.interface, instance.play()
    yield "the prompt", episode.prompt
    yield "a tool's schema", json.dumps(episode.tools)
    tools = [tool["function"]["name"] for tool in episode.tools]
    for step in steps:
        yield f"the reply to `{step['action']}`", episode.call(step["action"], step["args"]).text
    for tool in tools:
        paid = tool in interface["actions"] or tool in interface["probes"]
        yield f"the free reply to `{tool}`", episode.call(tool, {"?": 0} if paid else {}).text
    for stray in strays:
        episode = instance.play()
        for step in (*steps, stray):
            reply = episode.call(step["action"], step["args"])
        yield f"the refusal of `{stray['action']}`", "" if reply.ok else reply.text
