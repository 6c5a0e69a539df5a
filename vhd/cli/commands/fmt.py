import os
from difflib import unified_diff
from pathlib import Path

import click

from vhd.cli import report
from vhd.cli.spec_files import spec_files
from vhd.compiler.errors import DataError, VhdError
from vhd.runtime.files import read_text, write_text


@click.command("fmt")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=Path)
@click.option("--check", is_flag=True, help="Write nothing, and exit 1 if a file would change.")
@click.option("--diff", is_flag=True, help="Like --check, and show the changes.")
def command(paths: tuple[Path, ...], check: bool, diff: bool) -> None:
    """Give each spec the one layout, in place.

    A PATH is a file, or a folder of specs. A file with a syntax error is left as it is.
    """
    from vhd.compiler.syntax.formatter import format_source

    failed = False
    for path in spec_files(paths):
        try:
            source = read_text(path)
            formatted = format_source(source, str(path))
            if formatted == source:
                continue
            if diff:
                rows = source.split("\n"), formatted.split("\n")
                click.echo("\n".join(unified_diff(*rows, str(path), str(path), lineterm="")))
            elif check:
                click.echo(f"{path}: would be reformatted")
            else:
                _rewrite(path, formatted)
                click.echo(f"{path}: reformatted")
            failed |= check or diff
        except VhdError as error:
            report(error)
            failed = True
    raise SystemExit(int(failed))


def _rewrite(path: Path, text: str) -> None:
    """Keeps a link a link, and the file's permissions."""
    target = path.resolve()
    if not (target.is_file() and os.access(target, os.W_OK)):
        raise DataError(f"cannot write {path}: it is not a writable file")
    mode = target.stat().st_mode
    write_text(target, text)
    target.chmod(mode)
