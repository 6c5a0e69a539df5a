import json
from collections.abc import Iterator

import click
from rich.console import Console
from rich.table import Table
from rich.text import Text

from vhd.cli import options
from vhd.cli.progress import counting
from vhd.runtime.audit import COUNT, Report, audit


@click.command("audit")
@click.argument("spec")
@click.option(
    "-n", "count", type=click.IntRange(2), default=COUNT, show_default=True, help="Instances."
)
@click.option("--seed", type=int, default=0, show_default=True, help="The first instance's.")
@options.level
@options.overrides
@click.option("--workers", type=click.IntRange(1), default=1, show_default=True, help="Processes.")
@options.ray_address
@click.option("--json", "as_json", is_flag=True, help="Print the report as JSON.")
def command(
    spec: str,
    count: int,
    seed: int,
    level: str | None,
    overrides: dict[str, str],
    workers: int,
    ray_address: str | None,
    as_json: bool,
) -> None:
    """Check that SPEC is sound, and measure how hard it is. Exits 1 if it is unsound."""
    with counting("Auditing", count) as advance:
        report = audit(spec, count, seed, level, overrides, ray_address or workers, advance)
    if as_json:
        click.echo(json.dumps(report.to_json()))
    else:
        _print(report)
    if not report.sound:
        raise click.exceptions.Exit(1)


def _print(report: Report) -> None:
    console, level = Console(highlight=False), f", level {report.level}" * bool(report.level)
    last = report.seed + report.count - 1
    click.echo(f"{report.family}{level}: seeds {report.seed} to {last}, with 95% intervals\n")
    if report.measured:
        soundness = Table("Soundness", "", box=None, pad_edge=False)
        for row in _soundness(report):
            soundness.add_row(*map(Text, row))
        difficulty = Table(
            "Player", "Score", "Finished", "Turns", "Probes", box=None, pad_edge=False
        )
        for player, each in report.players.items():
            figures = f"{each.finished:.0%}", f"{each.turns:.1f}", f"{each.probes:.1f}"
            difficulty.add_row(player, Text(f"{each.score:.2f}"), *figures)
        if report.probing_gain:
            difficulty.add_row("probing - blind", Text(f"{report.probing_gain:+.2f}"))
        console.print(soundness, "", difficulty, "")
    for finding in report.findings:
        colour = "red" if finding.severity == "unsound" else "yellow"
        click.echo(f"{click.style(finding.severity, fg=colour)}: {finding.message}.")
    weak = ", but weak as an environment" if report.findings else ", and no weakness was found"
    click.echo(
        f"{report.family} is sound{weak}." if report.sound else f"{report.family} is unsound."
    )


def _soundness(report: Report) -> Iterator[tuple[str, str]]:
    assert report.gap and report.sample_seconds is not None
    failed = {finding.check for finding in report.findings if finding.severity == "unsound"}

    def outcome(check: str, tried: str) -> tuple[str, str]:
        return check, f"{'FAIL' if check in failed else 'ok'}: {tried}"

    yield outcome("paths", "optimal, default and idle, twice each in every form")
    engines = report.engines
    if engines.compared or engines.disagreements:
        level = f" of level {engines.level}" * (engines.level != report.level)
        rest = f", and then {engines.obstacle}" * bool(engines.obstacle)
        yield outcome("engines", f"both solved {engines.compared} instances{level}{rest}")
    else:
        yield "engines", f"not compared: {engines.obstacle}"
    if report.twins or "leaks" in failed:
        yield outcome("leaks", f"{report.twins} twins with other hidden values")
    else:
        yield "leaks", "not tested: no hidden value could be changed unseen"
    causes = [f"{each:.2f} an instance for {cause}" for cause, each in report.redraws.items()]
    yield "redraws", "\n".join([f"{report.admitted:.0%} of draws are admitted", *causes])
    gap = report.gap
    quartiles = ", ".join(f"{each:.4g}" for each in gap.quartiles)
    yield (
        "gap",
        f"mean {gap.mean:.4g}\nfrom {gap.least:.4g} to {gap.greatest:.4g}, quartiles {quartiles}",
    )
    yield "turns", f"{report.spare_turns} or more beyond the longest play"
    yield "time", f"{1000 * report.sample_seconds:.1f} ms of CPU to sample, solve and admit"
