import sys
from collections.abc import Iterator
from pathlib import Path

import click

import vhd
from vhd.cli import options
from vhd.cli.terminal import call_text, number_text, reply_lines, typed_call
from vhd.runtime.episode import FORMS


@click.command("play")
@click.argument("source", metavar="SPEC|DATASET")
@click.option("--seed", type=int, help="By default a random one.")
@options.level
@options.overrides
@options.data
@click.option("--id", "key", help="Which of a dataset's environments. By default the first.")
@click.option("--form", type=click.Choice(FORMS), default="agentic", show_default=True)
@click.option(
    "--watch", type=click.Choice(["optimal", "default"]), help="Watch that plan being played."
)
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
    if (Path(source) / "manifest.json").is_file():
        if seed is not None or level or overrides or data:
            raise click.UsageError("a dataset is already drawn: choose an environment with --id")
        instance = vhd.open_dataset(source)[key or 0]
    elif key:
        raise click.UsageError(f"--id needs a dataset, and {source} has no manifest.json")
    else:
        instance = options.instance_for(vhd.load(source), data, seed, level, overrides)
    episode = instance.play(form)
    click.echo(episode.prompt + "\n")
    if form == "written" and not watch:
        click.echo("Type the plan, and end it with Ctrl-D.")
        _show(episode.answer(sys.stdin.read()))
    for name, arguments in _watched(episode, watch) if watch else _typed(episode):
        _show(episode.call(name, arguments))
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


def _show(reply: vhd.Reply) -> None:
    for line in reply_lines(reply.data):
        click.secho(f"  {line}", fg=None if reply.ok else "red")


def _watched(episode: vhd.Episode, path: str) -> Iterator[tuple[str, object]]:
    instance = episode.instance
    for step in instance.plan if path == "optimal" else instance.default_plan:
        click.secho(f"> {call_text(step['action'], step['args'])}", bold=True)
        yield from episode.calls_for(step)


def _typed(episode: vhd.Episode) -> Iterator[tuple[str, object]]:
    functions = [tool["function"] for tool in episode.tools]
    parameters = {each["name"]: list(each["parameters"]["properties"]) for each in functions}
    calls = [call_text(name, dict.fromkeys(names, "…")) for name, names in parameters.items()]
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
