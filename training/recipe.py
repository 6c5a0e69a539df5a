"""A training recipe: its sections, their defaults, and how a fault in one is reported."""

from collections.abc import Mapping
from os.path import expanduser
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, get_args

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, model_validator

from vhd.compiler.errors import DataError, did_you_mean
from vhd.runtime.files import read_toml

Count = Annotated[int, Field(ge=0, strict=True)]
Positive = Annotated[int, Field(ge=1, strict=True)]
Ladder = Annotated[list[str], Field(min_length=1)]
Named = Annotated[str, AfterValidator(expanduser)]  # or given by its path
Folder = Annotated[Path, AfterValidator(lambda path: Path(expanduser(path)))]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Tiny(Section):
    """A small Llama with random weights, and a tokenizer made from the dataset."""

    layers: Positive = 2
    width: Annotated[Positive, Field(multiple_of=16)] = 64
    vocabulary: Annotated[Positive, Field(ge=300)] = 4000


class Model(Section):
    name: Named | None = None
    tiny: Tiny | None = None
    chat_template: Named | None = None
    lora: dict[str, Any] | None = None

    @model_validator(mode="after")
    def _is_one_model(self) -> "Model":
        if bool(self.name) == bool(self.tiny):
            raise ValueError("give either `name` or a [model.tiny] table")
        return self


class Play(Section):
    """How episodes are played and rewarded."""

    form: Literal["agentic", "informed", "written"] = "agentic"
    reward: Literal["score", "dense"] = "score"
    system: str | None = None
    turn_tokens: Positive = 1024
    context_tokens: Positive = 16384
    reminders: Count = 2
    spare_rollouts: Count = 0

    @property
    def positions(self) -> int:
        """A batch is sampled to the longest turn that any rollout has room for, and then cut."""
        return self.context_tokens + self.turn_tokens


class Heldout(Section):
    splits: list[str] | None = None
    count: Count | None = None


class Curriculum(Section):
    levels: Ladder | dict[str, Ladder]
    threshold: Annotated[float, Field(ge=0, le=1)] = 0.7
    window: Positive = 256


class WarmStart(Section):
    episodes: Positive
    sft: dict[str, Any] = {}


class Recipe(Section):
    version: Literal[1] = 1
    dataset: Folder
    output: Folder
    seed: Annotated[Count, Field(lt=2**31)] = 0
    model: Model
    play: Play = Play()
    heldout: Heldout = Heldout()
    curriculum: Curriculum | None = None
    warm_start: WarmStart | None = None
    grpo: dict[str, Any] = {}

    @model_validator(mode="after")
    def _fits_together(self) -> "Recipe":
        if self.warm_start and self.play.form == "written":
            raise ValueError("[warm_start] teaches tool calls, which the written form has none of")
        if self.model.tiny and self.grpo.get("use_vllm"):
            raise ValueError("[model.tiny] is not sampled with vLLM: leave out grpo.use_vllm")
        return self


Kind = TypeVar("Kind", bound=Section)


def read_recipe(path: Path, **replaced: object) -> Recipe:
    """The recipe in a file, with each top-level key in `replaced` that is not None."""
    content = read_toml(path)
    content |= {key: value for key, value in replaced.items() if value is not None}
    return checked(Recipe, content, str(path))


def checked(kind: type[Kind], content: Mapping[str, Any], source: str) -> Kind:
    try:
        return kind.model_validate(content)
    except ValidationError as error:
        faults = dict.fromkeys(_fault(kind, found) for found in error.errors())
        raise DataError("\n".join(f"{source}: {fault}" for fault in faults)) from None


def _fault(kind: Any, found: Mapping[str, Any]) -> str:
    place = [part for part in found["loc"] if isinstance(part, str) and "[" not in part]
    key = ".".join(place)
    if found["type"] == "missing":
        return f"`{key}` is missing"
    if found["type"] == "extra_forbidden":
        for name in place[:-1]:
            declared = kind.model_fields[name].annotation
            kind = (*get_args(declared), declared)[0]
        known = list(kind.model_fields)
        hint = did_you_mean(place[-1], known, f"the keys there are {', '.join(known)}")
        return f"unknown key `{key}`; {hint}"
    if found["type"] == "value_error":
        return f"{f'[{key}]: ' if key else ''}{found['ctx']['error']}"
    if found["type"] == "model_type":
        return f"`{key}` must be a table, as in [{key}]"
    return f"`{key}`: {found['msg'].replace('Input', 'it')}, not {found['input']!r:.60}"
