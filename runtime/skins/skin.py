"""A skin, and the folders that hold them: one file a skin, under its family's name."""

import json
import re
from importlib.resources import files
from os import PathLike
from pathlib import Path
from typing import Any

from attrs import asdict, field, frozen
from attrs.validators import deep_iterable, instance_of, matches_re, optional

from vhd.compiler.errors import DataError
from vhd.runtime.files import read_json, read_text
from vhd.runtime.skins.checks import faults, slots_of
from vhd.runtime.spec import Spec
from vhd.runtime.stored import Format

FORMAT = Format("skin", version=1)


@frozen
class Attempt:
    """One reply of the model's."""

    digest: str = field(validator=instance_of(str))
    tokens: int = field(validator=instance_of(int))
    counted: bool  # by the server. Otherwise `tokens` is an estimate
    faults: list[str] = field(validator=deep_iterable(instance_of(str), instance_of(list)))


@frozen
class Skin:
    id: str = field(validator=matches_re(r"[\w-]+"))
    family: str = field(validator=instance_of(str))
    domain: str = field(validator=instance_of(str))
    # Its digest, title and address: never its text.
    passage: dict[str, str] | None = field(validator=optional(instance_of(dict)))
    written_by_model: str = field(validator=instance_of(str))
    attempts: list[Attempt] = field(repr=False)
    content: Any = field(repr=False)  # until the skin is admitted, the text of the last reply

    @property
    def source(self) -> str:
        """Skins with one source belong in one split."""
        return str((self.passage or {}).get("sha256", self.id))

    def stored(self) -> dict[str, Any]:
        attempts = list(map(asdict, self.attempts))
        return FORMAT.stamped(asdict(self, recurse=False) | {"attempts": attempts})

    def to_text(self) -> str:
        return json.dumps(self.stored(), indent=1, ensure_ascii=False) + "\n"


def restored(stored: object, where: Path) -> Skin:
    with FORMAT.reading(stored, where) as fields:
        fields["attempts"] = [Attempt(**each) for each in fields["attempts"]]
        return Skin(**fields)


def read_skin(path: Path) -> Skin:
    return restored(read_json(path), path)


def checked(skin: Skin, spec: Spec, where: object) -> Skin:
    if found := faults(skin.content, spec, stored=True):
        raise DataError(f"{where} does not fit the family {spec.name}: {'; '.join(found[:3])}")
    return skin


def bank() -> Path:
    return Path(str(files("vhd.specs"))) / "skins"


def skin_files(folder: Path, family: str) -> list[Path]:
    return sorted(path for path in (folder / family).glob("*.json") if path.name[0] != ".")


def open_skins(spec: Spec, folder: str | PathLike[str] | None = None) -> list[Skin]:
    """A family's skins in a folder that `vhd dress` wrote, or else in the shipped bank."""
    if folder is None:
        return _from_bank(spec)
    if not Path(folder).is_dir():
        raise DataError(f"{folder} is not a folder of skins")
    found: dict[str, Skin] = {}
    for path in skin_files(Path(folder), spec.name):
        skin = checked(read_skin(path), spec, path)
        if found.setdefault(skin.id, skin) != skin:
            raise DataError(f"{path} has the id of another skin, {skin.id}: give it its own")
    return list(found.values())


def _from_bank(spec: Spec) -> list[Skin]:
    """An edited copy of a shipped family gets its skins only while their prose stays true."""
    skins = list(map(read_skin, skin_files(bank(), spec.name)))
    original = bank().parent / f"{spec.name}.vhd"
    if not skins or (source := read_text(original)) == spec.source:
        return skins
    if _mechanism(spec) != _mechanism(Spec(source, str(original))):
        return []
    return [skin for skin in skins if not faults(skin.content, spec, stored=True)]


def _mechanism(spec: Spec) -> list[str]:
    """The lines of the rules, without descriptions or numbers."""
    return sorted(re.sub(r"\b\d+(\.\d+)?\b", "", slots_of(spec)["rules"]).splitlines())
