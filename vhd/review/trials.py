"""Sequences of calls that are likely to tell two versions apart."""

from collections.abc import Iterator
from contextlib import suppress
from random import Random

from vhd.compiler.errors import VhdError
from vhd.compiler.support.numbers import at_most
from vhd.compiler.support.scalar import Move, Refusal
from vhd.runtime import engines
from vhd.runtime.players.chance import Arguments, random_move
from vhd.runtime.players.seat import Seat
from vhd.runtime.problem import Problem, Step

MAX_MOVES = 60
SOLVE_SECONDS = 1.0


def planned(problem: Problem) -> Iterator[list[Step]]:
    """The default and the optimal plan. The optimum presses on constraints, as chance does not."""
    with suppress(VhdError):
        yield [problem.step_of(move) for move in problem.default_path()[0]]
    with suppress(VhdError):
        moves = engines.solve(problem, time_limit=SOLVE_SECONDS).moves
        yield [problem.step_of(move) for move in moves]


def wandering(problem: Problem, rng: Random) -> Iterator[list[Step]]:
    """One walk of legal moves, with a probe or a doubtful call tried at each point on the way."""
    steps: list[Step] = []
    probes = list(problem.spec.interface["probes"])
    # A fault ends the walk at the step that caused it, which the episodes will meet as well.
    with suppress(ArithmeticError, Refusal):
        seat = Seat(problem, None, {})
        favoured = rng.choice(list(problem.spec.interface["actions"]))
        while seat.playing and len(steps) < MAX_MOVES:
            if probes and (probe := _extreme(Arguments(seat, rng.choice(probes)), rng)):
                repeats = rng.choice([1, 1, 1, min(seat.calls_left(probe[0]) + 1, MAX_MOVES)])
                yield steps + [problem.step_of(probe)] * repeats
            action = favoured if favoured in seat.actions and rng.random() < 0.6 else None
            move = _extreme(Arguments(seat, action or rng.choice(seat.actions)), rng)
            if move:
                yield [*steps, problem.step_of(move)]
            if not move or not seat.allows(move):
                if not (move := random_move(seat, rng)):
                    break
                yield [*steps, problem.step_of(_nudged(Arguments(seat, move[0]), move, rng))]
            steps.append(problem.step_of(move))
            seat.call(move)
    yield steps


def _extreme(arguments: Arguments, rng: Random) -> Move | None:
    """Random arguments in round numbers, with many cells at their bounds."""
    if not all(at_most(low, high) for _, low, high in arguments.cells):
        return None
    weights, digits = (rng.random() * 2, rng.random(), 1), rng.choice([0, 0, 1])
    cells = [
        rng.choices([low, high, min(high, max(low, round(cell, digits)))], weights)[0]
        for cell, (_, low, high) in zip(arguments.drawn(rng), arguments.cells)
    ]
    return arguments.move(cells)


def _nudged(arguments: Arguments, move: Move, rng: Random) -> Move:
    """A move next to a legal one, so that it may be just over a limit."""
    cells = arguments.cells_of(move)
    if cells:
        k = rng.randrange(len(cells))
        _, low, high = arguments.cells[k]
        cells[k] = min(high, max(low, cells[k] + rng.choice([-1, 1, 1])))
    return arguments.move(cells)
