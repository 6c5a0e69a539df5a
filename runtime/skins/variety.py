"""Shares skins out among splits and environments, and measures how varied the result is."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from vhd.runtime.skins.layout import Chance
from vhd.runtime.skins.skin import Skin


class Need(NamedTuple):
    family: str
    split: str
    environments: int


def shared_out(
    needs: Sequence[Need], offered: Mapping[str, Sequence[Skin]], seed: int
) -> list[list[Skin]]:
    """The skins that each need wears in turn. Splits share no passage, while there are enough."""
    by_source: dict[str, list[Skin]] = {}
    for family in sorted(offered):
        for skin in offered[family]:
            by_source.setdefault(skin.source, []).append(skin)
    given: dict[Need, list[Skin]] = {need: [] for need in needs}
    for source in Chance(seed, "splits").shuffled(sorted(by_source)):
        families = {skin.family for skin in by_source[source]}
        # Each need gets a first skin, and then a share that follows its size.
        split = min(
            (need for need in needs if need.family in families),
            key=lambda need: (len(given[need]) / need.environments, len(offered[need.family])),
        ).split
        for need in needs:
            if need.split == split:
                given[need] += [skin for skin in by_source[source] if skin.family == need.family]
    for need in needs:
        if not given[need]:
            worn = {skin.id for other in needs for skin in given[other]}
            spare = [skin for skin in offered[need.family] if skin.id not in worn]
            given[need] = spare or list(offered[need.family])
    return [_by_turns(given[need])[: need.environments] for need in needs]


def _by_turns(skins: Sequence[Skin]) -> list[Skin]:
    """No domain comes again until every other has had its turn."""
    seen, rounds = Counter[str](), []
    for skin in skins:
        seen[skin.domain] += 1
        rounds.append(seen[skin.domain])
    return [skins[k] for k in sorted(range(len(skins)), key=rounds.__getitem__)]


def entropy(counts: Mapping[str, int], possible: int = 0) -> float:
    """From 0, where one domain has all, to 1, where `possible` domains have equal shares."""
    total, possible = sum(counts.values()), max(possible, len(counts))
    if possible < 2:
        return 0.0
    return sum(n / total * math.log(total / n) for n in counts.values()) / math.log(possible)
