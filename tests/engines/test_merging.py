import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import vhd
from tests.differential.oracle import taking
from tests.helpers import example
from vhd.compiler.support.dp.merging import TOLERATED_CLASHES, best_rows


@settings(max_examples=40)
@given(
    seed=st.integers(0, 2**32),
    rows=st.integers(1, 6000),
    steps=st.lists(st.sampled_from([1, -1000, 2**30, 2**55]), min_size=1, max_size=4),
    expected=st.integers(1, 6000),
)
def test_the_best_row_of_each_state_survives(seed, rows, steps, expected):
    rng = np.random.default_rng(seed)
    arrays = [rng.integers(-9, 9, rows) * step for step in steps]
    scores = rng.integers(0, 50, rows).astype(float)

    def best_by_state(chosen):
        best = {}
        for row in chosen:
            state = tuple(array[row] for array in arrays)
            best[state] = max(scores[row], best.get(state, 0))
        return best

    kept = best_rows(arrays, scores, expected)
    assert best_by_state(kept) == best_by_state(range(rows))
    assert len(kept) <= len(best_by_state(kept)) + TOLERATED_CLASHES


@pytest.mark.parametrize("seed", range(3))
def test_dropping_states_of_earlier_rounds_keeps_the_optimum(seed):
    optima = []
    for path in ("dp in Python", "dp at scale"):
        with taking(path) as engine:
            optima.append(example("routing").solve({"Site": 4, "Day": 2}, engine, seed).optimum)
    assert optima[0] == pytest.approx(optima[1])


def resources(family):
    return dict(
        re.findall(r"\('(\w+)', 'int', \(\w*,?\), (-?1)\)", family.artifacts.files["dp.py"])
    )


def test_resources_are_found_only_where_they_can_be_proved():
    assert resources(example("routing")) == {"backlog": "-1", "load": "1"}
    assert resources(example("inventory")) == {}  # more stock sells, but costs to hold


EDITS = {
    "none": ("", ""),
    "negative penalties": ("uniform(2, 9)", "uniform(-9, 9)"),
    "a reward for what is delivered": ("reveal delivered", "travel -= 9 * delivered"),
    "a floor on the backlog": ("reveal delivered", 'require load <= 3 "too much is left"'),
    "a charge for the load": ("away = false\n", "away = false\n        waiting += 7 * load\n"),
    "a stale minimum": (
        "backlog[s] -= delivered",
        "load += 1\n                backlog[s] -= delivered",
    ),
}


@pytest.mark.parametrize("edit", EDITS)
def test_dropping_dominated_states_keeps_the_optimum(edit):
    source = example("routing").source.replace(*EDITS[edit])
    family = vhd.loads(source.replace("hidden", "visible"))
    for seed in range(6):
        optima = []
        for path in ("dp in Python", "dp at scale"):
            with taking(path) as engine:
                data = {"Site": 3, "Day": 3, "capacity": 4}
                optima.append(family.solve(data, engine, seed).optimum)
        assert optima[0] == pytest.approx(optima[1])
