"""Families as people write them: long horizons, and amounts in the millions."""

import pytest

from tests.helpers import spec

STORE = """
    family store
    ordered set Hour = 48
    visible param price[Hour]: real = round(uniform(10, 90), 2)
    visible state level: real = 0
    visible total gain
    maximize gain
    turns len(Hour)
    play:
        for t in Hour:
            action run(c: real in 0..30, d: real in 0..30):
                let put = {put}
                let got = {got}
                level += 0.9 * put - got / 0.95
                require {bounds} "out of range"
                gain += price[t] * (got - put)
            default run(c = 0, d = 0)
"""

TREASURY = """
    family treasury
    ordered set Month = 8
    visible param unit: real = 1
    visible param need[Month]: real = round(uniform(-50, 60), 2) * unit
    visible state cash: real = 40 * unit
    visible state fund: real = 200 * unit
    maximize cash + fund
    turns len(Month)
    play:
        for t in Month:
            action buy(x: real in 0..300 * unit):
                cash -= x + 0.7 * unit
                fund += x
            or action sell(x: real in 0..300 * unit):
                cash += 0.995 * x - 0.4 * unit
                fund -= x
                require fund >= 0 "not held"
            default buy(x = 0)
            cash -= need[t]
            if cash < 0:
                cash = cash * 1.05
            fund = fund * 1.011
"""

TRADING = """
    family trading
    ordered set Month = 50
    set Asset = 3
    visible param unit: real = 1
    visible param rate[Month, Asset]: real = uniform(-0.03, 0.06)
    visible state cash: real = 1000 * unit
    visible state held[Asset]: real = 0
    maximize cash + sum(held)
    turns len(Month)
    play:
        for t in Month:
            action trade(x[Asset]: real in -2000 * unit..2000 * unit):
                for a in Asset:
                    cash -= x[a] + 0.004 * abs(x[a])
                    require held[a] + x[a] >= 0 "not held"
                    held[a] = (held[a] + x[a]) * (1 + rate[t, a])
                require cash >= 0 "overdrawn"
            default trade(x = [0 for a in Asset])
"""

BUDGET = """
    family budget
    set Project = 15
    visible param unit: real = 1
    visible param outlay[Project]: real = round(uniform(10, 90), 2) * unit
    visible param worth[Project]: real = round(uniform(10, 90), 2) * unit
    visible total gain
    maximize gain
    turns 1
    play:
        action fund(x[Project]: bool):
            require sum(outlay[p] * x[p] for p in Project) <= 300 * unit "over budget"
            gain += sum(worth[p] * x[p] for p in Project)
        default fund(x = [false for p in Project])
"""

RISK = """
    family risk
    set Asset = 8
    set Factor = 3
    visible param unit: real = 1
    visible param mean[Asset]: real = uniform(0.01, 0.1)
    visible param beta[Asset, Factor]: real = normal(0, 0.1)
    visible total gain
    maximize gain
    turns 1
    play:
        action buy(x[Asset]: real in 0..100 * unit):
            require sum(x) <= 200 * unit "over budget"
            gain += sum(mean[a] * x[a] for a in Asset)
            for k in Factor:
                gain -= 0.03 / unit * sum(beta[a, k] * x[a] for a in Asset) ** 2
        default buy(x = [0 for a in Asset])
"""

THRESHOLDS = """
    family thresholds
    ordered set Week = 4
    visible param unit: real = 1
    visible param price[Week]: real = uniform(1, 2)
    visible state bought: real = 0
    visible total gain
    maximize gain
    turns len(Week)
    play:
        for t in Week:
            action buy(x: real in 0..100 * unit):
                bought += x
                gain -= price[t] * x
                if x > 20 * unit:
                    gain += 45 * unit
                if x < 20 * unit:
                    gain += 3 * unit
                if bought == 40 * unit:
                    gain += 11 * unit
            default buy(x = 0)
"""

GROWTH = """
    family growth
    set Fund = 3
    ordered set Year = 10
    visible param rate[Year, Fund]: real = uniform(-0.05, 0.12)
    visible state wealth: real = 100
    maximize wealth
    turns len(Year)
    play:
        for t in Year:
            action hold(f: Fund):
                wealth = wealth * (1 + rate[t, f]) - 1
            default hold(f = first(Fund))
"""


