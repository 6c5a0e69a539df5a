"""What a comparison reports."""

from typing import Literal, get_args

from attrs import frozen

from vhd.compiler.errors import Span

Kind = Literal[
    "visibility", "interface", "distribution", "constraint", "transition", "objective", "default",
    "budget", "admission", "wording",
]  # fmt: skip
KINDS: tuple[Kind, ...] = get_args(Kind)


@frozen
class Change:
    """For what is added or removed, the place in the other version is the nearest line."""

    kind: Kind
    message: str
    old: Span
    new: Span
    edit: Literal["changed", "added", "removed"] = "changed"
    new_route: bool = False  # whether hidden data may reach the player in a way that it did not


def listed(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))
