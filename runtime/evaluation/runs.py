"""A run on disk: `run.json`, and `episodes.jsonl` with one row an episode."""

import hashlib
import os
from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import Any

from attrs import define, field, frozen
from attrs.validators import instance_of

from vhd.compiler.errors import DataError
from vhd.runtime.datasets.reading import Dataset, open_dataset
from vhd.runtime.evaluation.jobs import Key
from vhd.runtime.evaluation.records import Record
from vhd.runtime.files import read_json
from vhd.runtime.journal import read_journal
from vhd.runtime.messages import Message
from vhd.runtime.stored import Format

FORMAT = Format("run", version=1)
MANIFEST = "run.json"
EPISODES = "episodes.jsonl"


@define
class RunManifest:
    player: str = field(validator=instance_of(str))
    settings: dict[str, Any] = field(validator=instance_of(dict))  # all that bears on a score
    dataset: str = field(validator=instance_of(str))  # its path, from the run's folder
    dataset_sha256: str = field(validator=instance_of(str))
    planned: int = field(validator=instance_of(int))


def fingerprint(dataset: Dataset) -> str:
    """The same wherever the dataset lies, and whatever line ends it was checked out with."""
    digest = hashlib.sha256()
    for part in dataset.manifest.parts:
        digest.update(part.spec_sha256.encode())
        try:
            with (dataset.folder / part.file).open("rb") as stream:
                for line in stream:
                    digest.update(line.strip())
        except OSError as error:
            raise DataError(f"cannot read {error.filename}: {error.strerror}") from None
    return digest.hexdigest()


def open_run(folder: str | PathLike[str]) -> "Run":
    path = Path(folder)
    manifest, records = read_manifest(path), (record for record, _ in _episodes(path))
    return Run(path, manifest, sorted(records, key=lambda record: record.key))


@frozen
class Run:
    folder: Path
    manifest: RunManifest
    records: list[Record] = field(repr=False)

    @property
    def name(self) -> str:
        """Its folder as it was given, or the folder's own name if that was a long way round."""
        is_plain = (
            self.folder.name and not self.folder.is_absolute() and ".." not in self.folder.parts
        )
        return self.folder.as_posix() if is_plain else self.folder.resolve().name

    @property
    def missing(self) -> int:
        """Episodes that were asked for, and have no row yet."""
        return max(0, self.manifest.planned - len(self.records))

    def episodes(self) -> Iterator[tuple[Record, list[Message]]]:
        """Each stored record with its transcript, read one at a time."""
        return _episodes(self.folder)

    def dataset(self, folder: Path | None = None) -> Dataset:
        """The dataset that was played, from where it then was or from `folder`."""
        path = folder or Path(os.path.normpath(self.folder.resolve() / self.manifest.dataset))
        if not (folder or path.is_dir()):
            raise DataError(f"the dataset of {self.folder} is no longer at {path}: give --dataset")
        dataset = open_dataset(path)
        if fingerprint(dataset) != self.manifest.dataset_sha256:
            raise DataError(
                f"{path} is not the dataset that {self.folder} played: give that with --dataset"
            )
        return dataset


def _episodes(folder: Path) -> Iterator[tuple[Record, list[Message]]]:
    path, seen = folder / EPISODES, set[Key]()
    for number, row in enumerate(read_journal(path), 1):
        try:
            record = Record.of(row)
            _check_messages(row["transcript"])
            if record.key in seen:
                raise ValueError("an earlier row holds the same episode")
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else error.args[0]
            raise DataError(f"{path}: row {number} is damaged: {cause}") from None
        seen.add(record.key)
        yield record, row["transcript"]


def _check_messages(messages: Any) -> None:
    for message in messages:
        texts = [message["role"], message["content"]]
        for call in message.get("tool_calls") or ():
            texts += [call["id"], call["function"]["name"], call["function"]["arguments"]]
        if not all(isinstance(text, str) for text in texts):
            raise TypeError("a message holds something other than text")


def read_manifest(folder: Path) -> RunManifest:
    path = folder / MANIFEST
    if not path.is_file():
        raise DataError(f"{folder} is not a run: it has no {MANIFEST}")
    with FORMAT.reading(read_json(path), path) as content:
        return RunManifest(**content)
