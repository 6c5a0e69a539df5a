"""The structure of one environment's tools, drawn from its seed."""

from collections.abc import Iterable, Sequence
from random import Random
from typing import TypeVar

from attrs import frozen

from vhd.runtime.presentation import MAX_CALLS
from vhd.runtime.problem import Problem

Item = TypeVar("Item")

ACCESS = ("prompt", "ids", "pages", "sql")
SHAPES = ("lists", "maps", "records")
REPLIES = ("json", "tables", "sentences")
CALLS_A_DRAFT = 6  # what a careful player may spend on one turn


class Chance:
    """One stream for each purpose. It uses only `random()`, which Python promises to keep."""

    def __init__(self, seed: int, purpose: str) -> None:
        self._next = Random(f"{seed}/{purpose}").random

    def pick(self, options: Sequence[Item]) -> Item:
        return options[int(self._next() * len(options))]

    def shuffled(self, items: Iterable[Item]) -> list[Item]:
        return sorted(items, key=lambda _: self._next())


def has_room_for_drafts(problem: Problem) -> bool:
    return bool(CALLS_A_DRAFT * problem.turns <= MAX_CALLS)


@frozen
class Layout:
    seed: int
    access: str  # where visible data stands
    shape: str  # of array arguments
    replies: str
    drafts: bool  # whether an action with arguments is drafted first
    page: int  # rows
    tools: int  # at least this many

    @classmethod
    def drawn(cls, seed: int, problem: Problem) -> "Layout":
        chance = Chance(seed, "layout")
        drafts = chance.pick((True, False, False)) and has_room_for_drafts(problem)
        return cls(
            seed,
            chance.pick(ACCESS),
            chance.pick(SHAPES[1:] if drafts else SHAPES),  # a list cannot be built up
            chance.pick(REPLIES),
            drafts,
            chance.pick(range(5, 21)),
            chance.pick(range(10, 14)),
        )
