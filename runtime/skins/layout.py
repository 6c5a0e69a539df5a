"""The structure of one environment's tools, drawn from its seed."""

from collections.abc import Iterable, Sequence
from random import Random
from typing import TypeVar

from attrs import field, frozen
from attrs.validators import ge, in_, instance_of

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
    seed: int = field(validator=instance_of(int), repr=False)
    access: str = field(validator=in_(ACCESS))  # where visible data stands
    shape: str = field(validator=in_(SHAPES))  # of array arguments
    replies: str = field(validator=in_(REPLIES))
    drafts: bool = False  # whether an action with arguments is drafted first
    page: int = field(default=10, validator=[instance_of(int), ge(1)])  # rows
    tools: int = field(default=10, validator=instance_of(int))  # at least this many

    @classmethod
    def drawn(cls, seed: int, problem: Problem) -> "Layout":
        chance = Chance(seed, "layout")
        drafts = chance.pick((True, False, False)) and has_room_for_drafts(problem)
        return cls(
            chance.pick(range(2**50)),  # ids and orders reach the player, so not the draw's own
            chance.pick(ACCESS),
            chance.pick(SHAPES[1:] if drafts else SHAPES),  # a list cannot be built up
            chance.pick(REPLIES),
            drafts,
            chance.pick(range(5, 21)),
            chance.pick(range(10, 14)),
        )
