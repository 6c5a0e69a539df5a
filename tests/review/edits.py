from textwrap import dedent

import vhd
from tests.helpers import example
from vhd.compiler.check import check_source
from vhd.compiler.compare import Pairing, compare
from vhd.review.versions import Versions

SHOP = dedent("""\
    family shop
    set Item = 3
    ordered set Day = 3
    visible param cap: int = 4
    visible param parts: int = randint(0, 2)
    visible param rate: real = uniform(1, 2)
    visible param price[Item]: real = uniform(1, 5)
    visible param room[Item]: int = randint(1, 3)
    visible param link[Item, Item]: int = randint(0, 3)
    hidden param want[Item, Day]: int = randint(0, 3)
    visible state stock[Item]: int = 0
    visible state a: int = 0
    visible state b: int = 1
    hidden state mood: int = 0
    visible total gain
    maximize gain + mood
    turns len(Day) + 4
    probe ask(j: Item):
        reveal want[j, :]
    play:
        for t in Day:
            action buy(n: int in 0..cap, j: Item):
                BODY
            or action rest():
                a += 1
                b += 2
                mood += 1
                stock[last(Item)] += 1
            default rest()
    """)


def edited(source, *edits):
    """`source` with each pair of an old and a new text replaced."""
    for old, new in zip(edits[::2], edits[1::2]):
        assert old in source, old
        source = source.replace(old, new)
    return source


def shop(body="gain += n", *edits):
    """A spec whose action holds `body`, with `;` between lines and `>` for each indent."""
    lines = [line.strip() for line in body.split(";")]
    deep = ["    " * (len(line) - len(line.lstrip(">"))) + line.lstrip("> ") for line in lines]
    return edited(SHOP, "BODY", "\n            ".join(deep), *edits)


def versions(old, new):
    return Versions(vhd.loads(old, "old.vhd"), vhd.loads(new, "new.vhd"))


def changes(old, new):
    return compare(Pairing(check_source(old, "old.vhd"), check_source(new, "new.vhd")))


def kinds(old, new):
    return {change.kind for change in changes(old, new)}


def example_and_edit(name, *edits):
    return example(name).source, edited(example(name).source, *edits)
