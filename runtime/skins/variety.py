"""Shares skins out among splits and environments, and measures how varied the result is."""

import math
from collections.abc import Mapping


def entropy(counts: Mapping[str, int], possible: int = 0) -> float:
    """From 0, where one domain has all, to 1, where `possible` domains have equal shares."""
    total, possible = sum(counts.values()), max(possible, len(counts))
    if possible < 2:
        return 0.0
    return sum(n / total * math.log(total / n) for n in counts.values()) / math.log(possible)
