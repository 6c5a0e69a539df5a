"""The mutation test at length: python -m tests.review.campaign --help"""

import os
import random
import tempfile
from collections import Counter
from contextlib import suppress
from itertools import islice

import click

import vhd
from tests.review.mutants import mutants
from tests.review.replay_oracle import Recording
from tests.review.rewrites import rewrites
from vhd.compiler.check import check_source
from vhd.compiler.compare import Pairing, compare
from vhd.review.versions import Versions
from vhd.review.witnesses import find_witnesses
from vhd.runtime.family import shipped

COLUMNS = ("mutants", "differ", "missed", "witnessed", "unconfirmed", "rewrites", "flagged")


def _shuffled(edits, rng):
    distinct = [(label, source) for source, label in {s: label for label, s in edits}.items()]
    return rng.sample(distinct, len(distinct))


def _compiled(edits):
    for label, source in edits:
        with suppress(vhd.CompileError):
            yield label, vhd.loads(source)


def trial(family, seed, most_mutants, most_rewrites, seeds=6):
    """Counts by `COLUMNS`, and a note for each edit that falls short.

    A mutant differs if replay or a witness shows it. One that is reported with neither is
    `unconfirmed`: it may be equivalent.
    """
    rng, counts, notes = random.Random(seed), Counter(), []
    recording = Recording(family, seeds)
    for label, mutant in islice(_compiled(_shuffled(mutants(family.source), rng)), most_mutants):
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
    original = check_source(family.source, family.path)
    for label, source in _shuffled(rewrites(family.source), rng)[:most_rewrites]:
        changes = compare(Pairing(original, check_source(source, label)))
        counts.update(rewrites=1, flagged=bool(changes))
        notes += [f"flagged: {family.name} {label}: {change.message}" for change in changes[:1]]
    return counts, notes


@click.command()
@click.argument("specs", nargs=-1)
@click.option("--seed", default=0)
@click.option("--mutants", "most_mutants", default=40, help="For each spec.")
@click.option("--rewrites", "most_rewrites", type=int, help="For each spec; by default, all.")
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
