"""Compiles a spec once, caches the result, and loads the emitted modules."""

import hashlib
import json
import linecache
import re
from contextlib import suppress
from functools import cache, cached_property
from importlib.resources import files
from pathlib import Path
from traceback import walk_tb
from types import ModuleType
from typing import Any

from vhd.compiler import compile_source
from vhd.compiler.support.cache import cache_folder
from vhd.runtime.files import write_text

_ORIGIN = re.compile(r"  # line (\d+)$")


@cache
def _compiler_digest() -> bytes:
    digest = hashlib.sha256()
    for package in ("vhd.compiler", "vhd.codegen_templates"):
        root = Path(str(files(package)))
        for path in sorted(root.rglob("*")):
            if path.suffix in (".py", ".lark", ".jinja"):
                digest.update(path.name.encode() + b"\0" + path.read_bytes())
    return digest.digest()


class Artifacts:
    def __init__(self, source: str, path: str) -> None:
        self.key = hashlib.sha256(_compiler_digest() + source.encode()).hexdigest()
        # All of a spec's files in one, so that one rename publishes them together.
        entry = cache_folder() / f"{self.key}.json"
        self.files: dict[str, str] = {}
        with suppress(OSError, ValueError):
            self.files = json.loads(entry.read_bytes())
        if not self.files:
            self.files = compile_source(source, path)
            with suppress(OSError):  # without a writable cache, each run compiles
                entry.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                write_text(entry, json.dumps(self.files))
        self.interface: dict[str, Any] = json.loads(self.files["interface.json"])

    def _load(self, name: str) -> Any:
        module, text, label = ModuleType(name), self.files[name], f"<vhd {self.key[:12]}>/{name}"
        linecache.cache[label] = len(text), None, text.split("\n"), label
        exec(compile(text, label, "exec"), module.__dict__)
        return module

    @cached_property
    def replay(self) -> Any:
        return self._load("replay.py")

    @cached_property
    def dp(self) -> Any:
        return self._load("dp.py")

    @cached_property
    def model(self) -> Any:
        return self._load("model.py")

    def line_of(self, error: BaseException) -> int | None:
        """The line of the spec that was running when `error` was raised."""
        for frame, number in reversed(list(walk_tb(error.__traceback__))):
            owner, _, name = frame.f_code.co_filename.rpartition("/")
            is_ours = owner == f"<vhd {self.key[:12]}>"
            if is_ours and (found := _ORIGIN.search(self.files[name].split("\n")[number - 1])):
                return int(found[1])
        return None
