from pathlib import Path

import click

import vhd
from vhd.runtime.files import write_text

MARK = "Compiled from its spec"


@click.command("compile")
@click.argument("spec")
@click.option(
    "-o", "--output", required=True, type=click.Path(file_okay=False, path_type=Path), metavar="DIR"
)
@click.option("--overwrite", is_flag=True, help="Replace files that vhd did not write.")
def command(spec: str, output: Path, overwrite: bool) -> None:
    """Write the replay code, solver models, rules and tool schemas of SPEC."""
    files, replay = vhd.load(spec).artifacts.files, output / "replay.py"
    try:
        is_ours = replay.is_file() and MARK.encode() in replay.read_bytes()
        for name in () if is_ours or overwrite else files:
            if (output / name).exists():
                raise vhd.DataError(f"{output / name} exists: choose a new folder, or --overwrite")
        output.mkdir(parents=True, exist_ok=True)
        for name, text in files.items():
            write_text(output / name, text)
    except OSError as error:
        raise vhd.DataError(f"cannot write to {output}: {error.strerror}") from None
    for name in files:  # only now, so that a closed pipe loses no file
        click.echo(output / name)