@pytest.mark.parametrize("source", [TREASURY, TRADING, BUDGET, RISK, THRESHOLDS])
def test_the_optimum_does_not_depend_on_the_units(source):
    family = spec(source)
    small = family.solve({}, "milp", seed=0).optimum
    for unit in (1e3, 1e5) if source is THRESHOLDS else (1e3, 1e5, 1e7):
        large = family.solve({"unit": unit}, "milp", seed=0).optimum
        assert large / unit == pytest.approx(small, rel=1e-5)


def test_a_store_that_clips_its_flows_keeps_its_bounds():
    clipped = STORE.format(
        put="min(c, (100 - level) / 0.9)", got="min(d, level * 0.95)", bounds="true"
    )
    bounds = "level + got / 0.95 <= 100 and level - 0.9 * put >= 0"
    required = STORE.format(put="c", got="d", bounds=bounds)
    optima = [spec(source).solve({}, seed=0).optimum for source in (clipped, required)]
    assert optima[0] == pytest.approx(optima[1])


def test_a_product_is_split_on_the_factor_with_few_values():
    family = spec(GROWTH)
    optima = [family.solve({}, engine, seed=0).optimum for engine in ("dp", "milp")]
    assert optima[0] == pytest.approx(optima[1])


def test_bounds_that_stand_for_no_bound_at_all_in_a_quadratic():
    family = spec("""
        family loose
        set Plant = 6
        visible param top: real = 1000
        visible param price[Plant]: real = uniform(5, 50)
        visible param bend[Plant]: real = uniform(0.001, 2)
        visible total gain
        maximize gain
        turns 1
        play:
            action run(x[Plant]: real in -top..top):
                gain += sum(price[p] * x[p] - bend[p] * x[p] ** 2 for p in Plant)
                gain -= 0.3 * sum(x) ** 2
            default run(x = [0 for p in Plant])
    """)
    optima = [family.solve({"top": top}, seed=0).optimum for top in (1e4, 1e9)]
    assert optima[0] == pytest.approx(optima[1])


def test_a_require_tames_a_wide_bound_in_an_action_that_may_not_be_called():
    family = spec("""
        family market
        ordered set Day = 4
        visible param top: real = 100
        visible param price[Day]: real = [3, 1, 4, 2]
        visible state stock: real = 50
        visible total gain
        maximize gain
        turns len(Day)
        play:
            for t in Day:
                action sell(x: real in 0..top):
                    require x <= min(stock, 20) "too much"
                    stock -= x
                    gain += price[t] * x - 25
                or action close():
                    stop
                or action wait():
                    "Wait."
                default close()
    """)
    assert [family.solve({"top": top}).optimum for top in (100, 1e12)] == pytest.approx([90, 90])


def test_adding_to_a_chosen_cell_gives_the_assignment_model():
    family = spec("""
        family packing
        set Item = 12
        set Bin = 5
        visible param size[Item]: real = uniform(2, 6)
        visible state load[Bin]: real = 0
        minimize sum(load[b] > 0 for b in Bin)
        turns 1
        play:
            action pack(into[Item]: Bin):
                for i in Item:
                    load[into[i]] += size[i]
                require max(load) <= 14 "too full"
            default pack(into = [first(Bin) for i in Item])
    """)
    instance = family.solve({}, seed=0)
    assert (instance.engine, instance.optimum) == ("milp", -(-sum(instance.data["size"]) // 14))


@pytest.mark.parametrize("least", ["x[p] > 0", "x[p] >= 0.00001"])
def test_a_quadratic_whose_optimum_is_just_off_zero(least):
    family = spec(f"""
        family mix
        set Plant = 4
        visible param price[Plant]: real = [30, -5, 20, -1]
        visible total gain
        maximize gain
        turns 1
        play:
            action run(x[Plant]: real in -100..100):
                require all({least} for p in Plant) and sum(x) == 15 "not allowed"
                gain += sum(price[p] * x[p] - x[p] ** 2 for p in Plant)
            default run(x = [3.75 for p in Plant])
    """)
    assert family.solve({}).optimum == pytest.approx(275, abs=1e-3)


def test_a_long_running_sum_that_only_squares_read():
    family = spec("""
        family steering
        ordered set Step = 130
        visible state place: real = 0
        minimize place * place
        turns len(Step) + 1
        play:
            for t in Step:
                action push(x: real in 1..2):
                    place += x
                default push(x = 2)
    """)
    assert family.solve({}).optimum == pytest.approx(130**2)
