from pathlib import Path

import click

import vhd
from vhd.cli import results
from vhd.cli.progress import tracking
from vhd.report.page import EPISODES, REFERENCES, report_page
from vhd.runtime.evaluation.runs import fingerprint, open_run
from vhd.runtime.files import write_text


@click.command("report", context_settings={"show_default": True})
@click.argument(
    "folders", metavar="RUN...", nargs=-1, required=True, type=click.Path(path_type=Path)
)
@click.option(
    "-o", "--output", default="report.html", type=click.Path(dir_okay=False, path_type=Path)
)
@click.option(
    "--dataset",
    "moved",
    multiple=True,
    type=click.Path(path_type=Path),
    help="Where a run's dataset is, if it has moved. May be repeated.",
)
@click.option(
    "--episodes", type=click.IntRange(0), default=EPISODES, help="Of each run, in the viewer."
)
@click.option("--id", "ids", multiple=True, help="View this environment's. May be repeated.")
@click.option(
    "--references",
    type=click.IntRange(0),
    default=REFERENCES,
    help="About how many environments the reference players play.",
)
@click.option("--workers", type=click.IntRange(1), help="Processes. By default, up to one a core.")
@click.option("--overwrite", is_flag=True, help="Replace the file.")
def command(
    folders: tuple[Path, ...],
    output: Path,
    moved: tuple[Path, ...],
    episodes: int,
    ids: tuple[str, ...],
    references: int,
    workers: int | None,
    overwrite: bool,
) -> None:
    """Write one self-contained page: scores, endings, and where each episode lost.

    The page shows optimal moves, so keep it from the players.
    """
    if output.exists() and not overwrite:
        raise vhd.DataError(f"{output} exists: choose another file, or --overwrite")
    runs = [open_run(folder) for folder in dict.fromkeys(folders)]
    if empty := next((run for run in runs if not run.records), None):
        raise vhd.DataError(f"{empty.folder} holds no episode yet")
    played = {record.id for run in runs for record in run.records}
    if unknown := sorted(set(ids) - played):
        raise vhd.DataError(f"no run has played {unknown[0]!r}; ids look like {min(played)}")
    found = {fingerprint(dataset): dataset for dataset in map(vhd.open_dataset, moved)}
    pairs = [(run, found.get(run.manifest.dataset_sha256) or run.dataset()) for run in runs]
    workers = workers or results.workers_for(len(played))
    with tracking("Solving") as progress:
        page = report_page(pairs, episodes, references, ids, workers, progress)
    output.parent.mkdir(parents=True, exist_ok=True)
    write_text(output, page)
    click.echo(f"Wrote {output}")
