from textwrap import indent

import pytest

from tests.helpers import EXAMPLES, ROOT
from vhd.compiler.check import check_source
from vhd.compiler.check.advice import find_warnings
from vhd.compiler.check.advice.explanation import explain

FRAME = """\
family sample "A test."
set Item = 4 "things"
visible param weight[Item]: int = randint(1, 9) "weights"
{declared}
visible total gain "gains"
maximize gain
turns 9
play:
    action go(i: Item): "Go."
        gain += weight[i]
{played}
    default go(i = first(Item))
"""


def warnings(source):
    return find_warnings(check_source(source, "spec"))


def framed(declared="", played=""):
    """Each declaration gets a description, and `; ` starts a line."""
    rows = [row + ' "words"' * row.startswith(("v", "h", "s", "o")) for row in declared.split("; ")]
    return FRAME.format(
        declared="\n".join(rows), played=indent(played.replace("; ", "\n"), " " * 8)
    )


SECRET = "hidden param x: int = randint(1, 9)"
NOISY = "hidden param x: real = uniform(1, 9)"

# The declarations, the lines of the action, the one warning, and the text that it points at.
WARNED = [
    ("set Spare = 3", "", "set `Spare` is unused", "Spare"),
    ("ordered set Day = 2; visible param x[Day]: int = 1", "gain += x[0]", "never a member", "0"),
    ("", 'say "{gain:.2f} {{i + 1}}"', "as it is written", 'say "{gain:.2f} {{i + 1}}"'),
    (
        "visible param x[Item]: int = [1, 2, 3, 4]; level big: Item = 5",
        "gain += x[i]",
        "does not fit",
        "level big: Item = 5",
    ),
    ("visible param x: int = 3", "", "param `x` is unused", "x"),
    (SECRET, "", "param `x` is unused", "x"),
    (
        "visible param x[k in Item]: int = 0 if k == first(Item) else x[first(Item)]",
        "",
        "unused",
        "x",
    ),
    ("visible state x: int = 0", "", "state `x` is unused", "x"),
    ("hidden state x: int = 0", "x = x + 1", "updated, but never read", "x"),
    ("hidden total x", "x += 1", "total `x` is unused", "x"),
    ("", "let x = 1", "local `x` is unused", "x"),
    ("", "var x: int = 1; x += 1", "updated, but never read", "x"),
    ('probe ask(x: Item): "Ask.";     reveal weight', "", "argument `x` is unused", "x"),
    ('probe ask(): "Ask."', "", "reveals nothing", 'probe ask(): "Ask."'),
    (f"{SECRET}; hidden state y: int = 0", "y += x; if y > 0: y = 0", "never learn", "x"),
    ("visible param x: real = uniform(1, 9)", "gain += round(x)", "endless", "uniform(1, 9)"),
    ("visible param x: real = 2 + uniform(1, 9)", "gain += x", "`x` with endless", "uniform(1, 9)"),
    (NOISY, "reveal x", "`x` with endless", "uniform(1, 9)"),
    (NOISY, "let y = 2 * x; reveal y", "`y` with endless", "uniform(1, 9)"),
    (NOISY, "gain += max(0, x)", "`gain` with endless", "uniform(1, 9)"),
    ("", "gain += weight[i] / 3", "`gain` with endless", "weight[i] / 3"),
    ("", 'let y = sqrt(weight[i]); say "{y}"', "`y` with endless", "sqrt(weight[i])"),
    ("ordered set Day = 2", "for t in Day: gain += 1 / t", "endless", "1 / t"),
    ("level huge: Item = 200000", "", "more than 100,000 members", "level huge: Item = 200000"),
    ("level none: Item = 2 - 2", "", "no members", "level none: Item = 2 - 2"),
    ("set Big = 3000; visible param x[Big, Big]: int = 1", "gain += sum(x)", "cells", "x"),
    ("", "repeat 10 ** 8: gain += 1", "steps", "Item"),
]
QUIET = [
    (f"{SECRET}; visible param clue: int = x + randint(0, 1)", ""),
    ("visible param load: int = sum(weight)", ""),
    ("visible state count: int = 0; visible total calls", "count += 1; calls += 1"),
    ("set Way = {north, south}", "if north != south: gain += 1"),
    ("ordered set Day = 2", "for t in Day: gain += 1"),
    ("visible param x: int = 3", 'say "{x}"'),
    ("visible param x: int = 3; level other: Item = 2 * 2", "gain += x"),
    (SECRET, 'if x > 3: say "high"'),
    ("hidden param x: int = weight[first(Item)] + randint(0, 1); admit x > 1", ""),
    (f"{SECRET}; hidden param y: int = x + poisson(1); admit y > 1", "reveal x"),
    (NOISY, "gain += round(x, 2); let high = x > 2; reveal high"),
    ("visible param x: real = round(uniform(1, 9), 1) * 0.5", "gain += x ** 2 / 8 + x / len(Item)"),
    ("visible param x: real = 6 / 3", "gain += x * sqrt(16) + weight[i] / 0.25"),
    ("level large: Item = 5000", ""),
]


