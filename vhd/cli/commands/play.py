import sys
from collections.abc import Iterator
from pathlib import Path

import click

import vhd
from vhd.cli import options
from vhd.cli.terminal import call_text, number_text, reply_lines, typed_call
from vhd.runtime.datasets.manifest import MANIFEST
from vhd.runtime.episode import FORMS
from vhd.runtime.family import find_spec
from vhd.runtime.players import PLAYERS, player_steps
from vhd.runtime.problem import Step
from vhd.runtime.regret import regrets


@click.command("play")
@click.argument("source", metavar="SPEC|DATASET")
@click.option("--seed", type=int, help="By default a random one.")
@options.level
@options.overrides
@options.data
@click.option("--id", "key", help="Which of a dataset's environments. By default the first.")
@click.option("--form", type=click.Choice(FORMS), default="agentic", show_default=True)
@click.option("--watch", type=click.Choice(PLAYERS), help="Watch a reference player instead.")
def command(
    source: str,
    seed: int | None,
    level: str | None,
    overrides: dict[str, str],
    data: Path | None,
    key: str | None,
    form: str,
    watch: str | None,
) -> None:
    """Play one environment in the terminal, and be scored."""
    if (Path(source) / MANIFEST).is_file() or find_spec(source).is_dir():
        dataset = vhd.open_dataset(source)
        if seed is not None or level or overrides or data:
            raise click.UsageError("a dataset is already drawn: choose an environment with --id")
        instance = dataset[key or 0]
        parts = {f"{part.family}-{part.split}": part for part in dataset.manifest.parts}
        part = parts[str(instance.id).rpartition("-")[0]]
        level, overrides = part.level, part.overrides
    elif Path(source).suffix in (".jsonl", ".json"):
        raise click.UsageError(f"{source} is not a spec: give a dataset's folder, or SPEC --data")
    elif key:
        raise click.UsageError(f"--id needs a dataset, and {source} has no {MANIFEST}")
    else:
        instance = options.instance_for(vhd.load(source), data, seed, level, overrides)
    episode = instance.play(form)
    click.echo(episode.prompt + "\n")
    if form == "written" and not watch:
        click.echo("Type the plan, and end it with Ctrl-D.")
        _show(episode, episode.answer(sys.stdin.read()))
    steps = player_steps(watch, instance, 0, level, overrides, form) if watch else []
    for name, arguments in _watched(episode, steps) if watch else _typed(episode):
        _show(episode, episode.call(name, arguments))
    episode.close()
    if episode.error:
        raise episode.error
    click.echo(f"\nscore      {episode.reward:.3f}")
    objective = "none: unfinished" if episode.objective is None else episode.objective
    click.echo(f"objective  {number_text(objective)}")
    click.echo(f"optimum    {number_text(instance.optimum)}")
    click.echo(f"baseline   {number_text(instance.baseline)}")
    if instance.seed is not None:
        click.echo(f"seed       {instance.seed}")
    _show_regrets(episode)


def _show_regrets(episode: vhd.Episode) -> None:
    def text(step: Step) -> str:
        return "; ".join(call_text(*call) for call in episode.calls_for(step))

    if episode.moves:
        click.echo("\nRegret: how much of the attainable objective each move gave up")
    for number, regret in enumerate(regrets(episode), start=1):
        amount = "dead end" if regret.dead_end else f"{regret.amount:.6g}" if regret.best else "-"
        click.echo(f"{number:>4}  {amount:>10}  {text(regret.step)}")
        if regret.amount and regret.best:
            click.secho(f"{'best:':>16}  {text(regret.best)}", dim=True)
    if episode.probe_costs:
        click.echo(f"{episode.probe_costs:>16.6g}  spent on probes")


def _show(episode: vhd.Episode, reply: vhd.Reply) -> None:
    dressed = episode.instance.layout is not None
    text = reply.text if dressed else "\n".join(reply_lines(reply.data))
    for line in text.strip("\n").splitlines():
        click.secho(f"  {line}", fg=None if reply.ok else "red")


def _watched(episode: vhd.Episode, steps: list[Step]) -> Iterator[tuple[str, object]]:
    for call in (call for step in steps for call in episode.calls_for(step)):
        click.secho(f"> {call_text(*call)}", bold=True)
        yield call


def _typed(episode: vhd.Episode) -> Iterator[tuple[str, object]]:
    functions = [tool["function"] for tool in episode.tools]
    parameters = {
        each["name"]: {
            key: about["type"] for key, about in each["parameters"]["properties"].items()
        }
        for each in functions
    }
    calls = [" ".join([name, *(f"{key}=…" for key in keys)]) for name, keys in parameters.items()]
    usage = f"Type a call: {'; '.join(calls)}. Or: help, quit."
    if not episode.done:
        click.echo(usage)
    while not episode.done:
        try:
            line = input("> ")
        except EOFError:
            return
        name, arguments = typed_call(line, parameters)
        if name == "quit" and name not in parameters:
            return
        if name == "help" and name not in parameters:
            for each in functions:
                click.echo(f"  {each['name']}: {each['description']}")
            click.echo(usage)
        elif line.strip():
            yield name, arguments
