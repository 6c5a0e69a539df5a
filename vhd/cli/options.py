"""Options that several commands share."""

from pathlib import Path

import click

from vhd.runtime.engines import TIME_LIMIT
from vhd.runtime.family import Family
from vhd.runtime.files import read_json
from vhd.runtime.instance import Instance


def _overrides(
    ctx: click.Context, param: click.Parameter, pairs: tuple[str, ...]
) -> dict[str, str]:
    overrides: dict[str, str] = {}
    for pair in pairs:
        key, equals, value = (part.strip() for part in pair.partition("="))
        if not (key and equals and value):
            raise click.BadParameter(f"{pair!r} is not NAME=VALUE, as in Day=8")
        if overrides.setdefault(key, value) != value:
            raise click.BadParameter(f"{key} is set twice")
    return overrides


level = click.option("--level", help="A level that the spec names.")
overrides = click.option(
    "--set",
    "overrides",
    multiple=True,
    metavar="NAME=VALUE",
    callback=_overrides,
    help="Override a size or a scalar param. May be repeated.",
)
ray_address = click.option(
    "--ray-address", metavar="ADDRESS", help="Run on this Ray cluster instead of local processes."
)
data = click.option(
    "--data", type=click.Path(path_type=Path), help="A JSON file with your own sets and params."
)


def instance_for(
    family: Family,
    data: Path | None,
    seed: int | None,
    level: str | None,
    overrides: dict[str, str],
    engine: str = "auto",
    time_limit: float = TIME_LIMIT,
) -> Instance:
    if data is None:
        return family.sample(seed, level, overrides, engine, time_limit)
    return family.solve(read_json(data), engine, seed, level, overrides, time_limit)
