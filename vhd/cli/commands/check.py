import click

import vhd
from vhd.cli import report


@click.command("check")
@click.argument("specs", metavar="SPEC...", nargs=-1, required=True)
def command(specs: tuple[str, ...]) -> None:
    """Report every error in each SPEC."""
    failed = False
    for spec in specs:
        try:
            click.echo(f"{vhd.load(spec).path}: ok")
        except vhd.VhdError as error:
            report(error)
            failed = True
    raise SystemExit(int(failed))
