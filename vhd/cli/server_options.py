"""How the commands that talk to a model's server are told about it."""

import json
from typing import Any, TypeVar

import click

from vhd.runtime.model_server import RETRIES, TIMEOUT

Command = TypeVar("Command")

OURS = {"model", "messages", "tools", "stream", "n", "max_tokens", "max_completion_tokens", "seed"}


def _request_fields(ctx: click.Context, param: click.Parameter, text: str) -> dict[str, Any]:
    try:
        fields = json.loads(text, parse_constant=int)
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict):
        raise click.BadParameter("give a JSON object, as in '{\"top_p\": 0.95}'")
    if taken := sorted(OURS & fields.keys()):
        raise click.BadParameter(f"`{taken[0]}` is set by the command, or by an option of its own")
    return fields


_OPTIONS: list[Any] = [
    click.option(
        "--base-url",
        metavar="URL",
        help="An OpenAI-compatible server, as in http://localhost:8000/v1. A key is read from "
        "$OPENAI_API_KEY.",
    ),
    click.option("--temperature", type=click.FloatRange(0, 100), help="By default the server's."),
    click.option(
        "--extra-body",
        default="{}",
        callback=_request_fields,
        metavar="JSON",
        help="More fields for each request.",
    ),
    click.option("--retries", type=click.IntRange(0), default=RETRIES, help="Of a failed request."),
    click.option(
        "--timeout",
        type=click.FloatRange(0, 1e6, min_open=True),
        default=TIMEOUT,
        help="Seconds for a request.",
    ),
]


def server_options(command: Command) -> Command:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def request_fields(temperature: float | None, extra_body: dict[str, Any]) -> dict[str, Any]:
    return extra_body | ({} if temperature is None else {"temperature": temperature})
