"""Opens a model through the libraries, and reports their refusals as our own errors."""

import math
from typing import Any

from transformers import AutoConfig, AutoTokenizer

from vhd.compiler.errors import DataError
from vhd.training.recipe import Recipe


def published_tokenizer(recipe: Recipe, config: Any) -> Any:
    """Reads no weights."""
    name = recipe.model.name
    options = {
        "trust_remote_code": config.trust_remote_code,
        "revision": (config.model_init_kwargs or {}).get("revision"),
    }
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


def loaded(trainer: Any, model: str, **arguments: Any) -> Any:
    """A trainer of this class, with the model's weights."""
    try:
        return trainer(model, **arguments)
    except (ImportError, OSError, RuntimeError, ValueError) as error:
        raise DataError(f"cannot set up training for {model}: {error}") from error
