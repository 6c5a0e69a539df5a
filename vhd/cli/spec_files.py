"""The files that an author's commands are pointed at."""

from collections.abc import Iterable
from pathlib import Path

from vhd.compiler.errors import DataError


def spec_files(paths: Iterable[Path]) -> list[Path]:
    """A folder stands for the specs under it, but for those in hidden folders."""
    found = []
    for path in paths:
        if not path.is_dir():
            found.append(path)
            continue
        inside = [
            file
            for file in sorted(path.rglob("*.vhd"))
            if file.is_file() and not any(p.startswith(".") for p in file.relative_to(path).parts)
        ]
        if not inside:
            raise DataError(f"there is no .vhd file in {path}")
        found += inside
    return list(dict.fromkeys(found))
