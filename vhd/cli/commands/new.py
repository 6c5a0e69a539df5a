import re
import shlex
from importlib.resources import files
from pathlib import Path

import click

from vhd.compiler.errors import DataError
from vhd.runtime.files import write_text


@click.command("new")
@click.argument("name")
@click.option("--force", is_flag=True, help="Replace the file if it exists.")
def command(name: str, force: bool) -> None:
    """Write NAME.vhd, a small working spec to edit. NAME may be a path."""
    from vhd.compiler.syntax.tokens import RESERVED

    path = Path(name.removesuffix(".vhd") + ".vhd")
    family = re.sub(r"[- ]", "_", path.name.removesuffix(".vhd"))
    if not (family.isascii() and family.isidentifier()) or family in RESERVED:
        raise DataError(
            f"{family!r} cannot name a family: use ASCII letters, digits and _, with no digit "
            "first, and not a reserved word such as `if`"
        )
    scaffold = files("vhd.cli").joinpath("scaffold.vhd").read_text(encoding="utf-8")
    if (path.exists() or path.is_symlink()) and not force:
        raise DataError(f"{path} exists already; choose another name, or pass --force")
    path.parent.mkdir(parents=True, exist_ok=True)
    write_text(path, scaffold.replace("family scaffold", f"family {family}"))
    word = shlex.quote(str(path))
    click.echo(f"Wrote {path}. Next:\n  vhd check {word}\n  vhd play {word}")
