"""What a run stores about an episode."""

from collections.abc import Mapping
from typing import Any

from attrs import field, fields, frozen
from attrs.validators import instance_of, optional

from vhd.runtime.episode import FORMS
from vhd.runtime.evaluation.jobs import Key

SERVER_ERROR = "server_error"  # the one ending that a resumed run plays again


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
