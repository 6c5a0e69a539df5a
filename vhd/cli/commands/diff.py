import json
import os
from pathlib import Path
from typing import TYPE_CHECKING

import click

from vhd.cli import options, report
from vhd.compiler.errors import VhdError, did_you_mean

if TYPE_CHECKING:
    from vhd.review.report import SpecReview
    from vhd.review.sources import Pair

ALIKE, DIFFERENT, TROUBLE = 0, 1, 2


def _kinds(ctx: click.Context, param: click.Parameter, given: tuple[str, ...]) -> set[str]:
    from vhd.compiler.compare import KINDS

    kinds = {kind.strip().lower() for each in given for kind in each.split(",")}
    for kind in sorted(kinds - set(KINDS)):
        hint = did_you_mean(kind, KINDS, f"the kinds are {', '.join(KINDS)}")
        raise click.BadParameter(f"{kind!r} is not a kind of change; {hint}")
    return kinds or {kind for kind in KINDS if kind != "wording"}


@click.command("diff")
@click.argument("operands", metavar="[OLD] [NEW]", nargs=-1)
@click.option("--json", "as_json", is_flag=True, help="Print the review as JSON.")
@click.option("--markdown", is_flag=True, help="Print it as Markdown, for a pull request.")
@click.option(
    "--fail-on",
    multiple=True,
    metavar="KIND",
    callback=_kinds,
    help="Exit 1 only for a change of this kind. May be repeated, or a list with commas.",
)
@click.option("--no-impact", is_flag=True, help="List the changes without playing or solving.")
@click.option("-n", "draws", type=click.IntRange(1), help="Measure impact on this many instances.")
@click.option("--seed", type=int, default=0, show_default=True, help="The first instance's.")
@options.level
@click.option(
    "--dataset", type=click.Path(path_type=Path), help="Measure impact on this dataset's rows."
)
@click.option(
    "--skins",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Check the skins in this folder, in place of the shipped ones.",
)
@click.option("--git-driver", is_flag=True, help="Take git's external diff arguments, and exit 0.")
def command(
    operands: tuple[str, ...],
    as_json: bool,
    markdown: bool,
    fail_on: set[str],
    no_impact: bool,
    draws: int | None,
    seed: int,
    level: str | None,
    dataset: Path | None,
    skins: Path | None,
    git_driver: bool,
) -> None:
    """Say what a change to a spec means. Exits 0 if the two behave alike, 1 if not, 2 on an error.

    OLD and NEW are files, folders or git revisions. With one revision, or none for HEAD, every
    spec in the working tree is compared with it.
    """
    from vhd.review.report import Options, review_all
    from vhd.review.sources import pairs_for
    from vhd.runtime.datasets.reading import open_dataset

    if as_json and markdown:
        raise click.UsageError("give --json or --markdown, not both")
    if len(operands) > 2 and not git_driver:
        raise click.UsageError("give at most two files, folders or revisions")
    try:
        pairs = _from_git(operands) if git_driver else pairs_for(operands)
        rows = open_dataset(dataset) if dataset else None
        reviews = review_all(pairs, Options(not no_impact, draws, seed, level, rows, skins))
    except VhdError as error:
        report(error)
        raise SystemExit(ALIKE if git_driver else TROUBLE) from None
    _show(reviews, as_json, markdown)
    errors = [review.error for review in reviews if review.error]
    for each in errors:
        report(each)
    fails = any(change.kind in fail_on for review in reviews for change in review.changes)
    # Git gives up on the remaining files if a driver exits with anything but 0.
    raise SystemExit(ALIKE if git_driver else TROUBLE if errors else DIFFERENT if fails else ALIKE)


def _from_git(operands: tuple[str, ...]) -> list["Pair"]:
    """PATH OLD-FILE OLD-HASH OLD-MODE NEW-FILE NEW-HASH NEW-MODE, and NEW-PATH after a rename."""
    from vhd.review.sources import read_source

    if len(operands) == 1:
        raise VhdError(f"{operands[0]} is unmerged: resolve the conflict, then compare")
    if len(operands) not in (7, 8, 9):
        raise click.UsageError("--git-driver takes the arguments that git gives an external diff")
    path, old, _, _, new, _, _, *renamed = operands
    before, after = (
        None if file in ("/dev/null", os.devnull) else read_source(Path(file), label)
        for file, label in ((old, f"a/{path}"), (new, f"b/{(*renamed, path)[0]}"))
    )
    return [(before, after)]


def _show(reviews: list["SpecReview"], as_json: bool, markdown: bool) -> None:
    from vhd.review.report import to_json

    if as_json:
        click.echo(json.dumps(to_json(reviews)))
        return
    from rich.console import Console

    from vhd.review import rendering
    from vhd.review.outline import outline

    if markdown:
        click.echo(rendering.markdown(outline(reviews)))
    else:
        rendering.print_blocks(outline(reviews), Console(highlight=False))
