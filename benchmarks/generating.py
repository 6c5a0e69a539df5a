"""The whole `vhd generate` command: python -m benchmarks.generating [corpus|workers|scale]"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click

import vhd
from benchmarks.timing import peers, print_header, print_row, race

RECIPE = Path(__file__).parents[1] / "recipes" / "corpus.toml"
PEER_SAMPLE = 20  # the peers solve one in this many of the same draws


def generate(folder: Path, *arguments: object) -> tuple[float, float]:
    """Seconds of wall time, and the largest process's peak memory in MB."""
    command = [sys.executable, "-m", "vhd", "generate", "--seed", "1", "-o", str(folder)]
    start = time.perf_counter()
    quiet = subprocess.DEVNULL
    process = subprocess.Popen([*command, *map(str, arguments)], stdout=quiet, stderr=quiet)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{process.args} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def corpus(folder: Path) -> None:
    seconds, _ = generate(folder, "--recipe", RECIPE, "--workers", 1)
    dataset, theirs = vhd.open_dataset(folder), 0.0
    for part in dataset.manifest.parts:
        keys = (f"{part.family}-{part.split}-{k}" for k in range(0, part.count, PEER_SAMPLE))
        draws = [dataset[key].data for key in keys]
        theirs += min(race(peers("shipped", part.family), draws, mean=True).values()) * part.count
    print_header("Environments", "generate, s", "the peers' solve time, s", "ratio")
    print_row([len(dataset), seconds, theirs / 1000, theirs / 1000 / seconds])


def workers(folder: Path) -> None:
    one, two = (generate(folder / str(n), "--recipe", RECIPE, "--workers", n)[0] for n in (1, 2))
    print_header("One worker, s", "two, s", "ratio")
    print_row([one, two, one / two])


def scale(folder: Path) -> None:
    print_header("Environments", "s", "ms each", "peak MB", "to open one, s")
    for count in (1_000, 10_000, 100_000):
        seconds, peak = generate(folder / str(count), "stopping", "-n", count, "--workers", 2)
        start = time.perf_counter()
        vhd.open_dataset(folder / str(count))[count // 2]
        print_row([count, seconds, 1000 * seconds / count, peak, time.perf_counter() - start])


@click.command()
@click.argument("table", type=click.Choice(["corpus", "workers", "scale"]), default="corpus")
def main(table: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        {"corpus": corpus, "workers": workers, "scale": scale}[table](Path(folder))


if __name__ == "__main__":
    main()
