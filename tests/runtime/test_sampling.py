import hashlib
import json
import statistics

import numpy as np
import pytest

import vhd
from tests.helpers import example, spec

DRAWS = """
    family draws
    ordered set N = 4000
    set Way = {a, b}
    visible param u[N]: real = uniform(2, 4)
    visible param r[N]: int = randint(1, 6)
    visible param n[N]: real = normal(5, 2)
    visible param l[N]: real = lognormal(0, 0.5)
    visible param p[N]: int = poisson(3.5)
    visible param q[N]: int = poisson(5000)
    visible param c[N]: bool = bernoulli(0.3)
    visible param w[N]: bool = choice(Way, [1, 3]) == b
    visible total gain
    maximize gain
    turns 1
    play:
        action go(x: bool):
            gain += x
        default go(x = false)
"""
MOMENTS = {
    "u": (3, 1 / 3),
    "r": (3.5, 35 / 12),
    "n": (5, 4),
    "l": (1.1331, 0.3647),
    "p": (3.5, 3.5),
    "q": (5000, 5000),
    "c": (0.3, 0.21),
    "w": (0.75, 0.1875),
}


def test_each_distribution_has_its_mean_and_variance():
    data = spec(DRAWS).sample(seed=1).data
    for name, (mean, variance) in MOMENTS.items():
        assert statistics.fmean(data[name]) == pytest.approx(mean, abs=4 * (variance / 4000) ** 0.5)
        assert statistics.variance(map(float, data[name])) == pytest.approx(variance, rel=0.15)


def test_the_draws_for_a_seed_never_change():
    data = spec(DRAWS).sample(seed=7, overrides={"N": 50}).data
    rounded = {name: np.round(data[name], 9).tolist() for name in "urnlpq"} | {"w": data["w"]}
    assert hashlib.sha256(json.dumps(rounded).encode()).hexdigest()[:16] == "e62a1e6bdfe6b02f"


def test_reals_are_summed_in_order_on_every_python():
    parts = """
    set Part = 3
    visible param part[Part]: real = [1e16, 1.0, -1e16]
    visible param whole: real = sum(part)
    visible total gain"""
    source = DRAWS.replace("\n    visible total gain", parts)
    assert spec(source).sample(seed=1, overrides={"N": 1}).data["whole"] == 0


def test_redraws_are_bounded_and_attributed():
    source = example("stopping").source
    picky = vhd.loads(source.replace("admit gap >= 5", "admit market > 66"))
    assert picky.sample(seed=1).redraws["line 15: admit market > 66"] > 0
    with pytest.raises(vhd.SpecError, match="200 for line 15: admit market > 99"):
        vhd.loads(source.replace("admit gap >= 5", "admit market > 99")).sample(seed=1)


@pytest.mark.parametrize(
    ("data", "named"),
    [
        ({"margn": [1, 2, 3]}, "did you mean margin?"),
        ({"margin": [1, 2]}, "`margin`: expected a list of 3"),
        ({"margin": [1, None, 3]}, r"`margin\[product_2\]`: expected a finite number"),
        ({"margin": [1.0, float("inf"), 3.0]}, "finite number"),
        ({"truck": 2.5}, "`truck`: expected a whole number"),
        ({"Product": 0}, "`Product`: expected a size"),
        ({"Product": ["a", "b", "a"]}, "two members are named 'a'"),
        ({"Day": 10**9}, "`Day`: expected a size"),
    ],
)
def test_faulty_data_names_the_key(data, named):
    with pytest.raises(vhd.DataError, match=named):
        example("inventory").solve(data, seed=1)


def test_data_may_name_members_and_hold_arrays():
    drawn = example("tardiness").sample(seed=1, overrides={"Job": 4})
    names = ["wash", "dry", "fold", "iron"]
    data = drawn.data | {"Job": names, "hours": np.array(drawn.data["hours"])}
    found = example("tardiness").solve(data)
    assert found.optimum == drawn.optimum
    assert sorted(step["args"]["j"] for step in found.plan) == sorted(names)


@pytest.mark.parametrize(
    ("old", "new"), [("repeat len(Job):", "repeat 10 ** 12:"), ("= 7", "= 10 ** 7")]
)
def test_an_instance_past_the_limits_is_refused(old, new):
    with pytest.raises(vhd.SpecError, match=r"more than|outside"):
        vhd.loads(example("tardiness").source.replace(old, new)).sample(seed=1)
