import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.differential.oracle import taking
from tests.helpers import example
from vhd.compiler.support.dp.columns import Column
from vhd.compiler.support.dp.merging import best_rows, keys_of


@settings(max_examples=40)
@given(
    seed=st.integers(0, 2**32),
    rows=st.integers(1, 6000),
    steps=st.lists(st.sampled_from([1, -1000, 2**55, 0.1]), max_size=4),
)
def test_the_best_row_of_each_state_survives(seed, rows, steps):
    rng = np.random.default_rng(seed)
    arrays = [rng.integers(-9, 9, rows) * step for step in steps]
    bounds = [None if a.dtype.kind == "f" else (int(a.min()), int(a.max())) for a in arrays]
    scores = rng.integers(0, 50, rows).astype(float)

    def best_by_state(chosen):
        best = {}
        for row in chosen:
            state = tuple(array[row] for array in arrays)
            best[state] = max(scores[row], best.get(state, 0))
        return best

    kept = best_rows(*keys_of([*map(Column, arrays, bounds)]), scores)
    assert best_by_state(kept) == best_by_state(range(rows))
    assert len(kept) <= len(best_by_state(kept)) + 48


@pytest.mark.parametrize("seed", range(3))
def test_dropping_states_of_earlier_rounds_keeps_the_optimum(seed):
    optima = []
    for path in ("dp in Python", "dp at scale"):
        with taking(path) as engine:
            optima.append(example("routing").solve({"Site": 4, "Day": 2}, engine, seed).optimum)
    assert optima[0] == pytest.approx(optima[1])
