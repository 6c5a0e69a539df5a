import os
import secrets
from contextlib import ExitStack, suppress
from importlib.util import find_spec
from pathlib import Path

import click

import vhd
from vhd.runtime.episode import FORMS
from vhd.runtime.evaluation.writing import writing_run
from vhd.runtime.journal import Row
from vhd.serving.sessions import IDLE_SECONDS, MAX_EPISODES, Sessions

TOKEN_VARIABLE = "VHD_TOKEN"
HOST, PORT = "127.0.0.1", 8765


@click.command("serve", context_settings={"show_default": True})
@click.argument("folder", metavar="DATASET", type=click.Path(path_type=Path))
@click.option("--http", is_flag=True, help="Serve many episodes over streamable HTTP.")
@click.option("--id", "key", help="The environment on stdio. By default the first not yet in RUN.")
@click.option("--form", type=click.Choice(FORMS), default="agentic")
@click.option("--host", help=f"The address for HTTP. By default {HOST}.")
@click.option("--port", type=click.IntRange(0, 65535), help=f"By default {PORT}; 0 picks one.")
@click.option("--max-episodes", type=click.IntRange(1), default=MAX_EPISODES, help="Open at once.")
@click.option(
    "--idle",
    type=click.FloatRange(0, min_open=True),
    default=IDLE_SECONDS,
    help="Seconds without a call, after which an episode over HTTP expires.",
)
@click.option(
    "-o",
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="RUN",
    help="Add each episode to a run, as vhd eval would.",
)
@click.option("--name", default="agent", help="What RUN calls the player.")
def command(
    folder: Path,
    http: bool,
    key: str | None,
    form: str,
    host: str | None,
    port: int | None,
    max_episodes: int,
    idle: float,
    output: Path | None,
    name: str,
) -> None:
    """Serve a dataset to any agent over MCP: one episode on stdio, or many with --http.

    Over HTTP, opening an episode takes the token in $VHD_TOKEN, or else a new one that is printed.
    """
    http = http or host is not None or port is not None
    if http and key:
        raise click.UsageError("--id is for stdio: over HTTP, give the id to POST /episodes")
    if not find_spec("mcp"):
        raise vhd.VhdError("serving needs the `serve` extra: pip install '.[serve]' in a checkout")
    from vhd.serving.http_server import serve_http
    from vhd.serving.mcp_server import serve_stdio

    dataset = vhd.open_dataset(folder)
    with ExitStack() as stack, suppress(KeyboardInterrupt):
        run = None
        if output:
            run = stack.enter_context(writing_run(output, dataset, name, {"served": True}))
        if not http:
            # The episode lasts as long as the client's process, and holds nothing that others need.
            return serve_stdio(Sessions(dataset, form, 1, float("inf"), run, _log), key)
        given = os.environ.get(TOKEN_VARIABLE, "").strip()
        token = given or secrets.token_urlsafe(24)

        def announce(address: str) -> None:
            click.echo(f"Serving {len(dataset)} environments at {address}")
            click.echo(f"Token: {f'${TOKEN_VARIABLE}' if given else token}")
            click.echo(f"POST {address}/episodes opens an episode, and gives its MCP URL.")

        sessions = Sessions(dataset, form, max_episodes, idle, run, _log)
        serve_http(sessions, host or HOST, PORT if port is None else port, token, announce)


def _log(row: Row) -> None:
    """A client can read a stdio server's log, and an error's text can quote hidden values."""
    reward = "no score" if row["reward"] is None else f"reward {row['reward']:.3f}"
    click.echo(f"{row['id']} ({row['form']}): {row['ending']}, {reward}", err=True)
