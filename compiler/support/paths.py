"""The most decisions that a part of `play` can make, for each way of leaving it."""

import math
from collections.abc import Iterable

Longest = tuple[float, float, float]  # before it runs to its end, breaks, and stops

NEVER = -math.inf


def in_turn(parts: Iterable[Longest]) -> Longest:
    made, broke, stopped = 0, NEVER, NEVER
    for through, to_break, to_stop in parts:
        if made + to_break > broke:
            broke = made + to_break
        if made + to_stop > stopped:
            stopped = made + to_stop
        made += through  # type: ignore[assignment]
    return made, broke, stopped


def either(parts: Iterable[Longest]) -> Longest:
    through, to_break, to_stop = zip(*parts)
    return max(through), max(to_break), max(to_stop)


def looped(rounds: Iterable[Longest]) -> Longest:
    made, broke, stopped = in_turn(rounds)
    return max(made, broke), NEVER, stopped


def repeated(count: int, body: Longest) -> Longest:
    """As `looped`, where every round is alike: it pays to leave only in the last."""
    earlier = (count - 1) * body[0] if body[0] > 0 else 0
    return looped([(earlier, NEVER, NEVER), body] if count else [])
