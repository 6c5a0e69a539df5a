"""Witnesses are real, and impact agrees with what `solve` gives."""

from statistics import fmean

import pytest

import vhd
from tests.review.edits import example_and_edit, shop, versions
from vhd.review.report import Options, review
from vhd.review.sources import Source


def reviewed(old, new, **options):
    found = review(
        Source("old.vhd", old), Source("new.vhd", new), Options(**{"draws": 1} | options)
    )
    assert not found.error
    return found


@pytest.mark.parametrize(
    "case",
    [
        ("inventory", "constraint", "<= truck", "< truck"),
        ("lp_allocation", "constraint", "store[r] >= 0", "store[r] > 0"),
        ("routing", "transition", "backlog[s] -= delivered", "backlog[s] -= 0"),
        ("negotiation", "transition", "grudge += 4", "grudge += 9"),
        ("tardiness", "objective", "clock - due[j]", "clock - due[j] + 1"),
        ("tardiness", "budget", "limit checks", "limit checks + 1"),
        ("inventory", "visibility", "reveal demand[p, :]", "reveal demand[p, 1]"),
        ("routing", "interface", "probe survey", "probe ask"),
    ],
    ids=lambda case: case[3],
)
def test_a_witness_replays_through_the_public_interface(case):
    name, kind, *edits = case
    sources = example_and_edit(name, *edits)
    (witness,) = reviewed(*sources).witnesses
    assert witness.kind == kind and 1 <= len(witness.calls) <= 8
    seen = []
    for family in versions(*sources).families:
        episode = family.solve(witness.data).play()
        replies = [episode.call(step["action"], step["args"]).data for step in witness.calls]
        seen.append((replies[:-1], (replies[-1], episode.objective)))
    assert seen[0][0] == seen[1][0] and seen[0][1] != seen[1][1]


def test_draws_defaults_and_admission_each_have_a_witness():
    edits = "randint(0, 4)", "randint(1, 4)", "min(2, fore", "min(1, fore", ">= 10", ">= 60"
    old, new = example_and_edit("inventory", *edits)
    found = {witness.kind: witness for witness in reviewed(old, new).witnesses}
    assert (
        found["distribution"].old["drawn"]["demand"] != found["distribution"].new["drawn"]["demand"]
    )
    assert found["admission"].old["admitted"] != found["admission"].new["admitted"]
    witness = found["default"]
    plans = [vhd.loads(source).solve(witness.data).default_plan for source in (old, new)]
    assert [plan[len(witness.calls)] for plan in plans] == [
        witness.old["default"],
        witness.new["default"],
    ]


def test_a_change_without_a_witness_is_still_a_change():
    found = reviewed(shop("gain += n"), shop("gain += n + (cap == 12345)"))
    assert not found.alike and not found.witnesses and found.no_witness_for == ["objective"]


def test_a_fault_in_one_version_is_a_witness_and_shows_in_the_impact():
    found = reviewed(shop("gain += n"), shop("gain += n + 0 * (1 // (n - 1))"))
    assert "division by zero" in found.witnesses[0].new["error"]
    assert found.impact.errors == {"old": 0, "new": 1} and found.impact.compared == 0


def test_impact_is_what_solving_the_same_draws_gives():
    old, new = example_and_edit("knapsack", "<= shelf", "<= shelf - 2")
    impact = reviewed(old, new, draws=4, seed=5).impact
    pairs = [[vhd.loads(s).solve({}, seed=seed) for s in (old, new)] for seed in range(5, 9)]
    assert impact.compared == 4 and impact.data_changed == 0
    assert impact.optimum.old == pytest.approx(fmean(a.optimum for a, _ in pairs))
    assert impact.gap.new == pytest.approx(fmean(b.gap for _, b in pairs))
    assert impact.plan_illegal == fmean(b.problem.value_of(a.moves) is None for a, b in pairs) > 0


def test_a_looser_rule_leaves_the_old_plan_legal_but_beaten():
    impact = reviewed(
        *example_and_edit("knapsack", "left: int = budget", "left: int = 3 * budget"), draws=3
    ).impact
    assert impact.plan_illegal == 0 and impact.plan_not_optimal == 1


def test_renames_do_not_unshare_the_draws():
    edits = "demand", "orders", "family inventory", "family stock", "order(qty", "buy(qty"
    found = reviewed(*example_and_edit("inventory", *edits), draws=3)
    assert found.impact.optimum.moved == found.impact.plan_illegal == found.impact.data_changed == 0
    assert not found.datasets.hold and not found.skins.hold


def test_data_that_cannot_be_shared_is_no_witness():
    declared = "set Way = {north, east}\nvisible param best: Way = choice(Way)\nset Item"
    old = shop("gain += n", "set Item", declared)
    found = reviewed(old, old.replace("east", "west").replace("+ 4", "+ 5"))
    assert [witness.kind for witness in found.witnesses] == ["budget"]


def test_the_shipped_skins_are_tried_against_the_new_version():
    old = vhd.load("inventory").source
    assert reviewed(old, old.replace("\nplay:", "\nadmit gap < 0\nplay:")).skins.hold
    more = old.replace("\nplay:", "\nvisible param extra: int = 1\nplay:")
    skins = reviewed(old, more).skins
    assert not skins.hold and "'extra' is a required property" in skins.why
