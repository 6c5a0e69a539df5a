"""The `vhd` command. Each subcommand is imported only when it runs."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pkgutil import iter_modules
from traceback import clear_frames
from typing import Any

import click

from vhd.cli import commands
from vhd.compiler.errors import CompileError, LocatedError, VhdError

COMMANDS = [module.name for module in iter_modules(commands.__path__)]
INTERRUPTED = 130  # as a shell reports Ctrl-C


def report(error: VhdError) -> None:
    has_place = isinstance(error, CompileError) or (isinstance(error, LocatedError) and error.path)
    click.echo(str(error) if has_place else f"error: {error}", err=True)


def _steady_streams() -> None:
    """A closed stream acts as an empty one, and text that the locale lacks shows as escapes."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode, encoding="utf-8"))  # noqa: SIM115
        if isinstance(stream := getattr(sys, name), io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


@contextmanager
def _without_traceback(ctx: click.Context) -> Iterator[None]:
    try:
        yield
        return
    except KeyboardInterrupt:
        click.echo("\nStopped.", err=True)
        ctx.exit(INTERRUPTED)
    except BrokenPipeError:
        raise  # click leaves quietly
    except VhdError as error:
        report(error)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        report(VhdError(f"{place}{error.strerror or error}"))
    except MemoryError as error:
        clear_frames(error.__traceback__)  # or there may be too little left to say so
        report(VhdError("out of memory"))
    ctx.exit(2 if ctx.invoked_subcommand == "diff" else 1)  # there, 1 says that the specs differ


class _Commands(click.Group):
    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return (
            import_module(f"vhd.cli.commands.{cmd_name}").command if cmd_name in COMMANDS else None
        )

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        _steady_streams()
        with _without_traceback(ctx):
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with _without_traceback(ctx):
            return super().invoke(ctx)


@click.group(
    cls=_Commands,
    commands=[click.Command(name) for name in COMMANDS],  # names for click to list and suggest
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="vhd-play")
def main() -> None:
    """Compile .vhd specs into solved, tool-calling environments.

    A SPEC is a path to a .vhd file, or a shipped family's name.
    """
