"""Each known way for a solver to be wrong gives the right optimum, or a refusal."""

import pytest

import vhd
from tests.helpers import example, spec
from vhd.runtime import engines

FIXED_CHARGE = """
    family charge
    visible param top: real = 1
    visible total gain
    maximize gain
    turns 1
    play:
        action make(x: real in 0..top):
            {limit}
            gain += 3 * min(x, 5)
            if x > 0:
                gain -= 10
        default make(x = 0)
"""


def one_move(arguments, objective, default):
    return spec(
        f"""
        family trap
        visible param bend: real = 1
        maximize 0 + gain
        turns 1
        play:
            action move({arguments}):
                gain += {objective}
            default move({default})
    """.replace("visible param", "visible total gain\n        visible param")
    )


@pytest.mark.parametrize("top", [1e3, 1e7, 1e15])
def test_a_require_tames_a_wide_bound(top):
    family = spec(FIXED_CHARGE.format(limit='require x <= 100 "too much"'))
    assert family.solve({"top": top}).optimum == pytest.approx(5)


def test_a_big_m_is_solved_while_it_is_safe_and_then_refused():
    family = spec(FIXED_CHARGE.format(limit='"Make."'))
    assert family.solve({"top": 1e7}).optimum == pytest.approx(5)
    with pytest.raises(vhd.EngineError, match=r"coefficient of 1e\+15") as raised:
        family.solve({"top": 1e15})
    assert raised.value.line in (9, 10)


@pytest.mark.parametrize("seed", range(5))
def test_a_large_constant_hides_no_gap(seed):
    family = vhd.loads(
        example("knapsack").source.replace("maximize earned", "maximize earned + 1e9")
    )
    best = example("knapsack").solve({}, "dp", seed).optimum
    for engine in ("dp", "milp"):
        assert family.solve({}, engine, seed).optimum - 1e9 == pytest.approx(best, abs=2e-3)


def test_ints_past_64_bits_are_exact_or_refused(monkeypatch):
    family = one_move("n: int in 0..9", "(n * 10 ** 18 * 7) % 1000003", "n = 0")
    assert family.solve({}).optimum == max((n * 10**18 * 7) % 1000003 for n in range(10))
    monkeypatch.setattr("vhd.compiler.support.dp.sweep.FEW_ROWS", 0)
    for engine in ("dp", "milp"):
        with pytest.raises(vhd.EngineError):
            family.solve({}, engine)


def test_a_tiny_objective_is_not_lost_in_tolerances():
    family = one_move("x: real in 0..1e9", "x * 1e-10", "x = 0")
    assert family.solve({}).optimum == pytest.approx(0.1)


def test_an_indefinite_quadratic_is_refused():
    family = one_move(
        "x: real in -1..3, y: real in -1..3", "-bend * x ** 2 - y * y + y", "x = 0, y = 0"
    )
    assert family.solve({}).optimum == pytest.approx(0.25)
    with pytest.raises(vhd.SpecError, match="not concave"):
        family.solve({"bend": -1})


def test_auto_falls_back_and_each_engine_names_its_line():
    wide = example("inventory").solve({"Product": 30, "Day": 3}, seed=1)
    assert wide.engine == "milp"
    with pytest.raises(vhd.EngineError, match="too large for the DP") as raised:
        example("inventory").solve(wide.data, "dp")
    assert "action order" in raised.value.source_line
    family = one_move("n: int in 0..100000", "sqrt(n) - n / 100", "n = 0")
    assert (family.solve({}).engine, family.solve({}).optimum) == ("dp", 25)
    with pytest.raises(vhd.EngineError, match="table") as raised:
        family.solve({}, "milp")
    assert "sqrt" in raised.value.source_line


def test_a_time_out_is_an_error():
    with pytest.raises(vhd.EngineError, match="proved no optimum"):
        example("routing").sample(1, engine="milp", time_limit=0.01)


def test_an_instance_that_no_engine_can_take_is_refused_by_estimate(monkeypatch):
    monkeypatch.setattr(engines, "MILP_TRIAL", 50)
    with pytest.raises(vhd.EngineError, match=r"Reduce a size \(Job = 30\)"):
        example("tardiness").sample(1, overrides={"Job": 30})


def test_the_milp_grows_in_step_with_the_horizon():
    def nonzeros(periods):
        model = example("lp_allocation").artifacts.model
        unrolled = model.Unrolling()
        instance = example("lp_allocation").solve({"Period": periods}, seed=1)
        model.unroll(instance.problem.values, unrolled)
        return sum(len(row.terms) for row in unrolled.lowered().rows)

    assert nonzeros(600) < 12 * nonzeros(60)


def test_a_quadratic_that_is_flat_in_some_direction():
    arguments, default = "x: real in 0..3, y: real in 1..2, z: real in 0..9", "x = 0, y = 1, z = 0"
    assert one_move(arguments, "4 * x - x ** 2 + z", default).solve({}).optimum == pytest.approx(13)
