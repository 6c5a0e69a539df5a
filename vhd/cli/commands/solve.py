import json
import math
from pathlib import Path

import click

import vhd
from vhd.cli import options
from vhd.cli.terminal import call_text, number_text
from vhd.runtime.engines import ENGINES, TIME_LIMIT


@click.command("solve")
@click.argument("spec")
@click.option("--seed", type=int, help="Draws the instance (default 0), or what --data leaves out.")
@options.level
@options.overrides
@options.data
@click.option("--engine", type=click.Choice(ENGINES), default="auto", show_default=True)
@click.option(
    "--time-limit",
    type=click.FloatRange(0, min_open=True),
    default=TIME_LIMIT,
    show_default=True,
    help="Seconds allowed for a run of the MILP solver.",
)
@click.option("--json", "as_json", is_flag=True, help="Print the result, with its data, as JSON.")
def command(
    spec: str,
    seed: int | None,
    level: str | None,
    overrides: dict[str, str],
    data: Path | None,
    engine: str,
    time_limit: float,
    as_json: bool,
) -> None:
    """Solve one instance of SPEC exactly."""
    if math.isnan(time_limit):
        raise click.BadParameter("nan is not a number of seconds", param_hint="--time-limit")
    seed = 0 if seed is None and data is None else seed
    found = options.instance_for(vhd.load(spec), data, seed, level, overrides, engine, time_limit)
    if as_json:
        fields = ("family", "seed", "optimum", "baseline", "engine", "plan", "data")
        click.echo(json.dumps({field: getattr(found, field) for field in fields}))
        return
    baseline = "none: the default policy fails" if found.baseline is None else found.baseline
    click.echo(f"optimum   {number_text(found.optimum)}")
    click.echo(f"baseline  {number_text(baseline)}")
    click.echo(f"engine    {found.engine}")
    click.echo("plan")
    for step in found.plan:
        click.echo(f"  {call_text(step['action'], step['args'])}")
