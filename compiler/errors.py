"""Every error that a user can be shown, and how a place in a spec is printed."""

import re
from collections.abc import Iterable
from difflib import get_close_matches
from typing import Literal

from attrs import define, field, frozen

MAX_ERRORS = 100
MAX_QUOTED = 200  # characters of a source line
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f-\x9f]")  # a terminal would obey these


@frozen(order=True)
class Span:
    line: int
    column: int
    end_line: int
    end_column: int


START = Span(1, 1, 1, 1)


@frozen(order=True)
class Diagnostic:
    span: Span
    message: str
    hint: str = ""
    severity: Literal["error", "warning"] = "error"

    @property
    def line(self) -> int:
        return self.span.line

    @property
    def column(self) -> int:
        return self.span.column

    def render(self, path: str, source: str) -> str:
        """With no hint, it is about the whole file, and takes one line."""
        heading = f"{path}:{self.line}:{self.column}: {self.severity}: {self.message}"
        if not self.hint:
            return heading
        text = source.split("\n")[self.line - 1]
        end = self.span.end_column if self.span.end_line == self.line else len(text) + 1
        skipped = max(0, self.column - MAX_QUOTED // 2) if len(text) > MAX_QUOTED else 0
        quoted = _CONTROL.sub("\ufffd", text[skipped : skipped + MAX_QUOTED])
        lead = "".join(c if c == "\t" else " " for c in text[skipped : self.column - 1])
        carets = "^" * max(1, min(end - self.column, len(quoted) - len(lead)))
        return (
            f"{heading}\n{self.line:>5} | {quoted}\n      | {lead}{carets}\n      hint: {self.hint}"
        )


class Abandoned(Exception):
    """Ends a check early, after an error: to go on would take too long, or only echo it."""


@define
class Report:
    """Collects diagnostics, so that an author sees all of them at once."""

    found: set[Diagnostic] = field(factory=set)

    def error(self, span: Span, message: str, hint: str) -> None:
        self.found.add(Diagnostic(span, message, hint))
        if len(self.found) >= MAX_ERRORS:
            last = max(self.found).span
            self.found.add(Diagnostic(last, f"the check stopped at {MAX_ERRORS} errors"))
            raise Abandoned


def did_you_mean(name: str, known: Iterable[str], otherwise: str = "") -> str:
    by_fold = {candidate.casefold(): candidate for candidate in known}
    close = get_close_matches(name.casefold(), by_fold, n=1)
    return f"did you mean {by_fold[close[0]]}?" if close else otherwise


class VhdError(Exception):
    """The base of every error that is the input's fault, or a stated limit's."""


@define(auto_exc=True)
class CompileError(VhdError):
    diagnostics: list[Diagnostic]
    path: str
    source: str

    def __str__(self) -> str:
        return "\n".join(d.render(self.path, self.source) for d in self.diagnostics)


class LocatedError(VhdError):
    """An error in one instance. The runtime fills in the place and the seed as it passes."""

    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.line = line
        self.path = ""
        self.source_line = ""
        self.seed: int | None = None

    def __str__(self) -> str:
        place = self.path
        if self.line:
            indent = len(self.source_line) - len(self.source_line.lstrip())
            place += f":{self.line}:{indent + 1}"
        text = f"{place}: error: {self.message}" if self.path else self.message
        if self.seed is not None:
            text += f" (seed {self.seed})"
        return f"{text}\n{self.line:>5} | {self.source_line}" if self.source_line else text


class SpecError(LocatedError):
    """The spec fails on an instance: a bad index, a refused default, too few turns."""


class EngineError(LocatedError):
    """No optimum was proved and attained."""

    timed_out = False  # if so, nothing else is tried, or the plan would depend on the load


class NoLegalPlan(LocatedError):
    def __init__(
        self,
        message: str = "no plan is legal: each one breaks a `require`",
        line: int | None = None,
    ) -> None:
        super().__init__(message, line)


class DataError(VhdError):
    """Faulty data, overrides, options or stored files."""


class OptimumBeaten(VhdError):
    """A player did better than the proved optimum, so the instance's scores are unsound."""
