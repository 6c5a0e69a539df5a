"""What every shipped spec must have, and what users' scripts rely on."""

import pytest

from tests.families.shipped import NAMES, every_family, family
from tests.helpers import ROOT, example, played, run

PAPER = "inventory routing negotiation knapsack lp qp stopping search facility scheduling tardiness"
CONTINUOUS = {"lp", "qp"}  # the DP takes no real argument


def test_the_papers_eleven_ship_with_five_more():
    assert set(PAPER.split()) < set(NAMES)
    assert len(NAMES) >= 16


def test_specs_are_formatted_and_draw_no_warning():
    assert run("fmt", "--check", ROOT / "specs").exit_code == 0
    checked = run("check", *(ROOT / "specs").glob("*.vhd"))
    assert checked.exit_code == 0
    assert "warning" not in checked.output


@every_family
def test_everything_is_described(name):
    interface = family(name).interface
    assert interface["name"] == name
    assert interface["description"]
    for kind in ("sets", "params", "state", "totals", "actions", "probes"):
        assert [key for key, about in interface[kind].items() if not about["description"]] == []


@pytest.mark.parametrize("name", sorted(set(NAMES) - CONTINUOUS))
def test_both_engines_solve_the_small_level(name):
    for seed in range(2):
        by_dp = family(name).sample(seed, "small", engine="dp")
        assert family(name).solve(by_dp.data, "milp").optimum == pytest.approx(by_dp.optimum)


@every_family
def test_every_level_samples_and_leaves_turns_for_mistakes(name):
    assert {"small", "large", "long"} <= set(family(name).levels)
    for level in (None, *family(name).levels):
        instance = family(name).sample(1, level)
        problem = instance.problem
        assert played(instance.play(), instance.plan).reward == 1
        assert problem.turns >= problem.decisions + 2
        assert level != "long" or problem.turns >= 62


@every_family
def test_the_reals_that_a_player_is_given_are_short(name):
    def reals(value):
        if isinstance(value, list):
            return [real for item in value for real in reals(item)]
        return [value] * isinstance(value, float)

    for key, value in family(name).sample(1).data.items():
        assert all(real == round(real, 2) for real in reals(value)), key


def test_knapsack_has_the_papers_four_scales():
    data = [family("knapsack").sample(1, at).data for at in ("small", "medium", "big", "large")]
    assert [(each["Item"], each["Day"]) for each in data] == [(6, 5), (8, 7), (9, 9), (11, 11)]


def test_inventory_can_be_lengthened_and_audited():
    episode = family("inventory").sample(7, overrides={"Day": 8}).play()
    assert len(episode.call("audit", {"p": "product_1"}).data["revealed"]) == 8


@pytest.mark.parametrize(
    ("name", "plainer", "seed"),
    [
        ("inventory", "inventory", None),
        ("knapsack", "knapsack", None),
        ("tardiness", "tardiness", None),
        # The seed draws what the plainer spec lacks, on which the optimum does not depend.
        ("routing", "routing", 0),
        ("lp", "lp_allocation", 0),
        ("qp", "qp_allocation", 0),
        ("facility", "facility", 0),
    ],
)
def test_forecasts_and_defaults_leave_the_classic_problem_as_it_is(name, plainer, seed):
    for drawn in range(3):
        classic = example(plainer).sample(drawn)
        assert family(name).solve(classic.data, seed=seed).optimum == pytest.approx(classic.optimum)
