"""Runs as the terminal shows them."""

import json
from collections.abc import Iterator, Sequence

import click
from attrs import asdict
from rich.console import Console
from rich.table import Table

from vhd.runtime import workers
from vhd.runtime.evaluation.comparison import Change
from vhd.runtime.evaluation.records import SERVER_ERROR
from vhd.runtime.evaluation.runs import Run
from vhd.runtime.evaluation.scores import Summary, grouped, summarize

JOBS_PER_WORKER = 50  # fewer do not repay the start of a process
ALL = "all families"


def workers_for(jobs: int) -> int:
    return workers.workers_for(jobs, JOBS_PER_WORKER)


def show_run(run: Run, as_json: bool) -> None:
    summary = summarize(run)
    if as_json:
        click.echo(json.dumps(asdict(summary), indent=2))
    else:
        _print(f"{summary.player}: mean reward, with 95% intervals", *_tables(summary))
    warn_of_gaps(run)


def warn_of_gaps(run: Run) -> None:
    unscored = [record for record in run.records if record.reward is None]
    for ending, records in grouped(unscored, lambda record: record.ending).items():
        advice = " The same `vhd eval` plays them again." if ending == SERVER_ERROR else ""
        click.echo(
            f"{run.folder}: {len(records)} of {len(run.records)} episodes ended in {ending}, and "
            f"no mean counts them.{advice}\n  {records[0].id}: {records[0].error}",
            err=True,
        )
    asked = [r for r in run.records if r.form != "written" and r.turns and r.reward is not None]
    if asked and not any(record.calls for record in asked):
        click.echo(
            f"{run.folder}: the model made no tool call. Check that the server's chat template and "
            "tool parser suit it.",
            err=True,
        )
    if run.missing:
        click.echo(f"{run.folder}: {run.missing} episodes are still to be played.", err=True)


def show_changes(changes: Sequence[Change], heading: str) -> None:
    headers = "Form", "Family", "Pairs", "Before", "After", "Gain", "Better/worse"
    table = Table(*headers, "Used Python", "From Python use", "From play", box=None)
    for change in changes:
        table.add_row(
            change.form,
            change.family or ALL,
            str(change.gain.environments),
            f"{change.before:.3f}",
            f"{change.after:.3f}",
            f"{change.gain:+z.3f}",
            f"{change.better}/{change.worse}",
            f"{change.python_before:.0%} to {change.python_after:.0%}",
            _figure(change.from_python_use, "+z.3f"),
            _figure(change.from_better_play, "+z.3f"),
            style=None if change.family else "bold",
        )
    _print(heading, table)


def _tables(summary: Summary) -> Iterator[Table]:
    forms, has_shortfall = list(summary.usage), bool(summary.scores[-1].shortfall)
    headers = [*map(str.capitalize, forms), *["Written - agentic"] * has_shortfall]
    table = Table("Family", "Environments", *headers, box=None)
    for row in summary.scores:
        scores = [*map(row.forms.get, forms), *[row.shortfall] * has_shortfall]
        counts = dict.fromkeys(str(s.environments if s else 0) for s in scores[: len(forms)])
        cells = (_figure(score, "z.3f") for score in scores)
        table.add_row(
            row.family or ALL, "/".join(counts), *cells, style=None if row.family else "bold"
        )
    yield table
    table = Table("Form", "Episodes", "Turns", "Tokens out", "Used Python", "Endings", box=None)
    for form, usage in summary.usage.items():
        table.add_row(
            form,
            str(usage.episodes),
            _figure(usage.turns, ".1f"),
            _figure(usage.completion_tokens, ",.0f"),
            _figure(usage.python_share, ".0%"),
            ", ".join(f"{count} {ending}" for ending, count in usage.endings.items()),
        )
    yield table


def _figure(value: object, style: str) -> str:
    return "-" if value is None else format(value, style)


def _print(heading: str, *tables: Table) -> None:
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = 200  # a log keeps each row on one line
    console.print(heading)
    for table in tables:
        for column in table.columns:
            column.overflow = "fold"  # a narrow terminal never cuts a figure
        console.print("", table)
