"""The cells of params, each linked to those that its rule reads."""

from collections.abc import Iterable
from typing import Any

from attrs import define, field


@define(eq=False)
class Cell:
    name: str
    kind: str
    index: tuple[int, ...]
    order: int  # in which cells are drawn
    known: bool
    draws: int = 0  # the most random numbers that its rule takes
    parents: list["Cell"] = field(factory=list, repr=False)
    children: list["Cell"] = field(factory=list, repr=False)
    units: list[float] = field(factory=list)  # the random numbers behind its value
    home: Any = field(default=None, repr=False)  # its value is `home[place]`
    place: Any = None

    def __hash__(self) -> int:  # not its address, so that a set's order is the same in every run
        return self.order


def descendants(cells: Iterable[Cell]) -> list[Cell]:
    """The cells and those computed from them, as far as the first known ones, in drawing order."""
    found = set(pending := list(cells))
    while pending:
        for child in pending.pop().children:
            if child not in found:
                found.add(child)
                pending += [child] * (not child.known)
    return sorted(found, key=hash)


def relatives(cells: Iterable[Cell]) -> list[Cell]:
    """The unknown cells that evidence about these can bear on, in drawing order."""
    found = set(pending := list(cells))
    while pending:
        cell = pending.pop()
        near = [parent for parent in cell.parents if not parent.known]
        for other in near if cell.known else near + cell.children:
            if other not in found:
                found.add(other)
                pending.append(other)
    return sorted((cell for cell in found if not cell.known), key=hash)
