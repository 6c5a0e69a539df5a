"""The records and helpers that emitted code names directly."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from vhd.compiler.support.numbers import (
    Fault,
    Value,
    argmax_of,
    argmin_of,
    at_most,
    finite,
    larger,
    lesser,
    max_of,
    min_of,
    sum_of,
    within,
)
from vhd.compiler.support.paths import NEVER, either, in_turn, looped, repeated

__all__ = [
    "NEVER", "Decision", "Domain", "Measures", "Message", "Refusal", "Revealed", "Stop",
    "argmax_of", "argmin_of", "charge", "either", "entry", "finite", "in_turn", "larger", "lesser",
    "looped", "max_of", "min_of", "repeated", "rounds", "sum_of", "within", "within_reach",
]  # fmt: skip

MAX_STEPS = 20_000_000

Move = tuple[str, list[Any]]  # an action's name, and its arguments in order


class Decision(NamedTuple):
    actions: tuple[str, ...]
    loops: dict[str, int]
    state: dict[str, Value]  # hidden state and totals too
    default: Callable[[], tuple[str, list[Any], int]]  # the move, and its line


class Message(NamedTuple):
    template: str
    fields: dict[str, tuple[str, Value]]  # each with its type's name


class Revealed(NamedTuple):
    name: str
    type: str
    axes: tuple[str, ...]
    cells: list[tuple[tuple[int, ...], Value]]


class Measures(NamedTuple):
    steps: int
    decisions: int
    turns: int


class Domain(NamedTuple):
    """The values that an argument can take."""

    name: str
    kind: str  # bool, int, real or member
    axes: tuple[range, ...]
    bounds: list[tuple[Any, Any]]  # of each cell, in row order


class Refusal(Exception):
    def __init__(self, message: Message) -> None:
        self.message = message


class Stop(Exception):
    pass


def entry(items: Sequence[Value], member: int, members: range) -> Value:
    if len(items) != len(members):
        raise Fault(f"a table has {len(items)} items, but its set has {len(members)} members")
    return items[member - members.start]


def charge(cost: Value) -> Value:
    if not at_most(0, finite(cost)):
        raise Fault(f"a probe's cost must be at least 0, not {cost}")
    return larger(cost, 0)


def rounds(count: Callable[[], int]) -> int:
    """A repeat count, for sizing. One that fails is play's to report, if play gets there."""
    try:
        return max(0, count())
    except ArithmeticError:
        return 0


def within_reach(steps: int) -> int:
    if steps > MAX_STEPS:
        raise Fault(f"this unrolls to more than {MAX_STEPS:,} steps: shrink its sets or repeats")
    return steps


def flatten(value: Value, rank: int) -> list[Value]:
    cells = [value]
    for _ in range(rank):
        cells = [cell for row in cells for cell in row]
    return cells


def nest(cells: list[Value], axes: Sequence[Sequence[object]]) -> Value:
    """The inverse of `flatten`."""
    if not axes:
        return cells[0]
    for axis in reversed(axes[1:]):
        size = len(axis)
        cells = [cells[k : k + size] for k in range(0, len(cells), size)]
    return cells
