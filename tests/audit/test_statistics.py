import math
from random import Random

import pytest

from vhd.runtime.statistics import Interval, mean_interval, paired_interval


def test_the_interval_is_as_wide_as_theory_says():
    rng = Random(1)
    found = mean_interval(rng.gauss(5, 2) for _ in range(400))
    assert found.low < 5 < found.high
    assert found.high - found.low == pytest.approx(2 * 1.96 * 2 / 20, rel=0.12)


def test_it_depends_on_the_seed_and_not_on_the_order():
    values = [k**0.5 for k in range(20)]
    assert mean_interval(values) == mean_interval(values[::-1]) != mean_interval(values, seed=1)


def test_pairing_removes_what_instances_share():
    first = [k + 0.5 for k in range(50)]
    assert paired_interval(first, range(50)) == (0.5, 0.5, 0.5)
    with pytest.raises(ValueError, match="shorter"):
        paired_interval(first, range(49))


@pytest.mark.parametrize("values", [[], [1, math.nan], [math.inf]])
def test_what_has_no_mean_is_refused(values):
    with pytest.raises(ValueError, match="finite"):
        mean_interval(values)


def test_it_is_formatted_as_its_numbers_are():
    assert f"{Interval(0.5, -0.1, 1):+.1f}" == "+0.5 [-0.1, +1.0]"
