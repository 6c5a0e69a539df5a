"""Values as JSON holds them, with members by name, to and from values as emitted code does."""

import json
import re
import reprlib
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import islice
from numbers import Integral, Real

from vhd.compiler.errors import did_you_mean
from vhd.compiler.support.numbers import Value

MAX_TEXT = 2_000_000  # characters in an argument that arrives as a string
MAX_HINTED = 1000  # members that are searched for one like a misspelt name
EXPECTED = {"bool": "true or false", "int": "a whole number", "real": "a finite number"}
# What needs no reading: a value of just this type, between these.
_PLAIN: dict[str, tuple[type, Value, Value]] = {
    "bool": (bool, -1, 2),
    "int": (int, -(10**9), 10**9),
    "real": (float, -1e300, 1e300),
}
_NUMBER = re.compile(r"[+-]?(\d{1,300}(\.\d{0,300})?|\.\d{1,300})([eE][+-]?\d{1,4})?", re.ASCII)


class Misfit(Exception):
    """Its hint is slow to find, and a caller may have another way to read the value."""

    def __init__(self, expected: str, found: str, hint: Callable[[], str] = str) -> None:
        self.expected, self.found, self.hint = expected, found, hint
        self.cell: list[object] = []

    def about(self, name: str) -> str:
        cell, hint = f"[{', '.join(map(str, self.cell))}]" if self.cell else "", self.hint()
        found = f"{self.found}; {hint}" if hint else self.found
        return f"`{name}{cell}`: expected {self.expected}, but got {found}"


class _Brief(reprlib.Repr):
    def repr_int(self, x: int, level: int) -> str:
        return "a huge number" if x.bit_length() > 200 else super().repr_int(x, level)


def quoted(value: object) -> str:
    return json.dumps(value) if value is None or isinstance(value, bool) else _Brief().repr(value)


def unwrapped(value: object) -> object:
    """What a string that holds JSON, even twice over, stands for. Anything else is unchanged."""
    for _ in range(2):
        if isinstance(value, str) and len(value) <= MAX_TEXT:
            try:
                value = json.loads(value)
            except (ValueError, RecursionError):
                break
    return value


class Sets:
    """The members of an instance's sets."""

    def __init__(self) -> None:
        self.ranges: dict[str, range] = {}
        self.named: dict[str, list[str]] = {}  # the sets whose names were given
        self._labels: dict[str, Sequence[str | int]] = {}
        self._texts: dict[str, dict[int, str]] = {}
        self._positions: dict[str, dict[str, int]] = {}
        self._plain = dict(_PLAIN)

    def add(self, name: str, size: int, ordered: bool, names: list[str] | None) -> range:
        members = self.ranges[name] = range(ordered, ordered + size)
        self._plain[name] = (int, 0, size + 1 if ordered else 0)  # others go by name
        if names:
            self.named[name] = names
        return members

    def labels(self, name: str) -> Sequence[str | int]:
        if name not in self._labels:
            members, stem = self.ranges[name], name.lower()
            self._labels[name] = (
                members
                if members.start
                else self.named.get(name) or [f"{stem}_{k + 1}" for k in members]
            )
        return self._labels[name]

    def texts(self, name: str) -> dict[int, str]:
        """Each member's label, as text."""
        if name not in self._texts:
            self._texts[name] = dict(zip(self.ranges[name], map(str, self.labels(name))))
        return self._texts[name]

    def write(self, value: Value, kind: str, rank: int = 0) -> Value:
        """A copy of a value or nested lists, with members by name."""
        if rank > 1:
            return [self.write(item, kind, rank - 1) for item in value]
        if kind in EXPECTED or self.ranges[kind].start:
            return list(value) if rank else value
        labels = self.labels(kind)
        return [labels[member] for member in value] if rank else labels[value]

    def read(self, value: Value, kind: str, axes: Sequence[str]) -> Value:
        """Takes the plain meaning of what people and models send, or raises `Misfit`."""
        exact, low, high = self._plain[kind]
        cell = _scalar if kind in EXPECTED else self._member
        if not axes:
            return value if type(value) is exact and low < value < high else cell(value, kind)
        items = list(value if type(value) is list else self._items(value, axes[0]))
        if len(items) != (size := len(self.ranges[axes[0]])):
            expected = f"a list of {size}, one for each member of {axes[0]}"
            raise Misfit(expected, f"a list of {len(items)}")
        inner, k = axes[1:], 0
        try:
            for item in items:
                if inner:
                    items[k] = self.read(item, kind, inner)
                elif not (type(item) is exact and low < item < high):
                    items[k] = cell(item, kind)
                k += 1
        except Misfit as misfit:
            misfit.cell.insert(0, self.labels(axes[0])[k])
            raise
        return items

    def _items(self, value: object, axis: str) -> Sequence[object]:
        value = value.tolist() if hasattr(value, "tolist") else unwrapped(value)
        if isinstance(value, list | tuple):
            return value
        size = len(self.ranges[axis])
        expected = f"a list of {size}, one for each member of {axis}"
        if not isinstance(value, Mapping):
            raise Misfit(expected, quoted(value))
        by_member = {self._member(key, axis): item for key, item in value.items()}
        if len(by_member) != size or len(value) != size:
            raise Misfit(expected, f"an object that names {len(by_member)} of them")
        return [by_member[member] for member in self.ranges[axis]]

    def _member(self, value: object, name: str) -> int:
        members = self.ranges[name]
        if members.start:
            number = _number(value)
            if number is not None and not isinstance(number, bool) and number in members:
                return int(number)
            raise Misfit(f"a member of {name}, from 1 to {len(members)}", quoted(value))
        if name not in self._positions:
            self._positions[name] = dict(zip(map(str, self.labels(name)), members))
        positions = self._positions[name]
        # A member may be named "101".
        text = value if isinstance(value, str) else quoted(value) if type(value) is int else ""
        if text in positions:
            return positions[text]
        typed = text.strip().strip("\"'").casefold()
        alike = [member for label, member in positions.items() if label.casefold() == typed]
        if len(alike) == 1:
            return alike[0]
        labels = list(islice(positions, MAX_HINTED))
        shown = ", ".join(labels[:12]) + ", …" * (len(labels) > 12)
        hint = partial(did_you_mean, text[:100], labels if isinstance(value, str) else ())
        raise Misfit(f"a member of {name} ({shown})", quoted(value), hint)


def _scalar(value: object, kind: str) -> Value:
    number = _number(value)
    if number is None:
        pass
    elif kind == "bool":
        if number in (0, 1):
            return bool(number)
    elif isinstance(number, bool):
        pass
    elif kind == "real":
        return float(number)
    elif isinstance(number, int) or (number.is_integer() and abs(number) <= 2**53):
        return int(number)
    raise Misfit(EXPECTED[kind], quoted(value))


def _number(value: object) -> bool | int | float | None:
    """A finite number or a bool, or None if the value is neither."""
    if isinstance(value, str):
        text = value.strip().strip('"').lower()
        if text in ("true", "false"):
            return text == "true"
        if not _NUMBER.fullmatch(text):
            return None
        value = int(text) if text.lstrip("+-").isdigit() else float(text)
    elif getattr(value, "shape", None) == ():
        value = value.item()  # type: ignore[attr-defined]
    if isinstance(value, (int, float)):
        return value if abs(value) < 1e300 else None
    if isinstance(value, Real) and not value <= -1e300 and value < 1e300:
        return int(value) if isinstance(value, Integral) else float(value)
    return None
