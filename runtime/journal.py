"""Append-only JSON Lines. A kill or a full disk costs at most the row being written."""

import json
import os
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import filterfalse
from pathlib import Path
from typing import Any, Self

from vhd.compiler.errors import DataError

Row = dict[str, Any]

_SYNC_SECONDS = 1.0  # a kill loses nothing; this bounds what a power cut can


def read_journal(path: Path) -> Iterator[Row]:
    """The whole rows, lazily. It is safe while another process appends."""
    return (row for row, _ in _scan(path))


def _scan(path: Path) -> Iterator[tuple[Row, int]]:
    """Each row, and the offset where its line ends."""
    try:
        with path.open("rb") as stream:
            for number, line in enumerate(stream, 1):
                if not line.strip():
                    continue
                try:
                    row = json.loads(line)
                except (ValueError, RecursionError):
                    if not line.endswith(b"\n"):
                        return  # the write that was interrupted
                    row = None
                if not isinstance(row, dict):
                    raise DataError(f"{path}:{number}: this row is damaged: mend or delete it")
                yield row, stream.tell()
    except FileNotFoundError:
        return
    except OSError as error:
        raise DataError(f"cannot read {path}: {error.strerror}") from None


def drop_rows(path: Path, unwanted: Callable[[Row], bool]) -> None:
    """Rewrites a closed journal without some rows. If that is interrupted, all of them stay."""
    scratch = path.with_name(f".{path.name}.tmp")
    try:
        with _writing(path):
            scratch.unlink(missing_ok=True)
            with Journal(scratch) as kept:
                for row in filterfalse(unwanted, read_journal(path)):
                    kept.append(row)
            scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise DataError(
            f"cannot write to {path}: {error.strerror}. Finished rows are kept, and the same "
            "command resumes"
        ) from None


class Journal:
    """Use it in `with`, under `files.locked`. It appends after the last whole row."""

    def __init__(self, path: Path) -> None:
        self.path = path
        end = max((end for _, end in _scan(path)), default=0)
        with _writing(self.path):
            self._stream = path.open("a+b", buffering=0)
            self._stream.truncate(end)
            self._stream.seek(max(0, end - 1))
            if self._stream.read(1) not in (b"", b"\n"):
                self._stream.write(b"\n")
        self._synced = time.monotonic()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        with _writing(self.path), self._stream:
            os.fsync(self._stream.fileno())

    def append(self, row: Mapping[str, object]) -> None:
        line = memoryview(json.dumps(row, separators=(",", ":"), allow_nan=False).encode() + b"\n")
        with _writing(self.path):
            start = self._stream.seek(0, os.SEEK_END)
            try:
                while line:
                    line = line[self._stream.write(line) :]
            except BaseException:
                with suppress(OSError):  # so that a later, shorter row does not follow half of this
                    self._stream.truncate(start)
                raise
            if time.monotonic() - self._synced > _SYNC_SECONDS:
                os.fsync(self._stream.fileno())
                self._synced = time.monotonic()
