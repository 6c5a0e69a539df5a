"""The files that an author's commands are pointed at."""

from collections.abc import Iterable
from pathlib import Path

from vhd.compiler.errors import DataError


def specs_under(folder: Path) -> list[Path]:
    """Hidden files and folders are passed over."""
    files = (file for file in sorted(folder.rglob("*.vhd")) if file.is_file())
    return [f for f in files if not any(part[0] == "." for part in f.relative_to(folder).parts)]


def spec_files(paths: Iterable[Path]) -> list[Path]:
    """A folder stands for the specs under it."""
    found = []
    for path in paths:
        inside = specs_under(path) if path.is_dir() else [path]
        if not inside:
            raise DataError(f"there is no .vhd file in {path}")
        found += inside
    return list(dict.fromkeys(found))
