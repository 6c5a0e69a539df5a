"""How hidden values reach the player, as `vhd check --explain` and `vhd diff` are told."""

from textwrap import dedent, indent

import pytest

from tests.helpers import EXAMPLES
from vhd.compiler.check import check_source
from vhd.compiler.check.routes import find_routes

FRAME = """\
family routes
ordered set Day = 3
hidden param secret: int = randint(0, 9)
visible param open[Day]: int = randint(0, 9)
hidden state memo: int = 0
visible state shown: int = 0
hidden total gain
visible total paid
{declared}
maximize gain + paid
turns 9
play:
    for t in Day:
        action act(n: int in 0..3):
            gain += n * secret
{played}
        default act(n = 0)
"""


def routes(source):
    found = find_routes(check_source(source, "spec.vhd"))
    return {symbol.name: each for symbol, each in found.items()}


def routes_of_secret(played="", declared=""):
    source = FRAME.format(declared=declared, played=indent(dedent(played), " " * 12))
    return routes(source)["secret"]


@pytest.mark.parametrize(
    ("played", "declared", "told"),
    [
        ("", "", []),
        ("if secret > n:\n    memo += 1", "", []),
        ("repeat 2:\n    if secret > n:\n        break\n    memo += 1", "", []),
        ("reveal secret", "", ["the action `act` reveals it"]),
        ("", "probe ask():\n    reveal secret", ["the probe `ask` reveals it"]),
        ("let half = secret // 2\nreveal half", "", ["the action `act` reveals `half`"]),
        ("reveal open[1 + secret % 3]", "", ["the action `act` reveals `open`"]),
        ("reveal open[k] for k in Day if k < secret", "", ["the action `act` reveals `open`"]),
        ("", "visible param hint: int = secret + 1", ["it affects the visible param `hint`"]),
        (
            "",
            "visible param hint: int = 0\nlevel easy: hint = secret",
            ["it is copied into the visible param `hint`"],
        ),
        ("", "visible state start: int = secret", ["it affects the visible state `start`"]),
        ("paid += secret", "", ["it affects the visible total `paid`"]),
        (
            "shown = memo\nmemo += secret",
            "",
            ["it affects the visible state `shown`, through `memo`"],
        ),
        (
            "if secret > n:\n    memo = 1\nelif n > 1:\n    memo = 2\nelse:\n    shown = 1",
            "",
            ["it affects the visible state `shown`"],
        ),
        ('if secret > n:\n    say "low"', "", ['it decides whether "low" is said']),
        ("if secret > n:\n    stop", "", ["it decides whether the episode ends"]),
        ("if secret > n:\n    break", "", ["it decides which decision comes next"]),
        ("if secret > n:\n    reveal open[t]", "", ["it decides what is revealed"]),
        (
            "repeat 5:\n    shown += 1\n    if shown > secret:\n        break",
            "",
            ["it affects the visible state `shown`"],
        ),
    ],
)
def test_each_way_to_the_player_is_found(played, declared, told):
    assert [route.describe() for route in routes_of_secret(played, declared)] == told


def test_a_route_keeps_its_key_when_locals_and_words_change():
    one = routes_of_secret('let a = secret\nif a > n:\n    say "low"')
    other = routes_of_secret('\n\nlet b = secret\nif b > n:\n    say "too low"')
    assert [route.key for route in one] == [route.key for route in other] != []


def test_a_route_points_at_the_line_that_shows_it():
    source = (EXAMPLES / "inventory.vhd").read_text()
    lines = [source.split("\n")[route.span.line - 1] for route in routes(source)["demand"]]
    assert [line.split()[0] for line in lines] == ["visible", "reveal", "stock[p]", "sales"]
