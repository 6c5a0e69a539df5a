"""Opens and saves a model through the libraries, and reports their refusals as our own errors.

A model that also reads images, as Qwen3.6 does, is trained with its tokenizer alone.
"""

import math
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

from transformers import AutoConfig, AutoTokenizer
from transformers.utils import cached_file

from vhd.compiler.errors import DataError
from vhd.training.recipe import Recipe

PROCESSOR_FILES = (
    "processor_config.json",
    "preprocessor_config.json",
    "video_preprocessor_config.json",
)


def published_tokenizer(recipe: Recipe, config: Any) -> Any:
    """Reads no weights."""
    name, options = recipe.model.name, _hub_options(config)
    try:
        about = AutoConfig.from_pretrained(name, **options).get_text_config()
        tokenizer = AutoTokenizer.from_pretrained(name, padding_side="left", **options)
    except (OSError, ValueError) as error:
        cause = str(error).strip().splitlines()[0]
        raise DataError(f"model.name: cannot open {name!r}: {cause}") from None
    positions = getattr(about, "max_position_embeddings", math.inf)
    if recipe.play.positions > positions:
        raise DataError(
            f"{name} takes {positions:,} tokens: lower play.context_tokens and play.turn_tokens, "
            "so that their sum is no more than that"
        )
    return tokenizer


def loaded(trainer: Any, model: str, args: Any, **arguments: Any) -> Any:
    """A trainer of this class, with the model's weights."""
    try:
        if "vision_config" in AutoConfig.from_pretrained(model, **_hub_options(args)).sub_configs:
            args.ddp_find_unused_parameters = True  # its vision tower gets no gradient
        return trainer(model, args=args, **arguments)
    except (ImportError, OSError, RuntimeError, ValueError) as error:
        raise DataError(f"cannot set up training for {model}: {error}") from error


def save_whole(trainer: Any, folder: Path) -> None:
    if trainer.is_fsdp_enabled:  # FSDP2 keeps shards by default, and the trainer then saves nothing
        trainer.accelerator.state.fsdp_plugin.set_state_dict_type("FULL_STATE_DICT")
    trainer.save_model(str(folder))


def copy_processor(model: str, config: Any, folder: Path) -> None:
    """vLLM opens no model that reads images without these files."""
    for name in PROCESSOR_FILES:
        found = None
        with suppress(OSError):  # the model has no such file
            found = cached_file(model, name, revision=_hub_options(config)["revision"])
        if found:
            shutil.copyfile(found, folder / name)


def _hub_options(config: Any) -> dict[str, Any]:
    given = config.model_init_kwargs or {}
    trusted = given.get("trust_remote_code", config.trust_remote_code)
    return {"trust_remote_code": trusted, "revision": given.get("revision")}
