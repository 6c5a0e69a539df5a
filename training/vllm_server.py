"""Checks a vLLM server against a recipe before any weights load."""

import shlex
from typing import Any

from trl.generation.vllm_client import VLLMClient

from vhd.compiler.errors import DataError
from vhd.training.recipe import Recipe


def serve_command(recipe: Recipe) -> str:
    """Any checkpoint of the model will do, since the trainer sends its own weights."""
    words = ["vllm", "serve", recipe.model.name or str(recipe.output / "tiny")]
    words += ["--max-model-len", str(recipe.play.positions), "--enable-prefix-caching"]
    words += ["--logprobs-mode", "processed_logprobs"]
    words += ["--weight-transfer-config", '{"backend": "nccl"}']
    return f"VLLM_SERVER_DEV_MODE=1 {shlex.join(words)}"


def check_server(recipe: Recipe, config: Any) -> None:
    url = config.vllm_server_base_url
    url = url or f"http://{config.vllm_server_host}:{config.vllm_server_port}"
    try:
        client = VLLMClient(base_url=url, connection_timeout=config.vllm_server_timeout)
        served = client.get_server_info()["model_config"]
    except OSError:
        fault = "does not answer"
    except RuntimeError:
        fault = "cannot be sent weights"
    else:
        if served["max_model_len"] < recipe.play.positions:
            fault = f"takes only {served['max_model_len']:,} tokens"
        elif served["logprobs_mode"] != "processed_logprobs":
            fault = "gives raw log-probabilities, which bias training"
        else:
            return
    raise DataError(f"the vLLM server at {url} {fault}. Start it with\n  {serve_command(recipe)}")
