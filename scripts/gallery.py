"""Audits every shipped family and writes docs/gallery.md: python -m scripts.gallery"""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, islice
from pathlib import Path
from statistics import median
from textwrap import shorten

import click

import vhd
from vhd.runtime.audit import Report, audit
from vhd.runtime.family import shipped
from vhd.runtime.files import write_text
from vhd.runtime.players import player_steps
from vhd.runtime.statistics import Interval

PAGE = Path(__file__).parents[1] / "docs" / "gallery.md"
LEVEL_SEEDS = range(5)
SHOWN_CALLS = 4
WIDTH = 240  # of a call or a reply in a sample of play

INTRODUCTION = """\
# Gallery

The families that ship with vhd-play. Each name works wherever a spec is expected:
`vhd play negotiation --level small`, `vhd.load("negotiation")`.

The figures are those of `vhd audit NAME -n {count}`, at each family's default size: the mean scores
of the [reference players](audit.md#difficulty), with 95% intervals. *Habit* is the best `always`
player, and *Admitted* the share of draws that become instances.

`python -m scripts.gallery -n {count}` writes this page."""


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def figure(interval: Interval | None) -> str:
    return f"{interval:.2f}" if interval else "no probes"


def overview(reports: Iterable[Report]) -> str:
    def row(report: Report) -> list[str]:
        scores = {player: each.score for player, each in report.players.items()}
        players = "random", report.best_habit, "blind", "probing"
        return [
            f"[{report.family}](#{report.family})",
            "yes" if report.sound else "**no**",
            *(figure(scores.get(player)) for player in players),
            figure(report.probing_gain),
            f"{report.admitted:.0%}",
        ]

    header = "Family", "Sound", "Random", "Habit", "Blind", "Probing", "Probing − blind", "Admitted"
    return table(header, map(row, reports))


def levels(family: vhd.Family) -> str:
    def row(level: str | None) -> list[object]:
        instances = [family.sample(seed, level) for seed in LEVEL_SEEDS]
        problem = instances[0].problem
        sizes = (f"{name} {len(members)}" for name, members in problem.sets.ranges.items())
        moves = median(len(instance.plan) for instance in instances)
        return [f"`{level}`" if level else "default", ", ".join(sizes), problem.turns, moves]

    header = "Level", "Sizes", "Turns allowed", "Moves in an optimal plan (median)"
    return table(header, map(row, [None, *family.levels]))


def verdict(report: Report) -> str:
    engines = report.engines
    where = f" of level `{engines.level}`" if engines.level else ""
    compared = (
        f"The engines were compared on {engines.compared} instances{where}."
        if engines.compared
        else f"The engines were not compared: {engines.obstacle}."
    )
    found = [f"**{each.severity.title()}:** {each.message}." for each in report.findings]
    return " ".join(
        [
            f"The optimum beats the default policy by {report.gap.mean:.0f} on average.",
            compared,
            *(found or ["The audit finds no fault and no weakness."]),
        ]
    )


def sample_of_play(instance: vhd.Instance, player: str) -> Iterator[str]:
    """The first call in each run of calls to one tool, until a few have been shown."""
    episode, steps = instance.play(), player_steps(player, instance)
    exchanges = [(step, episode.call(step["action"], step["args"])) for step in steps]
    runs = [list(run) for _, run in groupby(exchanges, lambda each: each[0]["action"])]
    shown = 0
    for (step, reply), *rest in islice(runs, SHOWN_CALLS):
        yield shorten(f"> {step['action']} {json.dumps(step['args'])}", WIDTH, placeholder=" …")
        yield shorten(reply.text, WIDTH, placeholder=" …")
        if rest:
            yield f"({len(rest)} more of `{step['action']}`)"
        shown += 1 + len(rest)
    ending = f"objective {episode.objective:g}, default {instance.baseline:g}"
    yield f"{'… ' * (shown < len(steps))}{len(steps)} turns: {ending}, " + (
        f"optimum {instance.optimum:g}, score {episode.reward:.2f}"
    )


def section(family: vhd.Family, report: Report) -> str:
    instance, name = family.sample(0), family.name
    player = "probing" if family.interface["probes"] else "blind"
    fields = instance.presentation.fields
    tools = (
        f"- `{tool}({', '.join(about['arguments'])})`{kind}: {about['description']}"
        for key, kind in (("actions", ""), ("probes", ", a probe"))
        for tool, about in family.interface[key].items()
    )
    return "\n\n".join(
        [
            f"## {name}",
            family.interface["description"].format_map(fields),
            "\n".join(tools).format_map(fields),
            levels(family),
            verdict(report),
            f"From [{name}.vhd](../specs/{name}.vhd), the {player} planner on seed 0:",
            "\n".join(["```text", *sample_of_play(instance, player), "```"]),
        ]
    )


def page(families: Sequence[vhd.Family], count: int, workers: int = 1) -> str:
    reports = []
    for family in families:
        click.echo(f"Auditing {family.name}", err=True)
        reports.append(report := audit(family, count, workers=workers))
        if not report.measured:
            raise click.ClickException(f"{family.name}: {report.findings[0].message}")
    introduction = INTRODUCTION.format(count=count)
    return "\n\n".join([introduction, overview(reports), *map(section, families, reports)]) + "\n"


@click.command()
@click.option("-n", "count", type=click.IntRange(2), default=30, help="Instances of each family.")
@click.option("--workers", type=click.IntRange(1), default=1, help="Processes.")
def main(count: int, workers: int) -> None:
    write_text(PAGE, page([vhd.load(path) for path in shipped().values()], count, workers))


if __name__ == "__main__":
    main()
