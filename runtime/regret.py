"""What each move gave up, found by solving from the middle of play, and a dense reward from it."""

import math
from collections.abc import Sequence
from itertools import pairwise
from weakref import WeakKeyDictionary

from attrs import frozen

from vhd.compiler.errors import NoLegalPlan
from vhd.compiler.support.numbers import Value, equal
from vhd.compiler.support.scalar import Move
from vhd.runtime import engines
from vhd.runtime.engines import Solution
from vhd.runtime.episode import Episode
from vhd.runtime.instance import Instance
from vhd.runtime.problem import Problem, Run, Step

SHAPING = 0.25  # the most that an episode which scores 0 can earn as a dense reward
MAX_REMEMBERED = 4096  # openings for each instance

_solved: WeakKeyDictionary[Problem, dict[str, Solution | None]] = WeakKeyDictionary()


@frozen
class Regret:
    step: Step
    amount: Value  # the attainable objective given up: at least 0, and infinite for a dead end
    best: Step | None  # an optimal move in its place; None once play is in a dead end
    attainable: Value  # the best objective after it, without probe costs; None in a dead end
    moves_left: int | None  # in a plan that attains that, less those that change nothing

    @property
    def dead_end(self) -> bool:
        """Whether this is the move after which no legal plan finishes."""
        return bool(self.amount == math.inf)


def regrets(episode: Episode) -> list[Regret]:
    """One for each accepted move. With the probe costs, a finished episode's sum to its shortfall.

    They are computed from hidden params, so a player must not see them before the end.
    """
    instance, moves = episode.instance.plain, episode.moves
    problem, found = instance.problem, []
    before: Solution | None = Solution(instance.optimum, instance.moves, instance.engine)
    changes = _changes(problem, instance.moves)
    for made, move in enumerate(moves, start=1):
        step = problem.step_of(move)
        if before is None:
            found.append(Regret(step, 0, None, None, None))
            continue
        best = before.moves[made - 1]
        after = before if move == best else _best_after(instance, moves[:made])
        if after is None:
            found.append(Regret(step, math.inf, problem.step_of(best), None, None))
        else:
            amount = problem.spec.sense * (before.value - after.value)
            instance.check_not_beaten(instance.optimum - problem.spec.sense * amount)
            if amount < 0 or equal(before.value, after.value):
                amount, best = 0, move
            changes = changes if after is before else _changes(problem, after.moves)
            left = sum(changes[made:])
            found.append(Regret(step, amount, problem.step_of(best), after.value, left))
        before = after
    return found


def _best_after(instance: Instance, opening: Sequence[Move]) -> Solution | None:
    problem = instance.problem
    with problem.tracing:
        if (objective := problem.value_of(opening)) is not None:
            return Solution(objective, list(opening), instance.engine)
    known, key = _solved.setdefault(problem, {}), repr(opening)
    if key in known:
        return known[key]
    try:
        solution = engines.solve(problem, opening=opening)
    except NoLegalPlan:
        solution = None
    if len(known) < MAX_REMEMBERED:
        known[key] = solution
    return solution


def _changes(problem: Problem, moves: Sequence[Move]) -> list[bool]:
    """Whether each move changes the state, a total or the decision. Solvers' plans may idle."""
    run = Run(problem)
    points = [repr((run.state, run.decision and run.decision[:2]))]
    for move in moves:
        run.play(move)
        points.append(repr((run.state, run.decision and run.decision[:2])))
    return [before != after for before, after in pairwise(points)]


def regret_avoided(episode: Episode) -> list[float]:
    """For each accepted move, its share of the gap less its regret, and never below 0.

    A move's share is how much nearer it brings the end than play has been before, as a part of the
    optimal plan's length. So shares sum to at most 1, and a move that only passes time has none.
    """
    instance = episode.instance.plain
    length = nearest = sum(_changes(instance.problem, instance.moves))
    credits = []
    for regret, changes in zip(regrets(episode), _changes(instance.problem, episode.moves)):
        left = nearest
        if changes and regret.moves_left is not None:
            left = min(nearest, regret.moves_left)
        lost = regret.amount / instance.gap if instance.gap else float(regret.amount > 0)
        credits.append(max(0.0, (nearest - left) / length - lost))
        nearest = left
    return credits


def dense_rewards(episode: Episode, shaping: float = SHAPING) -> list[float]:
    """A reward of at least 0 for each accepted move. They sum to `dense_return`."""
    if episode.reward is None:
        return [0.0] * len(episode.moves)
    rewards = [shaping * credit for credit in regret_avoided(episode)]
    if rewards and episode.reward > 0:
        rewards[-1] = _above_shaping(episode.reward, shaping) - sum(rewards[:-1])
    return rewards


def dense_return(episode: Episode, shaping: float = SHAPING) -> float | None:
    """From 0 to 1, or None after a spec error.

    Episodes that score keep their order, above `shaping`. Those that score 0, finished or not, are
    ranked below it by the regret that they avoided. Playing on never earns less than quitting.
    """
    if episode.reward is None:
        return None
    if episode.reward > 0:
        return _above_shaping(episode.reward, shaping)
    return shaping * sum(regret_avoided(episode))


def _above_shaping(score: float, shaping: float) -> float:
    return shaping + (1 - shaping) * score
