from collections import Counter
from pathlib import Path

import click
from rich.console import Console
from rich.table import Table
from rich.text import Text

import vhd
from vhd.cli import options
from vhd.cli.progress import counting
from vhd.runtime.datasets.manifest import Part
from vhd.runtime.datasets.recipe import read_recipe
from vhd.runtime.datasets.writing import requests_for, write_dataset
from vhd.runtime.skins.variety import entropy
from vhd.runtime.workers import workers_for

ROWS_PER_WORKER = 100  # fewer do not repay the start of a process
FOLDER = click.Path(file_okay=False, path_type=Path)


@click.command("generate")
@click.argument("specs", metavar="[SPEC...]", nargs=-1)
@click.option("-n", "count", type=click.IntRange(1), help="Environments per spec.")
@click.option(
    "--recipe",
    type=click.Path(path_type=Path),
    help="A TOML file of splits, in place of SPEC and -n.",
)
@click.option("-o", "--output", required=True, type=FOLDER, metavar="DIR")
@click.option("--seed", type=int, help="By default a random 128-bit one, kept in the manifest.")
@options.level
@options.overrides
@click.option("--skins", type=FOLDER, help="Skins from `vhd dress`. By default, the shipped ones.")
@click.option("--plain", is_flag=True, help="The spec's own tools, with no dressing.")
@click.option("--workers", type=click.IntRange(1), help="Processes. By default, up to one a core.")
@options.ray_address
@click.option("--overwrite", is_flag=True, help="Replace the dataset that DIR holds.")
def command(
    specs: tuple[str, ...],
    count: int | None,
    recipe: Path | None,
    output: Path,
    seed: int | None,
    level: str | None,
    overrides: dict[str, str],
    skins: Path | None,
    plain: bool,
    workers: int | None,
    ray_address: str | None,
    overwrite: bool,
) -> None:
    """Write a dataset of admitted environments. The same command resumes a stopped run."""
    if recipe:
        if specs or count or level or overrides:
            raise click.UsageError("a recipe takes the place of SPEC, -n, --level and --set")
        requests = read_recipe(recipe)
    elif specs and count:
        families = [vhd.load(spec) for spec in specs]
        requests = requests_for(families, [count] * len(specs), "train", level, overrides)
    else:
        raise click.UsageError("give SPEC and -n, or --recipe")
    total = sum(request.count_ for request in requests)
    pool = ray_address or workers or workers_for(total, ROWS_PER_WORKER)
    with counting("Generating", total) as advance:
        dataset = write_dataset(requests, output, seed, skins, plain, pool, overwrite, advance)
    _report(dataset.manifest.parts)
    click.echo(f"Wrote {len(dataset)} environments to {output}, with seed {dataset.manifest.seed}")


def _report(parts: list[Part]) -> None:
    table = Table("Family", "Split", "Count", "Dressed in", "Redraws by cause", box=None)
    domains = Counter[str]()
    for part in parts:
        domains.update(part.domains)
        dress = f"{len(part.domains)} domains" if part.domains else "own words"
        causes = "\n".join(f"{times} for {cause}" for cause, times in part.redraws.items())
        cells = part.family, part.split, str(part.count), "plain" if part.plain else dress
        table.add_row(*cells, Text(causes or "none"))
    Console().print(table)
    if domains:
        click.echo(f"Domain entropy {entropy(domains):.4f}, over {len(domains)} domains")
