from pathlib import Path
from typing import Any

import click

import vhd
from vhd.cli import results
from vhd.cli.progress import tracking
from vhd.cli.server_options import request_fields, server_options
from vhd.runtime import model_server
from vhd.runtime.episode import FORMS
from vhd.runtime.evaluation.evaluate import Player, evaluate
from vhd.runtime.evaluation.model_player import Caps, ModelPlayer
from vhd.runtime.evaluation.reference_player import ReferencePlayer
from vhd.runtime.evaluation.runs import open_run
from vhd.runtime.players import PLAYERS

CAPS = Caps()
COUNT = click.IntRange(1)


def _names(ctx: click.Context, param: click.Parameter, values: tuple[str, ...]) -> list[str]:
    return " ".join(values).replace(",", " ").split()


@click.command("eval", context_settings={"show_default": True})
@click.argument("words", metavar="DATASET", nargs=-1, required=True)
@click.option(
    "-o", "--output", required=True, type=click.Path(file_okay=False, path_type=Path), metavar="RUN"
)
@click.option("--model", help="Its name on the server.")
@server_options
@click.option("--player", type=click.Choice(PLAYERS), help="A reference player, with no server.")
@click.option(
    "--form",
    "forms",
    multiple=True,
    default=["agentic"],
    callback=_names,
    metavar="FORM...",
    help="One or more of written, informed and agentic, or all.",
)
@click.option("--rollouts", type=COUNT, default=1, help="Episodes of each environment and form.")
@click.option("--split", "splits", multiple=True, callback=_names, help="Only these splits.")
@click.option("--family", "families", multiple=True, callback=_names, help="Only these families.")
@click.option("-n", "--limit", type=COUNT, help="Only the first N of each family and split.")
@click.option("--seed", type=int, help="Seeds the server's sampling, or the player's choices.")
@click.option("--max-turns", type=COUNT, default=CAPS.max_turns, help="Messages by the model.")
@click.option("--turn-tokens", type=COUNT, default=CAPS.turn_tokens, help="Written in a turn.")
@click.option("--episode-tokens", type=COUNT, default=CAPS.episode_tokens, help="Written in all.")
@click.option("--context-tokens", type=COUNT, default=CAPS.context_tokens, help="Prompt and reply.")
@click.option(
    "--concurrency",
    type=click.IntRange(1, 4096),
    help=f"Episodes at once. By default {model_server.CONCURRENCY}, or for --player one a core.",
)
@click.option("--overwrite", is_flag=True, help="Replace the run that RUN holds.")
@click.option("--json", "as_json", is_flag=True, help="Print the scores as JSON.")
def command(
    words: tuple[str, ...],
    output: Path,
    forms: list[str],
    rollouts: int,
    splits: list[str],
    families: list[str],
    limit: int | None,
    overwrite: bool,
    as_json: bool,
    **about_player: Any,
) -> None:
    """Play a dataset with a model or a reference player. The same command resumes a run.

    Exits with 1 if any episode is left without a score.
    """
    # An option takes one word, so `--form written agentic` leaves a form among the arguments.
    more = [word for word in words if word in FORMS and words[1:]]
    folders = [word for word in words if word not in more]
    if len(folders) != 1:
        raise click.UsageError(f"give one DATASET, not {' and '.join(words)}")
    dataset = vhd.open_dataset(folders[0])
    player = _player(len(dataset), **about_player)
    try:
        with tracking("Playing") as progress:
            run = evaluate(
                dataset,
                player,
                output,
                forms=FORMS if forms == ["all"] else [*forms, *more],
                rollouts=rollouts,
                splits=splits,
                families=families,
                limit=limit,
                overwrite=overwrite,
                progress=progress,
            )
    except model_server.ServerError as error:
        if any(record.reward is not None for record in open_run(output).records):
            results.show_run(open_run(output), as_json)
        raise vhd.VhdError(f"{error}\nThe same command resumes the run.") from None
    results.show_run(run, as_json)
    if any(record.reward is None for record in run.records):
        raise click.exceptions.Exit(1)


def _player(
    environments: int,
    player: str | None,
    base_url: str | None,
    model: str | None,
    seed: int | None,
    temperature: float | None,
    extra_body: dict[str, Any],
    concurrency: int | None,
    retries: int,
    timeout: float,
    **caps: int,
) -> Player:
    options = request_fields(temperature, extra_body)
    if player:
        if base_url or model or options or Caps(**caps) != CAPS:
            raise click.UsageError("--player needs no server, model, sampling options or caps")
        return ReferencePlayer(player, seed or 0, concurrency or results.workers_for(environments))
    if not (base_url and model):
        raise click.UsageError("give --base-url and --model, or --player")
    server = model_server.ModelServer(
        base_url,
        model,
        concurrency=concurrency or model_server.CONCURRENCY,
        retries=retries,
        timeout=timeout,
        options=options,
    )
    return ModelPlayer(server, Caps(**caps), seed)
