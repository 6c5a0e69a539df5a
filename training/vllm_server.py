"""Checks a vLLM server against a recipe before any weights load."""

import shlex
import time
from collections.abc import Iterator
from typing import Any

import httpx2

from vhd.compiler.errors import DataError
from vhd.training.recipe import Recipe

MAX_PROMPTS = "VLLM_MAX_COMPLETION_PROMPTS"
USUAL_MAX_PROMPTS = 1024


def serve_command(recipe: Recipe, config: Any) -> str:
    """Any checkpoint of the model will do, since the trainer sends its own weights."""
    words = ["vllm", "serve", str(recipe.model.name)]
    url = _address(config)
    if url.host in ("localhost", "127.0.0.1"):  # whoever reaches this server can change its weights
        words += ["--host", url.host]
    words += ["--port", str(url.port or 80), "--max-model-len", str(recipe.play.positions)]
    words += ["--enable-prefix-caching", "--generation-config", "vllm"]
    words += ["--logprobs-mode", "processed_logprobs"]
    words += ["--weight-transfer-config", '{"backend": "nccl"}']
    prompts = max(_prompts_at_once(recipe, config), USUAL_MAX_PROMPTS)
    return f"VLLM_SERVER_DEV_MODE=1 {MAX_PROMPTS}={prompts} {shlex.join(words)}"


def check_server(recipe: Recipe, config: Any) -> None:
    url = _address(config)
    try:
        faults = list(_faults(_server_info(url, config.vllm_server_timeout), recipe, config))
    except httpx2.TransportError:
        faults = ["does not answer"]
    except (httpx2.HTTPStatusError, ValueError, LookupError, TypeError):
        faults = ["is not in development mode, or wants a key"]
    if faults:
        raise DataError(
            f"the vLLM server at {url} {', and '.join(faults)}. Start it with\n"
            f"  {serve_command(recipe, config)}"
        )


def _address(config: Any) -> httpx2.URL:
    """TRL would wait for ever at an address that has a path, such as /v1."""
    given = config.vllm_server_base_url
    given = given or f"http://{config.vllm_server_host}:{config.vllm_server_port}"
    try:
        url = httpx2.URL(given)
    except httpx2.InvalidURL:
        url = httpx2.URL()
    if not url.host or given.endswith(("/", "/v1")):
        raise DataError(f"{given!r} is not a vLLM server's address, such as http://localhost:8000")
    return url


def _server_info(url: httpx2.URL, seconds: float) -> Any:
    """Waits for a server that is still loading."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            reply = httpx2.get(f"{url}/server_info?config_format=json", timeout=max(seconds, 60))
            return reply.raise_for_status().json()
        except httpx2.TransportError:
            if time.monotonic() >= deadline:
                raise
            time.sleep(2)


def _faults(info: Any, recipe: Recipe, config: Any) -> Iterator[str]:
    served = info["vllm_config"]
    model, prompts = served["model_config"], _prompts_at_once(recipe, config)
    if served["weight_transfer_config"] is None or model["quantization"]:
        yield "cannot be sent weights"
    if model["max_model_len"] < recipe.play.positions:
        yield f"takes only {model['max_model_len']:,} tokens"
    if (most := info["vllm_env"].get(MAX_PROMPTS, prompts)) < prompts:
        yield f"takes only {most:,} prompts at once"
    if model["logprobs_mode"] != "processed_logprobs":
        yield "gives raw log-probabilities, which bias training"
    if model["generation_config"] != "vllm":
        yield "may sample with the model's own penalties, which bias training"
    if served["lora_config"] and recipe.model.lora is not None and recipe.warm_start:
        yield "has --enable-lora, and so would be sent the adapter without the warm start"


def _prompts_at_once(recipe: Recipe, config: Any) -> int:
    """TRL sends the next turn of every process's rollouts as one request."""
    groups = config.generation_batch_size // config.num_generations
    training = config.generation_batch_size + groups * recipe.play.spare_rollouts
    return int(max(training, config.per_device_eval_batch_size * config.world_size))
