"""Players that solve a guess at the hidden params, and solve again when the guess changes."""

import math
from collections import Counter
from itertools import islice
from random import Random
from statistics import fmean

from vhd.compiler.support.numbers import ABSOLUTE_TOLERANCE
from vhd.compiler.support.scalar import Move
from vhd.runtime.players.belief import DRAWS, Belief, Draw
from vhd.runtime.players.chance import Arguments, legal_near, random_move
from vhd.runtime.players.hindsight import best_plan, outcome
from vhd.runtime.players.probing import Prober
from vhd.runtime.players.seat import Seat

SPARE_GUESSES = 4  # draws to try, if the typical guess cannot be played
VOTERS = 8
MAX_RIVALS = 16  # moves of one action that are weighed against the plan


def play_blind(seat: Seat, rng: Random) -> None:
    """Never probes. It does learn from play, so that probing is credited only with what it adds."""
    _play(Belief(seat, rng), None)


def play_probing(seat: Seat, rng: Random) -> None:
    belief = Belief(seat, rng)
    _play(belief, Prober(belief) if seat.spec.interface["probes"] else None)


def _play(belief: Belief, prober: Prober | None) -> None:
    seat, plan = belief.seat, list[Move]()
    planned_for: Draw | None = None
    while seat.playing:
        if prober:
            prober.probe()
        guess = belief.typical()
        if not plan or guess != planned_for:
            plan, planned_for = _plan(belief, guess), guess
        move = _move(belief, plan)
        if not move:
            return
        plan = plan[1:] if [move] == plan[:1] else []
        seat.call(move)
        if seat.playing:
            belief.update()


def _plan(belief: Belief, guess: Draw) -> list[Move]:
    guesses = map(belief.problem, (guess, *belief.draws[:SPARE_GUESSES]))
    return next(filter(None, (best_plan(each, belief.seat.moves) for each in guesses)), [])


def _move(belief: Belief, plan: list[Move]) -> Move | None:
    seat, wanted = belief.seat, [*plan[:1], *belief.seat.defaults()]
    # A typical guess holds no luck, so its plan sees no worth in looking further or in waiting.
    if belief.uncertain and seat.actions[1:]:
        has_arguments = any(map(seat.public.arguments_of, seat.actions))
        wanted[:0] = _by_rollouts(belief, plan) if has_arguments else _by_vote(belief)
    legal = (legal_near(seat, move, belief.rng) for move in wanted)
    return next(filter(None, legal), None) or random_move(seat, belief.rng)


def _by_vote(belief: Belief) -> list[Move]:
    """The action that is best in most draws, if there is one."""
    problems = map(belief.problem, belief.draws[:: DRAWS // VOTERS])
    votes = Counter[str]()
    for problem in problems:
        votes.update(action for action, _ in best_plan(problem, belief.seat.moves)[:1])
        if winners := [action for action, count in votes.items() if 2 * count > VOTERS]:
            return [(winners[0], [])]
    return []


def _by_rollouts(belief: Belief, plan: list[Move]) -> list[Move]:
    """A move that, followed by the default policy, does better over the draws than the plan."""
    seat, problems = belief.seat, list(map(belief.problem, belief.draws))

    def worth(moves: list[Move]) -> float:
        found = [outcome(problem, [*seat.moves, *moves]) for problem in problems]
        finished = [value for value in found if value is not None]
        return fmean(finished) if 4 * len(finished) >= 3 * len(found) else -math.inf

    planned = worth(plan)
    if plan[1:] and planned > max(worth([]), worth(plan[:1])) + ABSOLUTE_TOLERANCE:
        return []
    rivals = list(filter(seat.allows, (*plan[:1], *seat.defaults())))
    for action in seat.actions:
        legal = filter(seat.allows, Arguments(seat, action).shuffled(belief.rng, tries=0))
        rivals += [move for move in islice(legal, MAX_RIVALS) if move not in rivals]
    worths = [worth([move]) for move in rivals]
    return [rivals[worths.index(max(worths))]] if max(worths, default=planned) > planned else []
