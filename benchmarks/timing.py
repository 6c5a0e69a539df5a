"""What the benchmarks share: timing rivals on the same inputs, and printing a table."""

import gc
import math
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from statistics import fmean, median
from typing import Any

EXAMPLES = Path(__file__).parents[1] / "tests" / "examples"
PASSES = 3

Solver = Callable[[Any], float]


def peers(tier: str, family: str) -> dict[str, Solver]:
    """The hand-written models of a family in one tier, by library."""
    name = f"benchmarks.peers.{tier}.{family}"
    found = vars(import_module(name)) if find_spec(name) else {}
    return {lib: found[f"with_{lib}"] for lib in ("pyomo", "didppy") if f"with_{lib}" in found}


def race(
    rivals: Mapping[str, Solver], inputs: Sequence[Any], mean: bool = False
) -> dict[str, float]:
    """Each rival's median CPU milliseconds, as it solves the inputs in a row. All must agree.

    An input's time is its least over a few passes, since a shared machine slows down in bursts.
    """
    times = {name: [math.inf] * len(inputs) for name in rivals}
    optima: list[dict[str, float]] = [{} for _ in inputs]
    for name, solve in [*rivals.items()] * PASSES:
        solve(inputs[0])  # pays for imports
        gc.collect()  # the last rival's garbage is not this one's cost
        for k, (data, found) in enumerate(zip(inputs, optima)):
            start = time.process_time()
            found[name] = solve(data)
            times[name][k] = min(times[name][k], 1000 * (time.process_time() - start))
    for data, found in zip(inputs, optima):
        if max(found.values()) - min(found.values()) > 1e-6 * max(1, *map(abs, found.values())):
            raise SystemExit(f"the optima differ: {found} on {data}")
    return {name: (fmean if mean else median)(taken) for name, taken in times.items()}


def print_header(*columns: str) -> None:
    print()
    print_row(columns)
    print_row(["---"] * len(columns))


def print_row(cells: Iterable[object]) -> None:
    shown = (f"{cell:.3g}" if isinstance(cell, float) and cell < 1000 else cell for cell in cells)
    print(
        "|",
        " | ".join(f"{c:,.0f}" if isinstance(c, float) else str(c) for c in shown),
        "|",
        flush=True,
    )
