"""The player's Python tool: Monty, in worker processes that are handed nothing but the code."""

import atexit
import os
import re
import sys
import threading
from typing import TYPE_CHECKING, Any

from vhd.compiler.errors import VhdError

if TYPE_CHECKING:
    from pydantic_monty import Monty, MontySession

SECONDS = 10
MEGABYTES = 256
MAX_CODE = 100_000
MAX_OUTPUT = 8_000
MAX_KEPT = 1_000_000  # bytes of variables that an episode holds between calls

DESCRIPTION = (
    "Run Python, and see what it prints and its last expression. Free. Variables are kept between "
    "calls. It cannot reach the other tools, files or the network, so paste in the numbers you "
    "need. It is a subset of Python: it has math, itertools, functools, collections, bisect, "
    "statistics, random, json and re, but no numpy, scipy, solvers, heapq, fractions or operator, "
    "no `yield` or `del`, and no built-in method as a value (write `key=lambda k: d[k]`, not "
    f"`key=d.get`). Limits: {SECONDS} seconds, {MEGABYTES} MB, {MAX_OUTPUT:,} characters of output."
)

_pools: dict[int, "Monty"] = {}  # by process, since a forked child cannot use its parent's
_starting = threading.Lock()


def _pool() -> "Monty":
    from pydantic_monty import Monty

    with _starting:
        if os.getpid() not in _pools:
            # On CPU time, a busy machine does not cut a player's computation short.
            pool = Monty(
                execution_clock="cpu" if sys.platform == "linux" else "wall",
                request_timeout=30 * SECONDS,
            )
            _pools[os.getpid()] = pool.__enter__()
            atexit.register(_close)
        return _pools[os.getpid()]


def _close() -> None:
    if pool := _pools.pop(os.getpid(), None):
        pool.__exit__(None, None, None)


class Sandbox:
    """One episode's Python. Between calls it holds bytes, not a process, so it needs no closing."""

    def __init__(self) -> None:
        self._kept = b""
        self._printed = ""

    def run(self, code: str) -> dict[str, Any]:
        from pydantic_monty import MontyError

        if len(code) > MAX_CODE:
            return {"error": f"The code is longer than {MAX_CODE:,} characters."}
        fenced = re.fullmatch(r"```\w*\n(.*)```", code.strip(), re.DOTALL)
        self._printed = ""
        try:
            report = self._feed(fenced[1] if fenced else code)
        except (MontyError, OSError, RuntimeError) as error:
            raise VhdError(f"the Python tool cannot run: {error}") from None
        output = self._printed[:MAX_OUTPUT] + "\n[cut short]" * (len(self._printed) > MAX_OUTPUT)
        return {"output": output, **report}

    def _print(self, stream: str, text: str) -> None:
        self._printed += text[: MAX_OUTPUT + 1 - len(self._printed)]

    def _show(self, session: "MontySession", value: object) -> None:
        """The last expression is written out under the limits, since it may be vast."""
        from pydantic_monty import MontyRuntimeError

        try:
            session.feed_run("print(repr(_))", inputs={"_": value}, print_callback=self._print)
        except MontyRuntimeError as error:
            if not isinstance(error.exception(), RuntimeError):
                raise
            self._print("stdout", "[use print() to see this value]\n")  # it cannot be sent back

    def _feed(self, code: str) -> dict[str, str]:
        from pydantic_monty import MontyError, MontyRuntimeError, MontySyntaxError

        report = {}
        with _pool().checkout(
            limits={"max_feed_duration_secs": SECONDS, "max_memory": MEGABYTES * 2**20},
            os_policy={"sleep": "zero", "random_start": {"seed": 0}},
        ) as session:
            if self._kept:
                session.load_session(self._kept)
            try:
                try:
                    value = session.feed_run(code, print_callback=self._print)
                    if value is not None:
                        self._show(session, value)
                except (MontyRuntimeError, MontySyntaxError) as error:
                    report["error"] = error.display()[-MAX_OUTPUT // 4 :]
                    if isinstance(error.exception(), TimeoutError | MemoryError):
                        return report | {"note": "What this call defined is not kept."}
                kept = session.dump()
            except (MontyError, ValueError, TypeError) as error:
                return {"error": f"Python stopped: {str(error)[:200]}"}
        if len(kept) > MAX_KEPT:
            return report | {"note": "What this call defined is too large to be kept."}
        self._kept = kept
        return report
