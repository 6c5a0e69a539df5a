"""Players that solve a guess at the hidden params, and solve again when the guess changes."""

from random import Random

from vhd.compiler.support.scalar import Move
from vhd.runtime.players.belief import DRAWS, Belief, Draw
from vhd.runtime.players.chance import legal_near, random_move
from vhd.runtime.players.hindsight import best_plan
from vhd.runtime.players.probing import Prober
from vhd.runtime.players.seat import Seat

VOTERS = 8


def play_blind(seat: Seat, rng: Random) -> None:
    """Never probes. It does learn from play, so that probing is credited only with what it adds."""
    _play(seat, rng, probes=False)


def play_probing(seat: Seat, rng: Random) -> None:
    _play(seat, rng, probes=True)


def _play(seat: Seat, rng: Random, probes: bool) -> None:
    belief = Belief(seat, rng)
    prober = Prober(belief) if probes and seat.spec.interface["probes"] else None
    plan: list[Move] = []
    planned_for: Draw | None = None
    while seat.playing:
        if prober:
            prober.probe()
        guess = belief.typical()
        if not plan or guess != planned_for:
            plan, planned_for = _plan(belief, guess), guess
        move = (plan and legal_near(seat, plan[0], rng)) or _fallback(seat, rng)
        if not move:
            return
        plan = plan[1:] if [move] == plan[:1] else []
        seat.call(move)
        if seat.playing:
            belief.update()


def _plan(belief: Belief, guess: Draw) -> list[Move]:
    seat = belief.seat
    plan = best_plan(belief.problem(guess), seat.moves)
    could_go_on = seat.actions[1:] and len(seat.moves) + 1 < seat.public.decisions
    if plan[1:] or (plan and not could_go_on) or not belief.unknown:
        return plan
    # A typical guess holds no luck, so it stops too soon: most of the draws must agree to stop.
    voters = belief.draws[:: DRAWS // VOTERS]
    plans = (each for draw in voters if (each := best_plan(belief.problem(draw), seat.moves)))
    if not plan:
        return next(plans, [])
    others = [each[0] for each in plans if each[0][0] != plan[0][0]]
    return [max(others, key=others.count)] if 2 * len(others) > VOTERS else plan


def _fallback(seat: Seat, rng: Random) -> Move | None:
    default = seat.default()
    return default if seat.allows(default) else random_move(seat, rng)
