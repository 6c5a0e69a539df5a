"""A compiled spec, and how an error that it raises is traced back to its source."""

import re
from functools import lru_cache
from types import TracebackType
from typing import Any

from vhd.compiler.errors import DataError, LocatedError, SpecError, VhdError
from vhd.runtime.artifacts import Artifacts


class Spec:
    def __init__(self, source: str, path: str) -> None:
        self.source = source.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
        self.path = path
        if found := re.search("[\ud800-\udfff]", source):
            raise DataError(f"{path} is not Unicode text: character {found.start()} is a surrogate")
        self.artifacts = Artifacts(self.source, path)
        self.interface: dict[str, Any] = self.artifacts.interface
        self.name: str = self.interface["name"]
        self.tools: dict[str, Any] = self.interface["actions"] | self.interface["probes"]
        self.sense = 1 if self.interface["maximize"] else -1

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, (type(self), self.source, self.path, self.artifacts.key)

    def source_line(self, line: int) -> str:
        return self.source.split("\n")[line - 1]

    def locate(self, error: ArithmeticError | LocatedError, seed: int | None) -> LocatedError:
        if isinstance(error, LocatedError):
            located = error
        elif isinstance(error, ZeroDivisionError):
            located = SpecError("division by zero")
        elif isinstance(error, OverflowError):
            located = SpecError("a number has grown too large to hold")
        else:
            located = SpecError(str(error))
        located.line = located.line or self.artifacts.line_of(error)
        located.path, located.seed = self.path, seed
        located.source_line = self.source_line(located.line) if located.line else ""
        return located


@lru_cache(maxsize=256)
def _unpickled(kind: type[Spec], source: str, path: str, key: str) -> Spec:
    """A worker loads each spec once, however many jobs name it."""
    spec = kind(source, path)
    if spec.artifacts.key != key:
        raise VhdError(f"{path} was compiled by another release of vhd-play than this process has")
    return spec


class Tracing:
    """Gives each error from emitted code its line and its seed."""

    def __init__(self, spec: Spec, seed: int | None) -> None:
        self.spec, self.seed = spec, seed

    def __enter__(self) -> None:
        pass

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        if isinstance(error, ArithmeticError | LocatedError):
            raise self.spec.locate(error, self.seed) from None
