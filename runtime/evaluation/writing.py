"""Starts a run, or carries on the one in a folder if it is the same player's."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from attrs import asdict, define

from vhd.compiler.errors import DataError
from vhd.runtime.datasets.reading import Dataset
from vhd.runtime.evaluation.jobs import Key
from vhd.runtime.evaluation.records import SERVER_ERROR, Record
from vhd.runtime.evaluation.runs import (
    EPISODES,
    FORMAT,
    MANIFEST,
    RunManifest,
    fingerprint,
    open_run,
    read_manifest,
)
from vhd.runtime.files import locked, write_text
from vhd.runtime.journal import Journal, Row, drop_rows


@define
class RunWriter:
    journal: Journal
    done: set[Key]

    def add(self, row: Row) -> None:
        self.journal.append(row)
        self.done.add((row["id"], row["form"], row["rollout"]))


@contextmanager
def writing_run(
    folder: Path,
    dataset: Dataset,
    player: str,
    settings: dict[str, Any],
    wanted: Iterable[Key] = (),
    overwrite: bool = False,
) -> Iterator[RunWriter]:
    """Starts a run, or continues the one in the folder. `wanted` are the episodes to be played."""
    wanted, path = set(wanted), folder / EPISODES
    place = Path(os.path.relpath(dataset.folder.resolve(), folder.resolve())).as_posix()
    manifest = RunManifest(player, json.loads(json.dumps(settings)), place, fingerprint(dataset), 0)
    with ExitStack() as stack:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            stack.enter_context(locked(folder))
            kept = _claim(folder, manifest, overwrite)
            manifest.planned = len(wanted | {record.key for record in kept})
            content = FORMAT.stamped(asdict(manifest))
            write_text(folder / MANIFEST, json.dumps(content, indent=2) + "\n")
        except OSError as error:
            raise DataError(f"cannot write to {folder}: {error.strerror}") from None
        again = wanted & {record.key for record in kept if record.ending == SERVER_ERROR}
        if again:
            drop_rows(path, lambda row: (row["id"], row["form"], row["rollout"]) in again)
        yield RunWriter(stack.enter_context(Journal(path)), {r.key for r in kept} - again)


def _claim(folder: Path, wanted: RunManifest, overwrite: bool) -> list[Record]:
    """The records that the new run carries on from."""
    path = folder / EPISODES
    if not (folder / MANIFEST).exists():
        if path.exists():
            raise DataError(f"{path} is not part of a run: choose another folder")
        return []
    found = read_manifest(folder)
    records = [] if overwrite else open_run(folder).records
    # A run that got nothing from its server, as after a misspelt model, holds nothing to lose.
    if all(record.ending == SERVER_ERROR and not record.turns for record in records):
        path.unlink(missing_ok=True)
        return []
    if difference := _difference(found, wanted):
        raise DataError(f"{folder} holds a run {difference}: choose a new folder, or --overwrite")
    return records


def _difference(found: RunManifest, wanted: RunManifest) -> str | None:
    if found.dataset_sha256 != wanted.dataset_sha256:
        return "on another dataset"
    if found.player != wanted.player:
        return f"by {found.player}, not {wanted.player}"
    for name in found.settings | wanted.settings:
        before, now = (json.dumps(m.settings.get(name), sort_keys=True) for m in (found, wanted))
        if before != now:
            return f"with {name.replace('_', ' ')} {before}, not {now}"
    return None
