"""Which episodes of a dataset are meant: an environment, a form and a rollout each."""

import hashlib
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from vhd.compiler.errors import DataError, did_you_mean
from vhd.runtime.datasets.reading import Dataset
from vhd.runtime.datasets.rows import id_of

Key = tuple[str, str, int]  # environment, form, rollout


class Environment(NamedTuple):
    id: str
    family: str
    split: str
    level: str | None
    overrides: dict[str, Any]
    number: int  # within its family and split


class Job(NamedTuple):
    environment: Environment
    form: str
    rollout: int

    @property
    def key(self) -> Key:
        return self.environment.id, self.form, self.rollout

    def seed(self, run_seed: int, turn: int = 0) -> int:
        """Differs between rollouts and turns, and fits the 31 bits that every server takes."""
        digest = hashlib.sha256(f"{run_seed}/{self.key}/{turn}".encode()).digest()
        return int.from_bytes(digest[:4]) >> 1


def environments(
    dataset: Dataset,
    splits: Iterable[str] = (),
    families: Iterable[str] = (),
    limit: int | None = None,
) -> list[Environment]:
    """Families take turns, so that a run that is stopped early has sampled them all."""
    parts = dataset.manifest.parts
    for kind, names in (("split", list(splits)), ("family", list(families))):
        known = dict.fromkeys(getattr(part, kind) for part in parts)
        for name in names:
            if name not in known:
                hint = did_you_mean(name, known, f"choose from {', '.join(known)}")
                raise DataError(f"{dataset.folder} has no {kind} {name!r} to play; {hint}")
        parts = [part for part in parts if not names or getattr(part, kind) in names]
    found = (
        Environment(
            id_of(part, number), part.family, part.split, part.level, part.overrides, number
        )
        for part in parts
        for number in range(part.count)[:limit]
    )
    return sorted(found, key=lambda environment: environment.number)


def jobs(chosen: Iterable[Environment], forms: Iterable[str], rollouts: int) -> Iterator[Job]:
    forms = dict.fromkeys(forms)
    for environment in chosen:
        yield from (Job(environment, form, k) for form in forms for k in range(rollouts))