@pytest.mark.parametrize(("declared", "played", "message", "pointed"), WARNED)
def test_a_warning(declared, played, message, pointed):
    source = framed(declared, played)
    [found] = warnings(source)
    assert message in found.message
    assert (
        source.split("\n")[found.line - 1][found.column - 1 : found.span.end_column - 1] == pointed
    )


@pytest.mark.parametrize(("declared", "played"), QUIET)
def test_no_false_alarm(declared, played):
    assert warnings(framed(declared, played)) == []


@pytest.mark.parametrize(
    "path", [*EXAMPLES.glob("*.vhd"), *(ROOT / "specs").glob("*.vhd")], ids=lambda path: path.stem
)
def test_good_specs_have_no_warnings(path):
    assert warnings(path.read_text()) == []


@pytest.mark.parametrize("words", ['"A test."', '"things"', '"weights"', '"gains"', '"Go."'])
@pytest.mark.parametrize("instead", ["", '" "'])
def test_a_missing_description(words, instead):
    [found] = warnings(framed().replace(words, instead))
    assert "no description" in found.message
    assert words in framed().split("\n")[found.line - 1]


def test_a_division_of_a_real_argument_cannot_be_rounded_and_so_is_not_warned_of():
    source = (EXAMPLES / "qp_allocation.vhd").read_text()
    assert warnings(source.replace("left -= sum(x)", "left -= sum(x) / 3")) == []


@pytest.mark.parametrize(
    ("name", "sizes", "copes"),
    [
        ("inventory", "Product = 30", True),
        ("inventory", "Product = 500, Day = 365", False),
        ("knapsack", "Item = 60, Day = 60", True),
        ("knapsack", "Item = 1000, Day = 1000", False),
        ("search", "Option = 60", True),
        ("tardiness", "Job = 20", True),
        ("tardiness", "Job = 60", False),
        ("routing", "Site = 40", False),
        ("qp_allocation", "Channel = 50, Period = 50", True),
        ("qp_allocation", "Channel = 100, Period = 100", False),
        ("lp_allocation", "Activity = 100, Period = 100", True),
    ],
)
def test_sizes(name, sizes, copes):
    source = (EXAMPLES / f"{name}.vhd").read_text().replace("\nturns", f"\nlevel x: {sizes}\nturns")
    told = [found.message.split(":")[0] for found in warnings(source)]
    assert told == ["no engine is likely to cope at level `x`"] * (not copes)


def test_explain_tells_routes_and_engines():
    family = check_source((EXAMPLES / "qp_allocation.vhd").read_text(), "spec")
    assert list(explain(family))[:10] == [
        "How hidden values reach the player",
        "  param slope",
        "    line 22: the probe `measure` reveals it",
        "    line 31: it affects the visible total `gain`",
        "  param bend",
        "    line 23: the probe `measure` reveals it",
        "    line 31: it affects the visible total `gain`",
        "Engines",
        "  DP does not apply: the argument `x` on line 27 is a real",
        "  MILP applies: the objective holds squares, so it is a QP, and the choices take 9 real "
        "variables",
    ]
