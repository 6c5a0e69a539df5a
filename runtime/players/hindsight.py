"""Plans for guessed problems, and what a plan is worth in another guess."""

from collections.abc import Sequence

from vhd.compiler.errors import EngineError, NoLegalPlan, SpecError
from vhd.compiler.support.numbers import Value
from vhd.compiler.support.scalar import Move, Refusal
from vhd.runtime import engines
from vhd.runtime.problem import Problem, Run


def best_plan(problem: Problem, opening: Sequence[Move]) -> list[Move]:
    """The best moves after `opening`, or an empty list if the guess cannot be played."""
    try:
        run = Run(problem)
        for move in opening:
            if not run.decision or move[0] not in run.decision.actions:
                return []
            run.play(move)
        return engines.solve(problem, opening=opening).moves[len(opening) :]
    except EngineError as error:
        if error.timed_out:  # going on would make play depend on the machine's load
            raise
        return []
    except (NoLegalPlan, SpecError, Refusal, ArithmeticError):
        return []


def outcome(problem: Problem, moves: Sequence[Move]) -> Value:
    """The objective, signed so that more is better. The default policy fills in for the plan."""
    try:
        run, planned = Run(problem), iter(moves)
        while run.decision:
            move = next(planned, None)
            run.play(
                move if move and move[0] in run.decision.actions else run.decision.default()[:2]
            )
    except (Refusal, ArithmeticError):
        return None
    return problem.spec.sense * run.objective
