from contextlib import suppress
from pathlib import Path

import click

import vhd
from vhd.runtime.files import read_json, write_text


@click.command("compile")
@click.argument("spec")
@click.option(
    "-o", "--output", required=True, type=click.Path(file_okay=False, path_type=Path), metavar="DIR"
)
@click.option("--overwrite", is_flag=True, help="Replace files that are not this family's.")
def command(spec: str, output: Path, overwrite: bool) -> None:
    """Write the replay code, solver models, rules and tool schemas of SPEC."""
    family = vhd.load(spec)
    files = family.artifacts.files
    for name in () if overwrite or _family_in(output) == family.name else files:
        if (output / name).exists():
            raise vhd.DataError(f"{output / name} exists: choose a new folder, or --overwrite")
    output.mkdir(parents=True, exist_ok=True)
    # The file that names the family goes first, so that a run which is cut short can be repeated.
    for name in sorted(files, key=lambda name: name != "interface.json"):
        write_text(output / name, files[name])
    for name in files:  # only now, so that a closed pipe loses no file
        click.echo(output / name)


def _family_in(folder: Path) -> object:
    with suppress(vhd.DataError, LookupError, TypeError):
        return read_json(folder / "interface.json")["name"]
    return None
