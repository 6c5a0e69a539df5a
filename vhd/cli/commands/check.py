from pathlib import Path

import click

from vhd.cli import report
from vhd.cli.spec_files import spec_files
from vhd.compiler import compile_source
from vhd.compiler.errors import VhdError
from vhd.runtime.files import read_text


@click.command("check")
@click.argument("specs", metavar="SPEC...", nargs=-1, required=True)
@click.option("--explain", is_flag=True, help="List routes to hidden values, and the engines.")
@click.option("--strict", is_flag=True, help="Exit 1 on a warning too.")
def command(specs: tuple[str, ...], explain: bool, strict: bool) -> None:
    """Report every error and warning in each SPEC, or in a folder's specs."""
    failed = False
    for spec in specs:
        try:
            paths = _paths(spec)
        except VhdError as error:
            report(error)
            failed, paths = True, []
        for path in paths:
            try:
                warnings = _check(path, explain)
                failed |= strict and warnings > 0
            except VhdError as error:
                report(error)
                failed = True
    raise SystemExit(int(failed))


def _paths(spec: str) -> list[Path]:
    if Path(spec).is_file():
        return [Path(spec)]
    from vhd.runtime.family import find_spec

    return spec_files([find_spec(spec)])


def _check(path: Path, explains: bool) -> int:
    """Returns the number of warnings."""
    from vhd.compiler.check import check_source
    from vhd.compiler.check.advice import find_warnings
    from vhd.compiler.check.advice.explanation import explain
    from vhd.compiler.check.depth import may_outnest_python

    source = read_text(path)
    family = check_source(source, str(path))
    if may_outnest_python(family):  # otherwise emitting cannot fail, and would double the time
        compile_source(source, str(path))
    warnings = find_warnings(family)
    for warning in warnings:
        click.echo(warning.render(str(path), source), err=True)
    count = len(warnings)
    click.echo(f"{path}: ok" + f", with {count} warning{'s' * (count > 1)}" * bool(count))
    if explains:
        click.echo("\n".join(explain(family)))
    return count
