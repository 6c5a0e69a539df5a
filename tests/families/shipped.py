from functools import cache

import pytest

import vhd
from vhd.runtime.family import shipped

NAMES = list(shipped())
every_family = pytest.mark.parametrize("name", NAMES)


@cache
def family(name):
    return vhd.load(name)


@cache
def instances(name, count):
    return [family(name).sample(seed) for seed in range(count)]
