"""One environment as one line of JSON.

Values whose shape depends on the family are JSON strings, so that every row has the same columns.
"""

import hashlib
import json
import os
import re
from functools import partial
from typing import Any, BinaryIO

from attrs import asdict

from vhd.compiler.support.numbers import equal
from vhd.runtime.calls import read_arguments
from vhd.runtime.datasets.manifest import Part
from vhd.runtime.engines import Solution
from vhd.runtime.family import Family
from vhd.runtime.instance import Instance
from vhd.runtime.problem import Problem
from vhd.runtime.skins.layout import Layout
from vhd.runtime.skins.skin import Skin

_ID = re.compile(rb'"id":\s*"\w+-\w+-(\d{1,18})"')
_compact = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def seed_of(dataset_seed: str, part: Part, number: int) -> int:
    """Depends on nothing else, so neither workers nor the other parts change an environment."""
    key = f"{dataset_seed}/{part.family}/{part.split}/{number}"
    return int.from_bytes(hashlib.sha256(key.encode()).digest()[:16])


def id_of(part: Part, number: int) -> str:
    return f"{part.family}-{part.split}-{number}"


def find_row(stream: BinaryIO, number: int, count: int) -> bytes:
    """A row's line, after which the stream is left, or nothing if the file lacks it.

    Rows are in order and of like length, so a few guesses find one in a file of any size.
    """
    # The rows from `first` to before `after` start from `low` to before `high`.
    first, after, low, high = 0, count, 0, stream.seek(0, os.SEEK_END)
    while low < high:
        guess = low + (high - low) * max(0, 2 * (number - first) - 1) // (2 * (after - first))
        stream.seek(guess - (guess > low))
        if guess > low:
            stream.readline()
        found = next(filter(None, map(_ID.search, stream)), None)
        held = int(found[1]) if found else after
        if found and held == number:
            return found.string
        if held < number:
            first, low = held + 1, stream.tell()
        else:
            after, high = held, guess
    return b""


def make_row(
    family: Family, part: Part, skin: Skin | None, dataset_seed: str, number: int
) -> tuple[bytes, dict[str, int]]:
    """The line, and its redraws by cause."""
    seed = seed_of(dataset_seed, part, number)
    dress = None if part.plain else partial(Instance.dressed, skin=skin)
    instance = family.sample(seed, part.level, part.overrides, dress=dress)
    episode = instance.play()
    row = {
        "id": id_of(part, number),
        "family": family.name,
        "split": part.split,
        "domain": instance.domain or "",
        "prompt": episode.prompt,
        "tools": _compact(episode.tools),
        "skin": skin.id if skin else "",
        "layout": _compact(asdict(instance.layout)) if instance.layout else "",
        "seed": str(instance.seed),
        "data": _compact(instance.data),
        "plan": _compact(instance.plan),
        "optimum": float(instance.optimum),
        "baseline": float(instance.baseline),
        "engine": instance.engine,
        "redraws": _compact(instance.redraws),
    }
    return _compact(row).encode() + b"\n", instance.redraws


def restore(family: Family, row: dict[str, Any], skin: Skin | None) -> Instance:
    """The stored instance, once replay has confirmed both of its reference values."""
    problem = Problem(family, json.loads(row["data"]), None, None)
    moves = [
        (step["action"], read_arguments(problem, step["action"], step["args"]))
        for step in json.loads(row["plan"])
    ]
    with problem.tracing:
        optimum, baseline = problem.value_of(moves), problem.default_path()[1]
    for name, value in (("optimum", optimum), ("baseline", baseline)):
        if value is None or not equal(value, row[name]):
            raise ValueError(f"its {name} is {row[name]}, but replay gives {value}")
    problem.seed = int(row["seed"])
    instance = Instance(problem, Solution(optimum, moves, row["engine"]), baseline)
    instance.id, instance.redraws = row["id"], json.loads(row["redraws"])
    if not row["layout"]:
        return instance
    return instance.dressed(skin, Layout(**json.loads(row["layout"])))
