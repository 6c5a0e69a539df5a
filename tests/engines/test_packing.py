"""States of any width and ints of any size: arrays give what plain Python does, or refuse."""

import random

import pytest

import vhd
from tests.differential.oracle import DP_PATHS, enumerated, optimum, taking
from tests.helpers import spec
from vhd.runtime.problem import Problem

SHELVES = """
    family shelves
    ordered set Slot = {slots}
    visible state held[Slot]: {kind} = {first}
    visible state at: Slot = 1
    visible total gain
    maximize gain + sum((k % 5 - 2) * (held[k] > {first}) for k in Slot)
    turns 4
    play:
        repeat 4:
            action step(by: int in 0..2):
                at = 1 + (at + 31 * by) % len(Slot)
                held[at] = {changed}
                gain += (held[1 + at * 7 % len(Slot)] == held[at]) + at % 3
            default step(by = 0)
"""
KINDS = {
    "bools": ("bool", "false", "not held[at]"),
    "small ints": ("int", "0", "held[at] + by"),
    "negative ints": ("int", "-3", "held[at] - 40 * by + 9"),
    "ints that keep growing": ("int", "1", "held[at] * 9000 + by"),
    "reals": ("real", "0.0", "held[at] + by / 3"),
}


@pytest.mark.parametrize("slots", [1, 5, 63, 64, 130])
@pytest.mark.parametrize("kind", KINDS)
def test_an_array_of_any_width(kind, slots):
    name, first, changed = KINDS[kind]
    family = spec(SHELVES.format(slots=slots, kind=name, first=first, changed=changed))
    expected = enumerated(Problem(family, {}, None, None))
    for path in DP_PATHS:
        with taking(path) as engine:
            assert optimum(family, {}, engine) == expected


LARGE = """
    family large
    set Item = 3
    visible param p: int = {p}
    visible param w[Item]: int = [{p}, 3, -{p}]
    visible state s: int = {s}
    visible total gain
    maximize gain
    turns 2
    play:
        repeat 2:
            action go(n: int in -1..2, j: Item):
                {update}
                gain += ({value}) % 1009
            default go(n = 0, j = first(Item))
"""
UPDATES = (
    "s += n * p",
    "s = s * n - w[j]",
    "s = s + s + s + n",
    "repeat 6:\n                    s += s + n",
    "for k in Item:\n                    s += w[k] * (k != j)",
)
VALUES = (
    "s",
    "s * w[j]",
    " + ".join(["s"] * 20),
    "sum(s + n for a in Item for b in Item for c in Item)",
    "max(s, p, n) - min(s, -p) + (p if n > 0 else s)",
    "abs(s) ** 2",
    "floor(s) + ceil(s + n) + round(s)",
    "-s // 7 * 9 + round(s, -2)",
)


def test_large_ints_are_exact_or_refused():
    rng, refused = random.Random(0), []
    for _ in range(60):
        p, s = (2 ** rng.choice((5, 29, 31, 53, 57, 59, 60, 62, 63, 64)) - 1 for _ in range(2))
        family = spec(LARGE.format(p=p, s=s, update=rng.choice(UPDATES), value=rng.choice(VALUES)))
        try:
            with taking("dp on NumPy") as engine:
                found = optimum(family, {}, engine)
        except vhd.EngineError as error:
            assert "too large" in error.message or "bits" in error.message
            refused.append(max(p, s))
        else:
            assert found == enumerated(Problem(family, {}, None, None)), family.source
    assert 0 < len(refused) < 55 and min(refused) > 2**28
