"""Builds the libraries' own configurations from a recipe's tables, checking each key first."""

import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from typing import Any, TypeVar

import torch
from peft import LoraConfig
from pydantic import PydanticUserError, TypeAdapter, ValidationError
from transformers.integrations import get_reporting_integration_callbacks
from trl import GRPOConfig, SFTConfig

from vhd.compiler.errors import DataError, did_you_mean
from vhd.training.recipe import Recipe

Config = TypeVar("Config")

# TRL looks at these only once the model has loaded, or in the first step.
_CHOICES = {
    "grpo.loss_type": ("dapo", "grpo", "dr_grpo", "bnpo", "cispo", "sapo", "luspo", "vespo"),
    "grpo.scale_rewards": ("group", "batch", "none", True, False),
    "grpo.importance_sampling_level": ("token", "sequence"),
    "grpo.vllm_mode": ("colocate", "server"),
    "grpo.vllm_importance_sampling_mode": (
        "token_truncate",
        "token_mask",
        "sequence_truncate",
        "sequence_mask",
    ),
}
_POSITIVE = (
    "learning_rate",
    "temperature",
    "batch_size",
    "num_generations_eval",
    "num_iterations",
    "num_train_epochs",
    "max_completion_length",
    "gradient_accumulation_steps",
)
_SET_ELSEWHERE = {
    "output_dir": "set `output` at the top of the recipe",
    "seed": "set `seed` at the top of the recipe",
    "resume_from_checkpoint": "run the same command again to resume",
    "max_tool_calling_iterations": "each spec's `turns` limits its episodes",
    "max_length": "set play.context_tokens",
}


def grpo_config(recipe: Recipe, evaluates: bool) -> GRPOConfig:
    given, play = _checked(GRPOConfig, recipe.grpo, "grpo"), recipe.play
    defaults = _common(recipe, recipe.output, given) | {
        "lr_scheduler_type": "constant_with_warmup",
        "logging_steps": 1,
        "max_completion_length": play.context_tokens,
        "num_generations_eval": 1,
        "eval_on_start": evaluates,
        "eval_strategy": "steps" if evaluates and "eval_steps" in given else "no",
        "save_steps": 50,
        # A mixture of experts would add its own loss, on the environment's tokens too.
        "router_aux_loss_coef": 0.0,
        # TRL's default drops a whole sequence whose ratio drifts, as long episodes' do.
        "vllm_importance_sampling_mode": "token_truncate",
        "vllm_max_model_length": play.positions,
    }
    config = _built(GRPOConfig, defaults | given, "grpo")
    if "gradient_accumulation_steps" not in given:
        # One update for each batch of rollouts, whatever the number of processes.
        defaults["gradient_accumulation_steps"] = config.steps_per_generation
        config = _built(GRPOConfig, defaults | given, "grpo")
    if not evaluates and (config.eval_on_start or config.eval_strategy != "no"):
        raise DataError("[grpo] asks for evaluation, but nothing is held out: set heldout.count")
    if config.per_device_eval_batch_size * config.world_size % config.num_generations_eval:
        raise DataError("[grpo]: num_generations_eval must divide per_device_eval_batch_size")
    _check_reporters(config)
    return config


def sft_config(recipe: Recipe, folder: Path) -> SFTConfig:
    assert recipe.warm_start
    given = _checked(SFTConfig, recipe.warm_start.sft, "warm_start.sft")
    shared = ("use_cpu", "bf16", "fp16", "model_init_kwargs", "trust_remote_code")
    given = {key: recipe.grpo[key] for key in shared if key in recipe.grpo} | given
    defaults = _common(recipe, folder, given) | {
        "num_train_epochs": 1,
        "max_length": None,
        "save_strategy": "no",
    }
    return _built(SFTConfig, defaults | given, "warm_start.sft")


def lora_config(recipe: Recipe) -> LoraConfig | None:
    if recipe.model.lora is None:
        return None
    given = _checked(LoraConfig, recipe.model.lora, "model.lora")
    defaults = {"task_type": "CAUSAL_LM", "target_modules": "all-linear"}
    return _built(LoraConfig, defaults | given, "model.lora")


def _check_reporters(config: GRPOConfig) -> None:
    try:
        for reporter in get_reporting_integration_callbacks(config.report_to):
            reporter()
    except (ImportError, RuntimeError, ValueError) as error:
        raise DataError(f"`grpo.report_to`: {error}") from None


def _common(recipe: Recipe, folder: Path, given: Mapping[str, Any]) -> dict[str, Any]:
    common = {"output_dir": str(folder), "seed": recipe.seed, "report_to": "none"}
    if given.get("use_cpu", not torch.accelerator.is_available()):
        common |= {"use_cpu": True, "bf16": False}
    return common


def _checked(kind: Any, table: Mapping[str, Any], section: str) -> dict[str, Any]:
    types: dict[str, Any] = {field.name: field.type for field in fields(kind) if field.init}
    values = dict(table)
    for key, value in table.items():
        name = f"{section}.{key}"
        if key in _SET_ELSEWHERE:
            raise DataError(f"`{name}` cannot be set: {_SET_ELSEWHERE[key]}")
        if key not in types:
            hint = did_you_mean(key, types, f"the keys there are those of {kind.__name__}")
            raise DataError(f"unknown key `{name}`; {hint}")
        if value not in (choices := _CHOICES.get(name, [value])):
            listed = ", ".join(choice for choice in choices if isinstance(choice, str))
            raise DataError(f"`{name}` is {value!r}; choose from {listed}")
        try:
            with suppress(PydanticUserError):  # a type that only the library can check
                read = TypeAdapter(types[key]).validate_python(value)
                values[key] = value if read == value else read
        except ValidationError as error:
            fault = error.errors()[0]["msg"].replace("Input", "it")
            raise DataError(f"`{name}`: {fault}, not {value!r}") from None
        if isinstance(number := values[key], int | float):
            if not math.isfinite(number):
                raise DataError(f"`{name}` cannot be {number}")
            if number <= 0 and key.endswith(_POSITIVE):
                raise DataError(f"`{name}` must be above 0, not {number}")
    return values


def _built(kind: Callable[..., Config], values: Mapping[str, Any], section: str) -> Config:
    try:
        return kind(**values)
    except (ArithmeticError, ImportError, TypeError, ValueError) as error:
        raise DataError(f"[{section}]: {error}") from None
