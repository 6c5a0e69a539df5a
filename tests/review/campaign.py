"""The mutation test at length: python -m tests.review.campaign --help"""

import os
import random
import tempfile
from collections import Counter

import click

import vhd
from tests.review.mutants import mutants
from tests.review.replay_oracle import Recording
from tests.review.rewrites import rewrites
from vhd.compiler.compare import compare
from vhd.review.versions import Versions
from vhd.review.witnesses import find_witnesses
from vhd.runtime.family import shipped

COLUMNS = ("mutants", "differ", "missed", "witnessed", "unconfirmed", "rewrites", "flagged")


def _compiled(edits, most, rng):
    """At most `most` of the edits that compile, chosen at random."""
    edits = list({source: label for label, source in edits}.items())
    rng.shuffle(edits)
    for source, label in edits:
        if most == 0:
            return
        try:
            family = vhd.loads(source)
        except vhd.CompileError:
            continue
        most -= 1
        yield label, family


def trial(family, seed, most_mutants, most_rewrites, seeds=6):
    """Counts by `COLUMNS`, and a note for each edit that falls short.

    A mutant differs if replay or a witness shows it. One that is reported with neither is
    `unconfirmed`: it may be equivalent.
    """
    rng, counts, notes = random.Random(seed), Counter(), []
    recording = Recording(family, seeds)
    for label, mutant in _compiled(mutants(family.source), most_mutants, rng):
        versions = Versions(family, mutant)
        changes = compare(versions.pairing)
        reported = any(change.kind != "wording" for change in changes)
        # For a mutant that is called the same, the search is one more attempt to refute that.
        witnessed = bool(find_witnesses(versions, changes))
        differs = witnessed or recording.differs(mutant)
        faults = {
            "missed": differs and not reported,
            "no witness": differs and not witnessed,
            "unconfirmed": reported and not differs,
        }
        counts.update(mutants=1, differ=differs, witnessed=witnessed, **faults)
        notes += [f"{fault}: {family.name} {label}" for fault, holds in faults.items() if holds]
    for label, rewritten in _compiled(rewrites(family.source), most_rewrites, rng):
        changes = compare(Versions(family, rewritten).pairing)
        counts.update(rewrites=1, flagged=bool(changes))
        notes += [f"flagged: {family.name} {label}: {change.message}" for change in changes[:1]]
    return counts, notes


@click.command()
@click.argument("specs", nargs=-1)
@click.option("--seed", default=0)
@click.option("--mutants", "most_mutants", default=40, help="For each spec; -1 for all.")
@click.option("--rewrites", "most_rewrites", default=-1, help="For each spec; -1 for all.")
def main(specs, seed, most_mutants, most_rewrites):
    """Mutates and rewrites each of SPECS, or each shipped spec."""

    def row(name, cells):
        click.echo(f"{name:<22}" + "".join(f"{cell:>12}" for cell in cells))

    total = Counter()
    row("", COLUMNS)
    for spec in specs or shipped():
        family = vhd.load(spec)
        counts, notes = trial(family, seed, most_mutants, most_rewrites)
        total.update(counts)
        row(family.name, (counts[column] for column in COLUMNS))
        for note in notes:
            click.echo(f"  {note}")
    row("all", (total[column] for column in COLUMNS))
    enough = total["witnessed"] >= 0.9 * total["differ"]
    raise SystemExit(bool(total["missed"] or total["flagged"] or not enough))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as os.environ["VHD_CACHE"]:
        main()
