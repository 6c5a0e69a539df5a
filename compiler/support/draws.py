"""The distributions, and the stream that each size and param draws from.

Python promises that `Random.random` gives the same sequence for the same seed in every version,
and promises nothing of its other methods, so each distribution is built on that one.
"""

import math
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from random import Random
from statistics import NormalDist

from vhd.compiler.errors import DataError
from vhd.compiler.support.numbers import Fault, at_most

MAX_POISSON_MEAN = 1e6
_BITS = 2**53
_STANDARD = NormalDist()

# The operands' types and the result's.
SIGNATURES = {
    "uniform": (("real", "real"), "real"),
    "randint": (("int", "int"), "int"),
    "normal": (("real", "real"), "real"),
    "lognormal": (("real", "real"), "real"),
    "poisson": (("real",), "int"),
    "bernoulli": (("real",), "bool"),
}


class Stream:
    def __init__(self, key: str | None, name: str) -> None:
        self._key, self._name = key, name

    def _unit(self) -> float:
        """The first number. Seeding is slow, and most sizes and params never draw."""
        if self._key is None:
            raise DataError(
                f"the data leaves out `{self._name}`, which takes a random draw: "
                "give its value, or a seed"
            )
        self._unit = Random(f"{self._key}/{self._name}").random  # type: ignore[method-assign]
        return self._unit()

    def uniform(self, low: float, high: float) -> float:
        if not at_most(low, high):
            raise Fault(f"uniform({low}, {high}) is an empty range")
        return low + (high - low) * self._unit()

    def randint(self, low: int, high: int) -> int:
        if low > high:
            raise Fault(f"randint({low}, {high}) is an empty range")
        count, drawn, reach = high - low + 1, 0, 1
        while reach < count << 32:  # the spare bits keep the bias under 2 ** -32
            drawn, reach = drawn * _BITS + int(self._unit() * _BITS), reach * _BITS
        return low + drawn * count // reach

    def normal(self, mean: float, deviation: float) -> float:
        if deviation < 0:
            raise Fault(f"the standard deviation {deviation} is negative")
        return mean + deviation * _STANDARD.inv_cdf(self._unit() or 0.5)

    def lognormal(self, mean: float, deviation: float) -> float:
        return math.exp(self.normal(mean, deviation))

    def poisson(self, mean: float) -> int:
        if not 0 <= mean <= MAX_POISSON_MEAN:
            raise Fault(f"the mean of poisson is {mean}, outside 0..{MAX_POISSON_MEAN:.0f}")
        left = self._unit()
        if mean == 0:
            return 0
        # Inversion, from twelve deviations below the mean, where the mass starts to count.
        count = max(0, int(mean - 12 * math.sqrt(mean)))
        mass = math.exp(count * math.log(mean) - mean - math.lgamma(count + 1))
        while left >= mass and (count < mean or mass > 1e-18):
            left -= mass
            count += 1
            mass *= mean / count
        return count

    def bernoulli(self, chance: float) -> bool:
        if not (at_most(0.0, chance) and at_most(chance, 1.0)):
            raise Fault(f"the chance {chance} is outside 0..1")
        return self._unit() < chance

    def choice(self, members: range, weights: Sequence[float] | None = None) -> int:
        if weights is None:
            return members[self.randint(0, len(members) - 1)]
        running = list(accumulate(weights))
        if min(weights) < 0 or not 0 < running[-1] < math.inf:
            raise Fault("the weights of choice must be at least 0, and not all 0")
        return members[bisect_right(running, self._unit() * running[-1])]
