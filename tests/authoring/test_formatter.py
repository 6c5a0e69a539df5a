import random
from textwrap import dedent

import pytest

import vhd
from tests.helpers import EXAMPLE_NAMES, EXAMPLES
from vhd.compiler.syntax import formatter
from vhd.compiler.syntax.formatter import format_source
from vhd.compiler.syntax.tokens import grammar

INVENTORY = (EXAMPLES / "inventory.vhd").read_text()
A, B, C = "a" * 40, "b" * 40, "c" * 40

# What was typed, then `=>` and its layout. With no arrow, the text stays as it is.
LAYOUTS = {
    "spaces": """
        visible param d [ p in P,Day ] :int=max( 0,-x[p]**-2 , - 1 )"why"
        set Way={ north,south }
        reveal d[p,:]for p in P if not(x<=1)
        =>
        visible param d[p in P, Day]: int = max(0, -x[p] ** -2, -1) "why"
        set Way = {north, south}
        reveal d[p, :] for p in P if not (x <= 1)
    """,
    "keywords as names": """
        cost(1+2)
        cost [ i ]+=limit(3)-stop
        action go (n:int in - 1 .. 2):"Go."
        =>
        cost (1 + 2)
        cost[i] += limit(3) - stop
        action go(n: int in -1..2):
            "Go."
    """,
    "one-line blocks": """
        if x: stop  # done
        else: y = 1
        =>
        if x:
            stop  # done
        else:
            y = 1
    """,
    "descriptions": f"""
        family f "One." "Two."
        set Item = 3
          "things"
        set {A} = 3 "{B} {C}"
        =>
        family f
            "One."
            "Two."
        set Item = 3 "things"
        set {A} = 3
            "{B} {C}"
    """,
    "a comment keeps a description below": """
        set Item = 3
            # why
            "things"
        set Day = 3  # one
            "days"  # two
    """,
    "comments and groups": """
        #!first


        play:   # a
          if x:
             y = 1
             # ends the if

          # ends play
        # ends the file
        =>
        #!first

        play:  # a
            if x:
                y = 1
                # ends the if

            # ends play
        # ends the file
    """,
    "a # in a string": 'say "a  # b ,  {x}"',
    "comments in brackets": """
        let t = [ # rows
        [1,2], # one
          # next
          [3,
           4]
          ] # end
        =>
        let t = [  # rows
            [1, 2],  # one
            # next
            [3,
                4]
        ]  # end
    """,
    "a short line is joined": """
        x = max(
            1,
            2
        )
        =>
        x = max(1, 2)
    """,
    "a last comma keeps a table open": """
        let t = [[1, 2], [3, 4],]
        =>
        let t = [
            [1, 2],
            [3, 4],
        ]
    """,
    "a long sum": f"""
        x += {A} * 2 + {B}[i] - {C}
        =>
        x += (
            {A} * 2
            + {B}[i]
            - {C}
        )
    """,
    "a long generator": f"""
        x = sum({A} if y else 0 for i in {B} if {C})
        =>
        x = sum(
            {A} if y else 0
            for i in {B}
            if {C}
        )
    """,
    "a long condition": f"""
        if {A} > 1 and {B} or {C}: stop
        =>
        if (
            {A} > 1 and {B}
            or {C}
        ):
            stop
    """,
    "a long table is filled": f"""
        let t = [{"1000, " * 19}-1]
        =>
        let t = [
            {"1000, " * 15}1000,
            1000, 1000, 1000, -1
        ]
    """,
}


@pytest.mark.parametrize("case", LAYOUTS.values(), ids=list(LAYOUTS))
def test_layout(case):
    typed, _, expected = dedent(case).strip("\n").partition("\n=>\n")
    expected = (expected or typed) + "\n"
    assert format_source(typed, "spec") == expected
    assert format_source(expected, "spec") == expected


def scrambled(source, rng, comments):
    """The same tokens, with other spaces and with breaks inside brackets."""
    rows, unit, depth, text, count = source.split("\n"), rng.choice(["\t", "  ", " " * 7]), 0, "", 0
    for token in grammar().lex(source):
        if token.type == "NEWLINE":
            count += 1
            text += f" # note {count}" * (rng.random() < comments) + "\n"
            text += f"{' ' * rng.randrange(20)}# aside {count}\n" * (rng.random() < comments)
            continue
        if not rows[token.line - 1][: token.column - 1].strip():
            text += unit * (token.column // 4)
        depth += (token in "([") - (token in ")]")
        text += token + " " * rng.randint(1, 3)
        if depth and rng.random() < 0.1:
            count += 1
            text += f"# inner {count}" * (rng.random() < comments) + "\n"
    return text


@pytest.mark.parametrize("name", EXAMPLE_NAMES)
def test_every_spacing_gives_one_layout(name):
    source = (EXAMPLES / f"{name}.vhd").read_text()
    layout = format_source(source, name)
    assert all(len(row) <= 100 or row.lstrip().startswith('"') for row in layout.split("\n"))
    assert format_source(scrambled(source, random.Random(name), 0), name) == layout


@pytest.mark.parametrize("name", EXAMPLE_NAMES)
def test_comments_anywhere_are_kept_in_order(name):
    def comments(text):
        return [row[row.index("#") :] for row in text.split("\n") if "#" in row]

    source = (EXAMPLES / f"{name}.vhd").read_text()
    noted = scrambled(source, random.Random(name), 0.4)
    layout = format_source(noted, name)
    assert comments(layout) == comments(noted) != []
    assert format_source(layout, name) == layout
    assert (
        vhd.loads(layout).artifacts.files["rules.md"]
        == vhd.loads(source).artifacts.files["rules.md"]
    )


def test_the_house_style_is_left_alone():
    assert format_source(INVENTORY, "inventory") == INVENTORY
    assert format_source("\n\n", "empty") == ""


@pytest.mark.parametrize("fault", [("+=", "-="), ("min(", "min(("), ("sold = ", "sold = 1 # ")])
def test_output_that_means_something_else_is_refused(monkeypatch, fault):
    right = formatter.wrapped
    monkeypatch.setattr(formatter, "wrapped", lambda *a: [r.replace(*fault) for r in right(*a)])
    with pytest.raises(vhd.VhdError, match="left as it is"):
        format_source(INVENTORY, "inventory")
