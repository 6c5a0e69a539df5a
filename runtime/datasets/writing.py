"""Generates a dataset. Rows are appended in order, so a run that was stopped can resume."""

import json
import os
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from itertools import islice
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from vhd.compiler.errors import DataError
from vhd.runtime.datasets.manifest import CARD, MANIFEST, Manifest, Part, digest, read_manifest
from vhd.runtime.datasets.reading import Dataset
from vhd.runtime.datasets.rows import id_of, make_row
from vhd.runtime.family import Family, checked_seed, load, random_seed
from vhd.runtime.files import locked, write_text
from vhd.runtime.problem import Problem
from vhd.runtime.skins.skin import Skin, open_skins
from vhd.runtime.skins.variety import Need, shared_out
from vhd.runtime.workers import Workers, in_order

Progress = Callable[[int], None]  # told how many more rows are done


class Request(NamedTuple):
    family: Family
    count_: int
    split: str = "train"
    level: str | None = None
    overrides: Mapping[str, object] | None = None


def generate(
    specs: Iterable[Family | str | PathLike[str]],
    count: int,
    folder: str | PathLike[str],
    *,
    seed: int | None = None,
    level: str | None = None,
    overrides: Mapping[str, object] | None = None,
    skins: str | PathLike[str] | None = None,
    plain: bool = False,
    workers: Workers = 1,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> Dataset:
    """Writes `count` admitted environments of each spec. An override applies where it fits.

    Unless `plain`, they are dressed: from the folder `skins`, else from the shipped bank, else in
    the spec's own words.
    """
    if isinstance(specs, Family | str | PathLike):
        specs = [specs]
    families = [spec if isinstance(spec, Family) else load(spec) for spec in specs]
    requests = requests_for(families, [count] * len(families), "train", level, overrides)
    return write_dataset(requests, Path(folder), seed, skins, plain, workers, overwrite, progress)


def requests_for(
    families: Sequence[Family],
    counts: Sequence[int],
    split: str,
    level: str | None,
    overrides: Mapping[str, object] | None,
) -> list[Request]:
    def own(family: Family) -> dict[str, object]:
        # A key that no family has stays, so that it is reported.
        return {
            key: value
            for key, value in (overrides or {}).items()
            if family.declares(key) or not any(other.declares(key) for other in families)
        }

    return [Request(each, count, split, level, own(each)) for each, count in zip(families, counts)]


def write_dataset(
    requests: Sequence[Request],
    folder: Path,
    seed: int | None,
    skins: str | PathLike[str] | None,
    plain: bool,
    workers: Workers,
    overwrite: bool,
    progress: Progress | None,
) -> Dataset:
    chosen = random_seed() if seed is None else checked_seed(seed)
    families = {request.family.name: request.family for request in requests}
    offered = _offered(families, skins, plain)
    parts = [_part(request, chosen, offered[request.family.name], plain) for request in requests]
    manifest = Manifest(str(chosen), parts)
    files = Counter(part.file.casefold() for part in manifest.parts)
    for request, part in zip(requests, manifest.parts):
        if files[part.file.casefold()] > 1 or families[part.family].source != request.family.source:
            raise DataError(f"the family {part.family} is given twice: rename or drop one")
    advice = ""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with locked(folder):
            manifest = _claim(folder, manifest, seed is not None, overwrite)
            advice = ". Finished rows are kept, and the same command resumes"
            advice += " if you leave out --overwrite" * overwrite
            if not (folder / CARD).exists():  # people add to it before they publish
                write_text(folder / CARD, manifest.card())
            needs = [Need(part.family, part.split, part.count) for part in manifest.parts]
            worn = shared_out(needs, offered, int(manifest.seed))
            for part, own in zip(manifest.parts, worn):
                write_text(folder / part.spec_file, families[part.family].source)
                _store_skins(folder, part, own)
            _fill(folder, manifest, families, worn, workers, progress or (lambda count: None))
            manifest.complete = True
            manifest.write(folder)
    except OSError as error:
        raise DataError(f"cannot write to {folder}: {error.strerror}{advice}") from None
    return Dataset(folder)


def _offered(
    families: Mapping[str, Family], folder: str | PathLike[str] | None, plain: bool
) -> dict[str, list[Skin]]:
    if plain and folder is not None:
        raise DataError("plain environments wear no skin: give --plain or --skins, not both")
    own = {name: open_skins(each, folder) if folder else [] for name, each in families.items()}
    if folder and not any(own.values()):
        raise DataError(f"{folder} has no skin for {' or '.join(families)}: run `vhd dress` first")
    return {name: [] if plain else own[name] or open_skins(families[name]) for name in families}


def _store_skins(folder: Path, part: Part, skins: Sequence[Skin]) -> None:
    if skins:
        text = json.dumps([skin.stored() for skin in skins], ensure_ascii=False) + "\n"
        write_text(folder / part.skins_file, text)
        part.skins_sha256 = digest(text)
        domains = Counter(skins[number % len(skins)].domain for number in range(part.count))
        part.domains = dict(sorted(domains.items()))


def _part(request: Request, seed: int, offered: Sequence[Skin], plain: bool) -> Part:
    family, count, split, level, overrides = request
    if isinstance(count, bool) or not isinstance(count, Integral) or count < 1:
        raise DataError(f"the number of environments is a whole number from 1, not {count!r}")
    given = dict(family.checked_overrides(overrides))
    data = Problem(family, given, seed, level).data()  # reports bad options before any file exists
    offer = digest(json.dumps([skin.stored() for skin in offered])) if offered else None
    overrides = {key: data[key] for key in given}
    spec = digest(family.source)
    return Part(family.name, split, int(count), level, overrides, spec, bool(plain), offer)


def _claim(folder: Path, wanted: Manifest, seed_given: bool, overwrite: bool) -> Manifest:
    """The manifest to work to: the one in the folder, if this run continues it."""
    ours: set[str] = set()
    if (folder / MANIFEST).exists():
        found = read_manifest(folder)
        same_seed = found.seed == wanted.seed if seed_given else not found.complete
        if found.parts == wanted.parts and same_seed and not overwrite:
            return found
        paths = [folder / part.file for part in found.parts]
        if not overwrite and any(path.exists() and path.stat().st_size for path in paths):
            raise DataError(f"{folder} holds another dataset: choose a new folder, or --overwrite")
        ours = found.files()
    if foreign := sorted(name for name in wanted.files() - ours if (folder / name).exists()):
        raise DataError(f"{folder / foreign[0]} is not part of a dataset: choose another folder")
    if ours:  # marked first, so that a run stopped here leaves nothing that looks whole
        found.complete = False
        found.write(folder)
    for name in ours - {MANIFEST}:
        (folder / name).unlink(missing_ok=True)
    wanted.write(folder)
    return wanted


def _fill(
    folder: Path,
    manifest: Manifest,
    families: dict[str, Family],
    worn: list[list[Skin]],
    workers: Workers,
    progress: Progress,
) -> None:
    kept = [_keep_whole_rows(folder / part.file, part) for part in manifest.parts]
    progress(sum(kept))
    jobs = (
        (
            families[part.family],
            part,
            own[number % len(own)] if own else None,
            manifest.seed,
            number,
        )
        for part, own, done in zip(manifest.parts, worn, kept)
        for number in range(done, part.count)
    )
    with closing(in_order(make_row, jobs, workers)) as rows:
        for part, done in zip(manifest.parts, kept):
            redraws = Counter(part.redraws)
            with (folder / part.file).open("ab") as stream:
                for line, causes in islice(rows, part.count - done):
                    stream.write(line)
                    stream.flush()
                    redraws.update(causes)
                    progress(1)
                os.fsync(stream.fileno())
            part.redraws = dict(sorted(redraws.items()))


def _keep_whole_rows(path: Path, part: Part) -> int:
    """Cuts the file after its last sound row, and counts the redraws of those before."""
    count = size = 0
    redraws = Counter[str]()
    with path.open("a+b") as stream:
        stream.seek(0)
        for line in islice(stream, part.count):
            try:
                row = json.loads(line)
                if not line.endswith(b"\n") or row["id"] != id_of(part, count):
                    break
                redraws.update(json.loads(row["redraws"]))
            except (ValueError, LookupError, TypeError):
                break
            count, size = count + 1, size + len(line)
        stream.truncate(size)
    part.redraws = redraws
    return count
