from pathlib import Path

import pytest
from attrs import fields_dict
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.helpers import run
from vhd import DataError
from vhd.runtime.evaluation.comparison import compare
from vhd.runtime.evaluation.records import Record
from vhd.runtime.evaluation.runs import Run, RunManifest
from vhd.runtime.evaluation.scores import summarize


def record(key, reward, python=0, form="agentic"):
    texts = {"id": str(key), "family": "f", "split": "s", "form": form, "ending": "finished"}
    blank = dict.fromkeys(fields_dict(Record), 0) | {"level": None, "error": None}
    return Record(**blank | texts | {"reward": reward, "python_calls": python})


def run_of(records, dataset="d"):
    return Run(Path("run"), RunManifest("m", {}, ".", dataset, 0), list(records))


def overall(*records):
    return summarize(run_of(records)).scores[-1]


def change(before, after):
    runs = (run_of(record(k, *each) for k, each in enumerate(pairs)) for pairs in (before, after))
    return compare(*runs)[-1]


def test_rollouts_neither_outweigh_an_environment_nor_narrow_the_interval():
    once = [record(k, k / 10) for k in range(10)]
    assert overall(*once).forms["agentic"].mean == pytest.approx(0.45)
    assert overall(*once, *once, *once[:3] * 2).forms == overall(*once).forms


def test_the_shortfall_is_paired_on_environments_with_both_scores():
    written = [record(k, 0.25 + k / 8, form="written") for k in range(6)]
    found = overall(*written, *(record(k, k / 8) for k in range(5)), record(5, None)).shortfall
    assert (found.mean, found.low, found.high, found.environments) == (0.25, 0.25, 0.25, 5)


def test_a_gain_from_use_alone_and_one_from_play_alone():
    used = change([(0.8, 1)] + [(0.2, 0)] * 3, [(0.8, 1)] * 3 + [(0.2, 0)])
    assert (used.from_python_use, used.from_better_play) == pytest.approx((0.3, 0))
    assert (used.python_before, used.python_after, used.better, used.worse) == (0.25, 0.75, 2, 0)
    better = change([(0.6, 1), (0.2, 0)], [(0.9, 1), (0.3, 0)])
    assert (better.from_python_use, better.from_better_play) == pytest.approx((0, 0.2))


def test_a_mixed_gain_matches_the_formula_for_both_parts():
    found = change([(0.6, 1)] + [(0.2, 0)] * 3, [(1.0, 1)] * 3 + [(0.4, 0)])
    assert found.from_python_use == pytest.approx((0.75 - 0.25) * (0.8 - 0.3))
    assert found.from_better_play == pytest.approx(0.5 * (1.0 - 0.6) + 0.5 * (0.4 - 0.2))


def test_a_gain_that_cannot_be_split_is_not():
    found = change([(0.2, 0)] * 2, [(0.9, 1)] * 2)
    assert found.gain.mean == pytest.approx(0.7) and found.from_python_use is None


EPISODES = st.lists(st.tuples(st.floats(0, 1), st.integers(0, 1)), min_size=4, max_size=4)


@given(EPISODES, EPISODES)
@settings(max_examples=15)
def test_swapping_the_runs_negates_the_split(before, after):
    forward, back = change(before, after), change(after, before)
    assert forward.gain.mean == pytest.approx(forward.after - forward.before)
    assert (forward.from_python_use or 0) == pytest.approx(-(back.from_python_use or 0))


def test_only_pairs_with_both_scores_are_compared():
    found = change([(0.0,), (None,), (0.5,)], [(0.25,), (1.0,), (0.75,), (1.0,)])
    assert (found.before, found.after, found.gain.environments) == (0.25, 0.5, 2)
    with pytest.raises(DataError, match="different datasets"):
        compare(run_of([]), run_of([], "other"))


def test_the_command_prints_the_gain(dataset, tmp_path):
    for player, form in [("default", "agentic"), ("optimal", "agentic"), ("idle", "written")]:
        run("eval", dataset.folder, "--player", player, "--form", form, "-o", tmp_path / player)
    printed = run("compare", tmp_path / "default", tmp_path / "optimal").stdout
    assert printed.count("+1.000 [+1.000, +1.000]") == 3 and "6/0" in printed
    assert "same form" in run("compare", tmp_path / "default", tmp_path / "idle").stderr
