import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import vhd
from tests.differential.oracle import (
    PATHS,
    assert_dp_matches_enumeration,
    assert_engines_match_enumeration,
    assert_no_random_plan_wins,
    enumerated,
    taking,
)
from tests.differential.spec_generator import FEATURES, continuous_spec, finite_spec
from tests.differential.spec_loops import loops_spec
from tests.helpers import example
from vhd.runtime import engines

SEEDS = st.integers(0, 2**32)
SMALL = {
    "facility": {"Site": 4, "Customer": 4},
    "inventory": {"Product": 2, "Day": 3, "shelf": 3},
    "knapsack": {"Item": 4, "Day": 3},
    "negotiation": {"Round": 2},
    "routing": {"Site": 2, "Day": 3},
    "search": {"Option": 4},
    "stopping": {"Step": 6},
    "tardiness": {"Job": 5},
}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", SMALL)
def test_finite_examples(name, seed):
    family = example(name)
    assert_engines_match_enumeration(family, family.solve(SMALL[name], seed=seed).data)


@pytest.mark.parametrize("path", PATHS)
@pytest.mark.parametrize("name", SMALL)
def test_from_the_middle_of_play(name, path):
    problem = example(name).solve(SMALL[name], seed=5).problem
    moves = problem.default_path()[0]
    for played in range(1, len(moves) + 1):
        with taking(path) as engine:
            found = engines.solve(problem, engine, opening=moves[:played])
        assert found.moves[:played] == moves[:played]
        assert found.value == pytest.approx(enumerated(problem, tuple(moves[:played])))


@pytest.mark.parametrize("feature", FEATURES)
@settings(max_examples=2)
@given(seed=SEEDS)
def test_each_operator_with_each_engine(feature, seed):
    source = finite_spec(random.Random(f"{feature}/{seed}"), feature)
    assert_engines_match_enumeration(vhd.loads(source), {})


@settings(max_examples=40)
@given(seed=SEEDS)
def test_generated_finite_specs(seed):
    assert_engines_match_enumeration(vhd.loads(finite_spec(random.Random(seed))), {})


@settings(max_examples=80)
@given(seed=SEEDS)
def test_generated_loops_over_cells_and_rounds(seed):
    assert_dp_matches_enumeration(vhd.loads(loops_spec(random.Random(seed))))


@settings(max_examples=40)
@given(seed=SEEDS)
def test_generated_specs_with_real_arguments(seed):
    assert_no_random_plan_wins(vhd.loads(continuous_spec(random.Random(seed))), seed)
