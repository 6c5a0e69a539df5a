"""Reads users' files, and writes ours so that a reader never sees half of one."""

import json
import os
import secrets
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from vhd.compiler.errors import DataError

LOCK = ".vhd-lock"
SCRATCH = f".*.{'[0-9a-f]' * 12}.tmp"  # the names that `write_text` uses


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise DataError(
            f"{path} is not UTF-8 text (byte {error.start}): save it as UTF-8"
        ) from None
    except OSError as error:
        raise DataError(f"cannot read {path}: {error.strerror}") from None


def read_json(path: Path) -> Any:
    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for key, value in pairs:
            if found.setdefault(key, value) != value and found[key] is not value:
                raise DataError(f"{path}: `{key}` is given twice, with different values")
        return found

    try:
        return json.loads(read_text(path), object_pairs_hook=unique)
    except json.JSONDecodeError as error:
        found = error.doc[error.pos : error.pos + 20].partition("\n")[0]
        raise DataError(
            f"{path}:{error.lineno}:{error.colno}: not JSON: {error.msg.removesuffix(' at')}, at "
            + (f"{found!r}. JSON has no comments or trailing commas" if found else "the end")
        ) from None
    except (ValueError, RecursionError) as error:
        raise DataError(f"{path}: not JSON that can be read: {error}") from None


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise DataError(f"{path}: not TOML: {error}") from None


def write_text(path: Path, text: str) -> None:
    scratch = path.with_name(f".{path.name}.{secrets.token_hex(6)}.tmp")
    try:
        with scratch.open("w", encoding="utf-8", newline="\n") as stream:
            stream.write(text)
            stream.flush()
            os.fsync(stream.fileno())
        scratch.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None  # not the scratch file
    finally:
        with suppress(OSError):
            scratch.unlink()


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keeps a second run from writing to a folder. The lock dies with its process."""
    from filelock import FileLock, Timeout

    path = folder / LOCK
    try:
        with FileLock(path, timeout=0):
            try:
                for scratch in folder.glob(SCRATCH):  # left by a run that was killed
                    scratch.unlink(missing_ok=True)
                yield
            finally:
                with suppress(OSError):
                    path.unlink()
    except Timeout:
        raise DataError(f"another run is writing to {folder}") from None
