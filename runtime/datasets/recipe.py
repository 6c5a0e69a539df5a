"""A recipe: the splits of a dataset, and the families that share each."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from vhd.compiler.errors import DataError, did_you_mean
from vhd.runtime.datasets.manifest import NAME
from vhd.runtime.datasets.writing import Request, requests_for
from vhd.runtime.family import Family, load
from vhd.runtime.files import read_toml

KEYS = {"families": list, "environments": int, "level": str, "set": dict}
KINDS = {list: "a list of names", int: "a whole number", str: "a string", dict: "a table"}


def read_recipe(path: Path) -> list[Request]:
    splits = read_toml(path)
    if not splits:
        raise DataError(f"{path} has no split, such as [train]")
    loaded: dict[str, Family] = {}
    requests = []
    for split, entry in splits.items():
        _check(f"{path}: [{split}]", split, entry)
        for name in entry["families"]:
            if name not in loaded:  # a path is taken from the recipe's folder
                loaded[name] = load(path.parent / name if Path(name).suffix else name)
        families = [loaded[name] for name in entry["families"]]
        each, rest = divmod(entry["environments"], len(families))
        counts = [each + (k < rest) for k in range(len(families))]
        requests += requests_for(families, counts, split, entry.get("level"), entry.get("set"))
    return requests


def _check(place: str, split: str, entry: Any) -> None:
    if not isinstance(entry, Mapping):
        raise DataError(f"{place} is not a split: put `{split}` under a heading such as [train]")
    if not NAME.fullmatch(split) or split.lower() == "all":  # as `datasets` demands
        raise DataError(f"{place}: a split's name has only letters, digits and _, and is not `all`")
    for key, value in entry.items():
        if key not in KEYS:
            hint = did_you_mean(key, KEYS, f"a split has {', '.join(KEYS)}")
            raise DataError(f"{place} has an unknown key `{key}`; {hint}")
        bad_list = isinstance(value, list) and set(map(type, value)) != {str}
        if type(value) is not KEYS[key] or bad_list:
            raise DataError(f"{place}: `{key}` must be {KINDS[KEYS[key]]}")
    for key in ("families", "environments"):
        if key not in entry:
            raise DataError(f"{place} lacks `{key}`")
    if entry["environments"] < len(entry["families"]):
        raise DataError(f"{place} has fewer environments than families")
