"""Moves each family up a ladder of levels as its score rises."""

from collections.abc import Iterable, Mapping
from statistics import fmean
from typing import Any

from vhd.compiler.errors import DataError, did_you_mean
from vhd.runtime.family import Family
from vhd.training.recipe import Curriculum

DEFAULT = "default"  # a spec's own sizes
STATE = "vhd_curriculum"


class Ladders:
    """Progress is kept in the trainer's state, so that a checkpoint holds it."""

    def __init__(self, curriculum: Curriculum, families: Mapping[str, Family]) -> None:
        self._curriculum, levels = curriculum, curriculum.levels
        named = dict.fromkeys(families, levels) if isinstance(levels, list) else levels
        self.levels: dict[str, list[str | None]] = {}
        for name, ladder in named.items():
            if name not in families:
                hint = did_you_mean(name, families, f"it trains on {', '.join(families)}")
                raise DataError(f"curriculum.levels: the dataset has no family {name!r}; {hint}")
            own = families[name].levels
            if unknown := [level for level in ladder if level not in (*own, DEFAULT)]:
                known = [*own, DEFAULT]
                hint = did_you_mean(unknown[0], known, f"its levels are {', '.join(known)}")
                raise DataError(f"curriculum.levels: {name} has no level {unknown[0]!r}; {hint}")
            self.levels[name] = [level if level in own else None for level in ladder]

    def rung(self, state: Any, family: str) -> int:
        return int(self._progress(state, family)["rung"])

    def level(self, state: Any, family: str) -> str | None:
        return self.levels[family][self.rung(state, family)]

    def record(self, state: Any, family: str, scores: Iterable[float]) -> None:
        """Promotes a family once a whole window of episodes at its level reaches the threshold."""
        progress, window = self._progress(state, family), self._curriculum.window
        recent = progress["scores"] = [*progress["scores"], *scores]
        passed = len(recent) >= window and fmean(recent) >= self._curriculum.threshold
        if passed and progress["rung"] + 1 < len(self.levels[family]):
            progress.update(rung=progress["rung"] + 1, scores=[])
        elif len(recent) >= window:
            progress["scores"] = []

    def _progress(self, state: Any, family: str) -> dict[str, Any]:
        by_family: dict[str, dict[str, Any]] = state.stateful_callbacks.setdefault(STATE, {})
        return by_family.setdefault(family, {"rung": 0, "scores": []})
