"""Opens a dataset lazily. Its specs are compiled afresh: no code in it is ever run."""

import json
import re
from collections.abc import Iterator
from os import PathLike
from pathlib import Path

from vhd.compiler.errors import DataError, SpecError
from vhd.runtime.calls import Malformed
from vhd.runtime.datasets.manifest import Part, digest, read_manifest
from vhd.runtime.datasets.rows import find_row, id_of, restore
from vhd.runtime.family import Family
from vhd.runtime.files import read_text
from vhd.runtime.instance import Instance
from vhd.runtime.skins.skin import Skin, checked, restored


def open_dataset(folder: str | PathLike[str]) -> "Dataset":
    return Dataset(Path(folder))


class Dataset:
    """A sequence of instances, which can also be looked up by id."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.manifest = folder, read_manifest(folder)
        if not self.manifest.complete:
            raise DataError(
                f"{folder} is unfinished: the same `vhd generate`, without --overwrite, resumes it"
            )
        self._families: dict[str, Family] = {}
        self._skins: dict[str, dict[str, Skin]] = {}
        self._checked: set[tuple[str, str]] = set()
        self._whole: set[str] = set()  # the files that are known to end with their last row

    def __len__(self) -> int:
        return sum(part.count for part in self.manifest.parts)

    def __iter__(self) -> Iterator[Instance]:
        return (self[key] for key in self.ids())

    def ids(self, split: str | None = None) -> Iterator[str]:
        for part in self.manifest.parts:
            if split in (None, part.split):
                yield from (id_of(part, number) for number in range(part.count))

    def __getitem__(self, key: int | str) -> Instance:
        if isinstance(key, str):
            number = key.rpartition("-")[2]
            for part in self.manifest.parts if re.fullmatch("[0-9]{1,18}", number) else ():
                if int(number) < part.count and id_of(part, int(number)) == key:
                    return self._read(part, int(number))
            example = next(self.ids(), "")
            raise DataError(
                f"{self.folder} has no environment {key[:200]!r}; ids look like {example}"
            )
        position = key + len(self) if key < 0 else key
        for part in self.manifest.parts:
            if 0 <= position < part.count:
                return self._read(part, position)
            position -= part.count
        raise IndexError(f"{self.folder} has {len(self)} environments, and none at {key}")

    def family(self, name: str) -> Family:
        if name not in self._families:
            part = next((part for part in self.manifest.parts if part.family == name), None)
            if part is None:
                raise DataError(f"{self.folder} has no family {name!r}")
            source = self._unchanged(part.spec_file, part.spec_sha256)
            self._families[name] = Family(source, str(self.folder / part.spec_file))
        return self._families[name]

    def _unchanged(self, name: str, sha256: str | None) -> str:
        text = read_text(self.folder / name)
        if digest(text) != sha256:
            raise DataError(f"{self.folder / name} has changed since the dataset was generated")
        return text

    def _skin(self, part: Part, key: str) -> Skin:
        path = self.folder / part.skins_file
        if part.file not in self._skins:
            stored = json.loads(self._unchanged(part.skins_file, part.skins_sha256))
            self._skins[part.file] = {each["id"]: restored(each, path) for each in stored}
        skin = self._skins[part.file][key]
        if (part.file, key) not in self._checked:
            checked(skin, self.family(part.family), path)
            self._checked.add((part.file, key))
        return skin

    def _line(self, part: Part, number: int) -> bytes:
        path = self.folder / part.file
        try:
            with path.open("rb") as stream:
                if part.file not in self._whole:
                    last = find_row(stream, part.count - 1, part.count)
                    if not last.rstrip().endswith(b"}") or any(map(bytes.strip, stream)):
                        raise DataError(f"{path} is damaged: it does not end at row {part.count}")
                    self._whole.add(part.file)
                line = find_row(stream, number, part.count)
        except OSError as error:
            raise DataError(f"cannot read {path}: {error.strerror}") from None
        if not line:
            raise DataError(f"{path} is damaged: it lacks the row {id_of(part, number)}")
        return line

    def _read(self, part: Part, number: int) -> Instance:
        family, line = self.family(part.family), self._line(part, number)
        try:
            row = json.loads(line)
            if row["id"] != id_of(part, number):
                raise ValueError(f"it holds {row['id']}")
            return restore(family, row, self._skin(part, row["skin"]) if row["skin"] else None)
        except (ValueError, LookupError, TypeError, Malformed, DataError, SpecError) as error:
            place = f"{self.folder / part.file}:{number + 1}"
            raise DataError(f"{place}: this row is damaged: {error}") from None
