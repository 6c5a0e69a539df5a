"""`family.solve` against its rivals: python -m benchmarks.solving [examples|shipped|auto]"""

from contextlib import suppress
from functools import partial
from statistics import geometric_mean
from typing import Any

import click

import vhd
from benchmarks.timing import EXAMPLES, peers, print_header, print_row, race
from vhd.runtime.family import shipped
from vhd.runtime.problem import Problem

SIZES = {
    "inventory": {"Product": 3, "Day": 6},
    "knapsack": {"Item": 11, "Day": 11},
    "tardiness": {"Job": 12},
    "routing": {"Site": 5, "Day": 3},
    "lp_allocation": {"Activity": 10, "Resource": 5, "Period": 8},
}
TIERS = ("direct", "standard", "specialist")
RIVAL_SECONDS = 0.5  # an engine that needs longer is not the better one


def optimum(family: vhd.Family, data: Any, **options: Any) -> float:
    return float(family.solve(data, **options).optimum)


def default_and_largest(family: vhd.Family) -> list[str | None]:
    largest = max(family.levels, key=lambda level: Problem(family, {}, 0, level).steps)
    return [None, largest]


def against_examples(seeds: range) -> None:
    print_header("Example", "vhd, ms", *(f"{tier}: ms, ratio" for tier in TIERS))
    ratios: dict[str, list[float]] = {tier: [] for tier in TIERS}
    for name, sizes in SIZES.items():
        family = vhd.load(EXAMPLES / f"{name}.vhd")
        rivals = {f"{t} {lib}": f for t in TIERS for lib, f in peers(t, name).items()}
        draws = [family.sample(seed, overrides=sizes).data for seed in seeds]
        times, cells = race({"vhd": partial(optimum, family), **rivals}, draws), []
        for k, tier in enumerate(TIERS):  # each tier may also use the models of those before it
            best = min((r for r in rivals if r.split()[0] in TIERS[: k + 1]), key=times.__getitem__)
            ratios[tier].append(times[best] / times["vhd"])
            cells.append(f"{times[best]:.1f} ({best.split()[1]}), **{ratios[tier][-1]:.1f}x**")
        print_row([f"{name} {'×'.join(map(str, sizes.values()))}", times["vhd"], *cells])
    print_row(["geometric mean", "", *(f"**{geometric_mean(r):.1f}x**" for r in ratios.values())])


def against_shipped(seeds: range) -> None:
    print_header("Family", "default: vhd, peer ms", "ratio", "largest level: vhd, peer ms", "ratio")
    for name in shipped():
        family, rivals, cells = vhd.load(name), peers("shipped", name), []
        for level in default_and_largest(family):
            draws = [family.sample(seed, level).data for seed in seeds[: 5 if level else None]]
            times = race({"vhd": partial(optimum, family), **rivals}, draws)
            best = min(rivals, key=times.__getitem__)
            cells.append(f"{times['vhd']:.1f}, {times[best]:.1f} ({best})")
            cells.append(f"**{times[best] / times['vhd']:.2g}x**")
        print_row([name, *cells])


def against_each_engine(seeds: range) -> None:
    print_header("Family", "level", "auto, ms", "dp", "milp", "auto / better")
    for name in shipped():
        family = vhd.load(name)
        for level in default_and_largest(family):
            draws = [family.sample(seed, level).data for seed in seeds[:5]]
            able = {}
            for engine in ("dp", "milp", "auto"):
                solve = partial(optimum, family, engine=engine, time_limit=RIVAL_SECONDS)
                with suppress(vhd.EngineError):
                    for data in draws:
                        solve(data)
                    able[engine] = solve
            times = race(able, draws)
            ratio = times["auto"] / min(taken for key, taken in times.items() if key != "auto")
            cells = (times.get(engine, "-") for engine in ("auto", "dp", "milp"))
            print_row([name, level or "default", *cells, ratio])


TABLES = {"examples": against_examples, "shipped": against_shipped, "auto": against_each_engine}


@click.command()
@click.argument("table", type=click.Choice(list(TABLES)), default="examples")
@click.option("--first-seed", default=1000, show_default=True)
@click.option("-n", "count", default=25, show_default=True, help="Instances at each size.")
def main(table: str, first_seed: int, count: int) -> None:
    TABLES[table](range(first_seed, first_seed + count))


if __name__ == "__main__":
    main()
