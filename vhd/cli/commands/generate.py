import os
from pathlib import Path

import click
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress
from rich.table import Table
from rich.text import Text

import vhd
from vhd.cli import options

ROWS_PER_WORKER = 100  # fewer do not repay the start of a process


@click.command("generate")
@click.argument("specs", metavar="SPEC...", nargs=-1, required=True)
@click.option("-n", "count", type=click.IntRange(1), required=True, help="Environments per spec.")
@click.option(
    "-o", "--output", required=True, type=click.Path(file_okay=False, path_type=Path), metavar="DIR"
)
@click.option("--seed", type=int, help="By default a random 128-bit one, kept in the manifest.")
@options.level
@options.overrides
@click.option("--workers", type=click.IntRange(1), help="Processes. By default, up to one a core.")
@click.option("--overwrite", is_flag=True, help="Replace the dataset that DIR holds.")
def command(
    specs: tuple[str, ...],
    count: int,
    output: Path,
    seed: int | None,
    level: str | None,
    overrides: dict[str, str],
    workers: int | None,
    overwrite: bool,
) -> None:
    """Write a dataset of admitted environments. The same command resumes a stopped run."""
    total, errors = count * len(specs), Console(stderr=True)
    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    with Progress(*columns, console=errors, transient=errors.is_terminal) as bar:
        task = bar.add_task("Generating", total=total)
        dataset = vhd.generate(
            specs,
            count,
            output,
            seed=seed,
            level=level,
            overrides=overrides,
            workers=workers or min(os.cpu_count() or 1, 1 + total // ROWS_PER_WORKER),
            overwrite=overwrite,
            progress=lambda done: bar.advance(task, done),
        )
    table = Table("Family", "Environments", "Redraws by cause", box=None)
    for part in dataset.manifest.parts:
        causes = "\n".join(f"{times} for {cause}" for cause, times in part.redraws.items())
        table.add_row(part.family, str(part.count), Text(causes or "none"))
    Console().print(table)
    click.echo(f"Wrote {len(dataset)} environments to {output}, with seed {dataset.manifest.seed}")
