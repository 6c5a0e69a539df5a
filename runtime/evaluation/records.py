"""Which episode is meant, and what a run stores about it."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from attrs import field, fields, frozen
from attrs.validators import instance_of, optional

from vhd.compiler.errors import DataError, did_you_mean
from vhd.runtime.datasets.reading import Dataset
from vhd.runtime.datasets.rows import id_of
from vhd.runtime.episode import FORMS

SERVER_ERROR = "server_error"  # the one ending that a resumed run plays again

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


def _typed(*types: type, nullable: bool = False) -> Any:
    return field(validator=optional(instance_of(types)) if nullable else instance_of(types))


@frozen
class Record:
    """A row of a run, without its transcript. A `reward` of None is no score."""

    id: str = _typed(str)
    family: str = _typed(str)
    split: str = _typed(str)
    level: str | None = _typed(str, nullable=True)
    form: str = _typed(str)
    rollout: int = _typed(int)
    reward: float | None = _typed(int, float, nullable=True)
    unclipped: float | None = _typed(int, float, nullable=True)
    objective: float | None = _typed(int, float, nullable=True)
    ending: str = _typed(str)
    error: str | None = _typed(str, nullable=True)
    turns: int = _typed(int)  # the assistant's messages
    calls: int = _typed(int)
    failed_calls: int = _typed(int)
    probes: int = _typed(int)
    python_calls: int = _typed(int)
    cut_short: int = _typed(int)  # turns that met a cap on tokens
    prompt_tokens: int | None = _typed(int, nullable=True)
    completion_tokens: int | None = _typed(int, nullable=True)

    def __attrs_post_init__(self) -> None:
        if self.form not in FORMS or not 0 <= (self.reward or 0) <= 1:
            raise ValueError(f"no episode has the form {self.form!r} and the reward {self.reward}")

    @property
    def key(self) -> Key:
        return self.id, self.form, self.rollout

    @classmethod
    def of(cls, row: Mapping[str, Any]) -> "Record":
        return cls(**{column.name: row[column.name] for column in fields(cls)})
