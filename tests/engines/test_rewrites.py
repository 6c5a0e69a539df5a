"""The DP's rewrites apply where they should, and only there."""

import pytest

import vhd
from tests.differential.oracle import assert_dp_matches_enumeration
from tests.helpers import example, spec

ROUNDS = """
    family rounds
    ordered set Cell = 2
    ordered set Round = 3
    visible state a[Cell]: int = 0
    visible total gain
    maximize gain
    turns 3
    play:
        for k in Cell:
            a[k] = {before}
        for r in Round:
            action add(j: Cell):
                a[j] += r
                gain += a[j] * j
            default add(j = 1)
            for k in Cell:
                a[k] = {after}
"""


@pytest.mark.parametrize(
    ("before", "after", "together"),
    [(0, 0, True), (5, 5, True), (5, 0, False), (0, 5, False), (0, "r", False), (0, "a[k]", False)],
)
def test_rounds_run_together_only_if_each_starts_alike(before, after, together):
    family = spec(ROUNDS.format(before=before, after=after))
    assert ("dp.batches" in family.artifacts.files["dp.py"]) == together
    assert_dp_matches_enumeration(family)


@pytest.mark.parametrize(
    ("old", "new", "loop"),
    [
        ("", "", "dp.at_once(Product, stock)"),
        ("stock[p] + qty[p]", "stock[p] + 6 // (qty[p] + 1)", "dp.at_once(Product, stock)"),
        ("let sold", 'require on_hand >= 0 "no"\n                let sold', "dp.at_once(Product)"),
        ("stock[p] + qty[p]", "stock[first(Product)] + qty[p]", "Product"),
    ],
)
def test_a_loop_runs_at_once_only_if_its_rounds_are_apart(old, new, loop):
    family = vhd.loads(example("inventory").source.replace(old, new))
    all_rows = family.artifacts.files["dp.py"].rpartition("def _all")[2]
    assert f"for p in {loop}:" in all_rows
