"""The header that every stored file carries, so that a foreign or newer one is refused by name."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from attrs import frozen

from vhd.compiler.errors import DataError


@frozen
class Format:
    kind: str
    version: int

    def stamped(self, content: Mapping[str, Any]) -> dict[str, Any]:
        return {"format": f"vhd-{self.kind}", "version": self.version, **content}

    @contextmanager
    def reading(self, stored: object, where: Path) -> Iterator[dict[str, Any]]:
        """Gives the content. If the block cannot make sense of it, the file is damaged."""
        if not isinstance(stored, dict) or stored.get("format") != f"vhd-{self.kind}":
            raise DataError(f"{where} is not a vhd-play {self.kind} file")
        if type(version := stored.get("version")) is not int or version < 1:
            raise DataError(f"{where} is damaged: it has no format version")
        if version != self.version:
            raise DataError(
                f"{where} has format version {version}, and this release reads {self.version}: "
                "upgrade vhd-play"
            )
        try:
            yield {key: value for key, value in stored.items() if key not in ("format", "version")}
        except KeyError as error:
            raise DataError(f"{where} is damaged: it lacks {error}") from None
        except (AttributeError, TypeError, ValueError) as error:
            raise DataError(f"{where} is damaged: {error.args[0]}") from None
