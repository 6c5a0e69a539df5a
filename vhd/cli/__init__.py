"""The `vhd` command. Each subcommand is imported only when it runs."""

from importlib import import_module
from pkgutil import iter_modules
from typing import Any

import click

from vhd.cli import commands
from vhd.compiler.errors import CompileError, LocatedError, VhdError

COMMANDS = [module.name for module in iter_modules(commands.__path__)]


def report(error: VhdError) -> None:
    has_place = isinstance(error, CompileError) or (isinstance(error, LocatedError) and error.path)
    click.echo(str(error) if has_place else f"error: {error}", err=True)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return (
            import_module(f"vhd.cli.commands.{cmd_name}").command if cmd_name in COMMANDS else None
        )

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except VhdError as error:
            report(error)
        except BrokenPipeError:
            raise  # click leaves quietly
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            report(VhdError(f"{place}{error.strerror or error}"))
        ctx.exit(1)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="vhd-play")
def main() -> None:
    """Compile .vhd specs into solved, tool-calling environments.

    A SPEC is a path to a .vhd file, or a shipped family's name.
    """
