"""The MILP's own ways of saving work change no answer, and it shares HiGHS with other users."""

import gc
import random
from concurrent.futures import ThreadPoolExecutor

import highspy
import pytest

import vhd
from tests.differential.spec_generator import continuous_spec
from tests.helpers import example, spec
from vhd.compiler.support.milp import builder, unrolling
from vhd.runtime import engines


def optimum_or_error(family):
    try:
        return family.solve({}, "milp").optimum
    except (vhd.NoLegalPlan, vhd.SpecError) as error:
        return type(error)


@pytest.mark.parametrize("seed", range(12))
def test_giving_every_running_sum_a_variable_changes_no_optimum(seed, monkeypatch):
    family = vhd.loads(continuous_spec(random.Random(seed)))
    expected = optimum_or_error(family)
    monkeypatch.setattr(unrolling, "LONGEST_RUNNING_SUM", 1)
    assert optimum_or_error(family) == pytest.approx(expected, abs=1e-5)


def test_a_require_on_a_long_running_sum_tames_a_wide_bound():
    family = spec("""
        family filling
        ordered set Day = 70
        visible state level: real = 0
        visible total gain
        maximize gain
        turns len(Day)
        play:
            for t in Day:
                action pour(x: real in 0..1e15):
                    level += x
                    require level <= 100 "full"
                    if x > 0:
                        gain -= 1
                    gain += x * t / 70
                default pour(x = 0)
    """)
    assert family.solve({}).optimum == pytest.approx(99)


def test_a_long_running_sum_does_not_hide_that_squares_are_convex():
    family = spec("""
        family drift
        ordered set Step = 40
        visible state place: real = 0
        visible total costs
        minimize costs - place ** 2
        turns len(Step)
        play:
            for t in Step:
                action push(x: real in -1..1):
                    place += x
                    costs += 50 * x ** 2 - x
                default push(x = 0)
    """)
    assert family.solve({}).optimum == pytest.approx(-1)  # with every x at 0.05


def test_a_generator_in_a_require_leaves_the_name_that_it_shadows():
    family = spec("""
        family shadow
        ordered set Day = 3
        visible total gain
        maximize gain
        turns len(Day)
        play:
            for t in Day:
                action sell(x[Day]: real in 0..9):
                    require all(1 <= x[t] <= t for t in Day if t > 1) and sum(x) == 6 "no"
                    gain += t * x[t]
                default sell(x = [1, 2, 3])
    """)
    assert family.solve({}).optimum == pytest.approx(1 * 4 + 2 * 2 + 3 * 3)


@pytest.mark.parametrize("sense", ["maximize", "minimize"])
def test_the_least_of_the_chosen_with_ties_and_either_sense(sense):
    family = spec(f"""
        family nearest
        set Site = 5
        set Town = 3
        visible param far[Town, Site]: int = randint(1, 4)
        visible param rent[Site]: int = randint(-2, 2)
        visible total value
        {sense} value
        turns 1
        play:
            action build(up[Site]: bool):
                require sum(up) >= 2 "too few"
                value += sum(rent[s] for s in Site if up[s])
                value += sum(min(far[t, s] for s in Site if up[s]) for t in Town)
            default build(up = [true for s in Site])
    """)
    for seed in range(8):
        assert family.solve({}, "milp", seed).optimum == family.solve({}, "dp", seed).optimum


def test_an_opening_a_hair_outside_its_bounds_is_kept():
    problem = example("lp_allocation").sample(0).problem
    opening = [("run", [[-8e-7] * 4])]
    assert engines.solve(problem, opening=opening).moves[:1] == opening


def run_with_two_threads():
    highs = highspy.Highs()
    highs.silent()
    highs.setOptionValue("threads", 2)
    highs.addVar(0, 1)
    return highs.run()


def test_the_users_own_threaded_models_can_run_before_and_after():
    optimum = example("lp_allocation").sample(0).optimum
    assert run_with_two_threads() == highspy.HighsStatus.kOk
    assert example("lp_allocation").sample(0).optimum == optimum
    assert run_with_two_threads() == highspy.HighsStatus.kOk
    highspy.Highs.resetGlobalScheduler(True)


def test_a_solve_owes_nothing_to_the_ones_before():
    def plans():
        names = "lp_allocation", "qp_allocation", "inventory", "knapsack"
        return [example(name).solve({}, "milp", 3, time_limit=1).plan for name in names]

    with ThreadPoolExecutor(1) as fresh:
        expected = fresh.submit(plans).result()
    routing = example("routing").solve({}, seed=1).problem
    for seconds, work in (1.1, None), (60, 1):
        with pytest.raises(vhd.EngineError):
            engines.by_milp(routing, (), seconds, work)
    assert plans() == expected
    assert gc.isenabled()


def test_a_model_that_will_be_too_large_is_refused_long_before(monkeypatch):
    monkeypatch.setattr(builder, "MAX_DEFINITIONS", 10_000)
    decisions, decide = [], unrolling.Unrolling.decide
    monkeypatch.setattr(unrolling.Unrolling, "decide", lambda *a: decisions.append(1) or decide(*a))
    with pytest.raises(vhd.EngineError, match="over 10,000 conditions"):
        example("inventory").solve({"Day": 3000}, "milp", seed=1)
    assert len(decisions) <= 200
