"""Means with seeded bootstrap intervals."""

from collections.abc import Iterable
from typing import NamedTuple

RESAMPLES = 2000


class Interval(NamedTuple):
    mean: float
    low: float
    high: float

    def __format__(self, style: str) -> str:
        """`f"{interval:.2f}"` gives `0.50 [0.41, 0.58]`."""
        mean, low, high = (format(number, style or ".3f") for number in self)
        return f"{mean} [{low}, {high}]"


def mean_interval(values: Iterable[float], seed: int = 0, confidence: float = 0.95) -> Interval:
    """The mean and its percentile interval, which do not depend on the order of the values."""
    import numpy as np

    sample = np.sort(np.fromiter(values, float))
    if not sample.size or not np.isfinite(sample).all():
        raise ValueError("an interval needs one or more values, all finite")
    if sample[0] == sample[-1]:
        return Interval(*[float(sample[0])] * 3)
    # NumPy keeps only this raw stream the same from version to version.
    bits, size = np.random.PCG64(abs(seed)), sample.size
    means = [sample[bits.random_raw(size) % size].mean() for _ in range(RESAMPLES)]
    low, high = np.quantile(means, [(1 - confidence) / 2, (1 + confidence) / 2])
    return Interval(float(sample.mean()), float(low), float(high))


def paired_interval(
    first: Iterable[float], second: Iterable[float], seed: int = 0, confidence: float = 0.95
) -> Interval:
    """Of `first - second`, where the two hold scores on the same instances in the same order."""
    return mean_interval((a - b for a, b in zip(first, second, strict=True)), seed, confidence)
