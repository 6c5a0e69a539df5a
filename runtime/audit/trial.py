"""Everything that the audit measures on one instance."""

import time
from collections.abc import Iterable, Mapping
from random import Random
from statistics import fmean
from typing import NamedTuple

from attrs import define, field

from vhd.compiler.errors import LocatedError, OptimumBeaten
from vhd.runtime.audit.giveaways import given_away
from vhd.runtime.audit.leaks import twin_test
from vhd.runtime.audit.paths import path_faults, played
from vhd.runtime.family import Family
from vhd.runtime.instance import Instance
from vhd.runtime.players import player_steps
from vhd.runtime.players.chance import play_by_habit
from vhd.runtime.players.seat import Seat
from vhd.runtime.problem import Step

RANDOM_PLAYS = 8  # random play is cheap, and its scores vary most
HABIT = "always "  # and an action's name: what the report calls a player of habit


class Play(NamedTuple):
    score: float
    finished: float
    turns: float
    probes: float


class Measures(NamedTuple):
    gap: float
    redraws: dict[str, int]
    seconds: float  # of CPU, to sample, solve and admit
    spare_turns: int
    twins: int
    given_away: dict[str, str]
    plays: dict[str, Play]


@define
class Trial:
    seed: int
    faults: list[tuple[str, str]] = field(factory=list)  # the check, and what went wrong
    measures: Measures | None = None  # None if an error cut the trial short


def run_trial(
    family: Family, seed: int, level: str | None, overrides: Mapping[str, object]
) -> Trial:
    trial = Trial(seed)
    try:
        start = time.process_time()
        instance = family.sample(seed, level, overrides)
        seconds = time.process_time() - start

        def steps(player: str, play: int = 0) -> list[Step]:
            return player_steps(player, instance, seed * RANDOM_PLAYS + play, level, overrides)

        problem, rng = instance.problem, Random(f"audit/{seed}")
        with problem.tracing:
            paths = {"random": [steps("random", k) for k in range(RANDOM_PLAYS)]}
            for action in family.interface["actions"]:
                play_by_habit(seat := Seat(problem, level, overrides), action, rng)
                paths[HABIT + action] = [list(map(problem.step_of, seat.calls))]
            planners = ["blind", "probing"] if family.interface["probes"] else ["blind"]
            paths |= {planner: [steps(planner)] for planner in planners}
            plays = {player: _average(instance, each) for player, each in paths.items()}
            trial.faults += [("paths", fault) for fault in path_faults(instance)]
            path = paths[planners[-1]][0]
            twins, leaks = twin_test(family, instance, path, level, overrides, rng)
            free = given_away(Seat(problem, level, overrides), rng)
        trial.faults += [("leaks", leak) for leak in leaks]
        spare = problem.turns - problem.decisions
        trial.measures = Measures(
            instance.gap, instance.redraws, seconds, spare, twins, free, plays
        )
    except OptimumBeaten as error:
        trial.faults.append(("optimum", str(error)))
    except LocatedError as error:
        trial.faults.append(("errors", f"line {error.line}: " * bool(error.line) + error.message))
    return trial


def _average(instance: Instance, paths: Iterable[list[Step]]) -> Play:
    plays = []
    for steps in paths:
        episode = played(instance, steps)[0]
        finished = episode.ending == "finished"
        plays.append((episode.reward or 0, finished, len(steps), len(steps) - len(episode.moves)))
    return Play(*map(fmean, zip(*plays)))
