from pathlib import Path

import click

from vhd.cli import results
from vhd.cli.progress import tracking
from vhd.runtime.evaluation.records import Record
from vhd.runtime.evaluation.replay import rescore
from vhd.runtime.evaluation.runs import open_run

MISMATCHES_SHOWN = 20


@click.command("rescore")
@click.argument("folder", metavar="RUN", type=click.Path(path_type=Path))
@click.option(
    "--dataset", type=click.Path(path_type=Path), help="Where the dataset is, if it has moved."
)
@click.option(
    "-o",
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="NEW",
    help="Write the run, with the scores of the replay, to this folder.",
)
@click.option("--overwrite", is_flag=True, help="Replace the run that NEW holds.")
@click.option("--json", "as_json", is_flag=True, help="Print the scores as JSON.")
def command(
    folder: Path, dataset: Path | None, output: Path | None, overwrite: bool, as_json: bool
) -> None:
    """Score a run's transcripts again by replay. Exits with 1 if a stored result differs."""
    run = open_run(folder)
    with tracking("Replaying") as progress:
        replayed, mismatches = rescore(run, run.dataset(dataset), output, overwrite, progress)
    results.show_run(replayed, as_json)
    for stored, found in mismatches[:MISMATCHES_SHOWN]:
        place = f"{stored.id}, {stored.form}, rollout {stored.rollout}"
        click.echo(f"{place}: stored {_result(stored)}; replay gives {_result(found)}", err=True)
    agreed = f"{len(run.records) - len(mismatches)} of {len(run.records)}"
    click.echo(f"Replay confirms {agreed} episodes.", err=as_json)
    if mismatches:
        raise click.exceptions.Exit(1)


def _result(record: Record) -> str:
    return f"{record.ending}, reward {record.reward}, objective {record.objective}"
