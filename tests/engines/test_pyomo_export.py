"""`build` gives a model that means what the spec does, or refuses as the engine would."""

import pytest
from pyomo.contrib.solver.solvers.highs import Highs

import vhd
from tests.helpers import spec

BONUSES = spec("""
    family bonuses
    visible param top: real = 10
    visible total gain
    maximize gain
    turns 1
    play:
        action buy(x: real in 0..top):
            gain -= x
            if x > 5:
                gain += 20
            if x < 5:
                gain += 7
        default buy(x = 0)
""").artifacts.model


def optimum(model):
    options = {"mip_feasibility_tolerance": 1e-9}
    return Highs().solve(model, threads=1, rel_gap=0, solver_options=options).incumbent_objective


def test_a_strict_comparison_keeps_a_margin_unless_it_is_waived():
    assert optimum(BONUSES.build()) == pytest.approx(15 - 1e-4)
    assert optimum(BONUSES.build(margin=0)) == pytest.approx(22)


def test_a_coefficient_that_would_make_pyomo_drop_every_row_is_refused():
    with pytest.raises(vhd.EngineError, match="coefficient"):
        BONUSES.build({"top": 1e16})


def test_an_indefinite_quadratic_is_refused():
    model = spec("""
        family bowl
        visible param bend: real = 1
        visible total costs
        minimize costs
        turns 1
        play:
            action go(x: real in -1..3):
                costs += bend * (x - 2) ** 2 + x
            default go(x = 0)
    """).artifacts.model
    assert optimum(model.build()) == pytest.approx(1.75)
    with pytest.raises(vhd.SpecError, match="not convex"):
        model.build({"bend": -1})
