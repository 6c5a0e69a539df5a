import json
from pathlib import Path

import click
from attrs import asdict

from vhd import DataError
from vhd.cli import results
from vhd.runtime.evaluation.comparison import compare
from vhd.runtime.evaluation.runs import open_run


@click.command("compare")
@click.argument("before", type=click.Path(path_type=Path))
@click.argument("after", type=click.Path(path_type=Path))
@click.option("--json", "as_json", is_flag=True, help="Print the changes as JSON.")
def command(before: Path, after: Path, as_json: bool) -> None:
    """Compare two runs on one dataset, environment by environment.

    The gain is split into what more use of the Python tool brought, and what better play did.
    """
    old, new = open_run(before), open_run(after)
    changes = compare(old, new)
    if not changes:
        raise DataError(f"{before} and {after} have scored no environment in the same form")
    if as_json:
        click.echo(json.dumps({"changes": [asdict(change) for change in changes]}, indent=2))
    else:
        names = f"{before} ({old.manifest.player}) to {after} ({new.manifest.player})"
        results.show_changes(changes, f"From {names}, with 95% paired intervals")
    for run in (old, new):
        results.warn_of_gaps(run)
