"""What the engines are held to: every plan, run through the replay code."""

import math
import random
from contextlib import ExitStack, contextmanager
from itertools import product
from unittest.mock import patch

import pytest

import vhd
from vhd.compiler.support.scalar import Refusal, nest
from vhd.runtime.problem import Problem, Run

NUMPY = {"vhd.compiler.support.dp.sweep.FEW_ROWS": 0}
# The limits that send a small instance down each path of each engine.
PATHS = {
    "dp in Python": {"vhd.compiler.support.dp.sweep.FEW_ROWS": math.inf},
    "dp in Python, then NumPy": {"vhd.compiler.support.dp.sweep.FEW_ROWS": 90},
    "dp on NumPy": NUMPY,
    "dp at scale": NUMPY
    | {
        "vhd.compiler.support.dp.visits.CHUNK": 23,
        "vhd.compiler.support.dp.dominance.WORTH_THINNING": 0,
        "vhd.compiler.support.dp.points.MERGE_AT_ONCE": 0,
        "vhd.compiler.support.dp.points.MERGE_EVERY": 5,
        "vhd.compiler.support.dp.visits.WORTH_SORTING": 0,
        "vhd.compiler.support.dp.sweep.BATCH": 2,
        "vhd.compiler.support.dp.tables.STATES_PER_VALUE": 0,
    },
    "milp": {},
}
DP_PATHS = [path for path in PATHS if path != "milp"]


@contextmanager
def taking(path):
    """Gives the engine to ask for."""
    with ExitStack() as stack:
        for name, value in PATHS[path].items():
            stack.enter_context(patch(name, value))
        yield path.split()[0]


def moves_at(problem, decision, choices):
    """Each move at a decision, where `choices(low, high, type)` lists a cell's values."""
    for action in decision.actions:
        declared = problem.arguments_of(action).values()
        arguments = [
            [
                nest(list(cells), [problem.sets.ranges[axis] for axis in about["axes"]])
                for cells in product(*(choices(*pair, about["type"]) for pair in bounds))
            ]
            for about, bounds in zip(declared, problem.bounds(action, decision.loops))
        ]
        for values in product(*arguments):
            yield action, list(values)


def every_value(low, high, kind):
    return [False, True] if kind == "bool" else range(low, high + 1)


def enumerated(problem, moves=()):
    """The best objective of any legal plan that starts with `moves`, or None."""
    try:
        run = Run(problem, moves)
    except Refusal:
        return None
    if run.decision is None:
        return run.objective
    found = (enumerated(problem, (*moves, m)) for m in moves_at(problem, run.decision, every_value))
    legal = [value for value in found if value is not None]
    return max(legal, key=lambda value: problem.spec.sense * value, default=None)


def random_objectives(problem, seed, tries):
    """The objectives of random legal plans, with reals on a grid that hits the kinks."""
    rng = random.Random(seed)

    def some_value(low, high, kind):
        if kind != "real":
            return rng.sample(every_value(low, high, kind), int(low <= high))
        on_grid = min(high, max(low, round(rng.uniform(low, high) * 2) / 2))
        return [rng.choice([low, high, on_grid, on_grid, rng.uniform(low, high)])] * (low <= high)

    for _ in range(tries):
        try:
            run = Run(problem)
            while run.decision and (moves := list(moves_at(problem, run.decision, some_value))):
                run.play(rng.choice(moves))
        except Refusal:
            continue
        if run.decision is None:
            yield run.objective


def optimum(family, data, engine):
    try:
        return family.solve(data, engine=engine).optimum
    except vhd.NoLegalPlan:
        return None


def assert_engines_match_enumeration(family, data, paths=PATHS):
    expected = enumerated(Problem(family, data, None, None))
    for path in paths:
        with taking(path) as engine:
            found = optimum(family, data, engine)
        agree = found is expected if None in (found, expected) else abs(found - expected) < 2e-6
        assert agree, f"{path} gives {found}, enumeration {expected}, for\n{family.source}"


def assert_dp_matches_enumeration(family):
    """Spec errors too. One that only a refused call meets may be reported or not."""
    try:
        enumerated(Problem(family, {}, None, None))
    except ArithmeticError:
        for path in DP_PATHS if "require" not in family.source else ():
            with taking(path) as engine, pytest.raises(vhd.SpecError):
                family.solve({}, engine)
    else:
        assert_engines_match_enumeration(family, {}, DP_PATHS)


def assert_no_random_plan_wins(family, seed):
    best = optimum(family, {}, "milp")
    for value in random_objectives(Problem(family, {}, None, None), seed, tries=200):
        assert best is not None, f"a plan is legal, though the MILP found none, in\n{family.source}"
        assert family.sense * (value - best) < 1e-3, f"{value} beats {best} in\n{family.source}"
