"""The `vhd generate` command: python -m benchmarks.generating [corpus|stages|workers|scale]"""

import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any
from unittest.mock import patch

import click

import vhd
from benchmarks.timing import peers, print_header, print_row, race
from vhd.runtime.datasets.recipe import read_recipe
from vhd.runtime.datasets.writing import write_dataset

RECIPE = Path(__file__).parents[1] / "recipes" / "corpus.toml"
PEER_SAMPLE = 20  # the peers solve one in this many of the same draws
STAGES = [
    ("Solving, with the replay of the plan", "vhd.runtime.engines.solve"),
    ("Drawing", "vhd.runtime.problem.Problem.__init__"),
    ("The default policy", "vhd.runtime.problem.Problem.default_path"),
    ("Admission, through the dressed tools", "vhd.runtime.family.check_paths"),
    ("Dressing: names and layout", "vhd.runtime.instance.Instance.dressed"),
    ("Dressing: names and layout", "vhd.runtime.skins.dressed.Dressed.__init__"),
    ("Dressing: prompt and tools", "vhd.runtime.skins.dressed.Dressed.prompt"),
    ("Dressing: prompt and tools", "vhd.runtime.skins.dressed.Dressed.tools"),
    ("Making and writing the row", "vhd.runtime.datasets.writing._fill"),
]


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


def stages(folder: Path) -> None:
    """Where the time goes, in one process, for one in twenty of the corpus's environments."""
    spent, inner = Counter[str](), [0.0]

    def timed(stage: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def run(*arguments: Any, **options: Any) -> Any:
            inner.append(0.0)
            start = time.process_time()
            result = function(*arguments, **options)
            taken = time.process_time() - start
            spent[stage] += taken - inner.pop()
            inner[-1] += taken
            return result

        return run

    requests = [r._replace(count_=r.count_ // PEER_SAMPLE) for r in read_recipe(RECIPE)]
    write = partial(write_dataset, requests, folder, 1, None, False, 1, True, None)
    count = len(write())  # pays for imports and compilation
    with ExitStack() as patches:
        for stage, name in STAGES:
            patches.enter_context(patch(name, timed(stage, resolve_name(name))))
        write()
    print_header("Stage", "ms an environment", "share, %")
    for stage, seconds in spent.most_common():
        print_row([stage, 1000 * seconds / count, round(100 * seconds / spent.total())])


def workers(folder: Path) -> None:
    one, two = (generate(folder / str(n), "--recipe", RECIPE, "--workers", n)[0] for n in (1, 2))
    print_header("One worker, s", "two, s", "ratio")
    print_row([one, two, one / two])


def scale(folder: Path) -> None:
    print_header("Environments", "s", "ms each", "peak MB", "to open one, ms")
    for count in (1_000, 10_000, 100_000):
        seconds, peak = generate(folder / str(count), "stopping", "-n", count, "--workers", 2)
        vhd.open_dataset(folder / str(count))[0]  # pays for imports
        start = time.perf_counter()
        vhd.open_dataset(folder / str(count))[count // 2]
        opening = time.perf_counter() - start
        print_row([count, seconds, 1000 * seconds / count, peak, 1000 * opening])


TABLES = {"corpus": corpus, "stages": stages, "workers": workers, "scale": scale}


@click.command()
@click.argument("table", type=click.Choice(list(TABLES)), default="corpus")
def main(table: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        TABLES[table](Path(folder))


if __name__ == "__main__":
    main()
