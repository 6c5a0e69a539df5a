"""Skins for tests: one that a model wrote, and a made-up one for any family."""

import json
from itertools import count, product
from pathlib import Path
from string import ascii_lowercase

from vhd.runtime.skins.checks import schema_of, slots_of
from vhd.runtime.skins.layout import ACCESS, REPLIES, SHAPES, Layout
from vhd.runtime.skins.skin import Skin

LAYOUTS = [
    Layout(k, access, shape, REPLIES[k % 3], drafts=shape != "lists" and k % 2 == 0, page=5)
    for k, (shape, access) in enumerate(product(SHAPES, ACCESS))
]


def written():
    return json.loads(Path(__file__).with_name("inventory.reply.json").read_text())


def made_up(family):
    """Every name differs from the spec's, and starts with `zz`."""
    numbers = count()

    def word():
        return "".join(ascii_lowercase[int(digit)] for digit in f"{next(numbers):03}")

    def fill(schema):
        if "enum" in schema:
            return schema["enum"][0]
        if schema["type"] == "object":
            return {key: fill(each) for key, each in schema["properties"].items()}
        if schema["type"] == "array":
            return [fill(schema["items"]) for _ in range(schema["minItems"])]
        if "pattern" in schema:
            return f"Zz{word()}" if "A-Z" in schema["pattern"] else f"zz_{word()}"
        return f"Zz {word()}" + " etc" * (schema["minLength"] // 4)

    content = fill(schema_of(family))
    content["goal"]["direction"] = "maximize" if family.sense > 0 else "minimize"
    for key, message in slots_of(family)["messages"].items():
        content["messages"][key] += "".join(f" {{{name}}}" for name in message["fields"])
    return content


def skin_of(family, content=None, key="one", domain="Farming", passage=None):
    credit = passage and {"sha256": passage}
    return Skin(key, family.name, domain, credit, "a test", [], content or made_up(family))


def store(folder, skin):
    (folder / skin.family).mkdir(parents=True, exist_ok=True)
    (folder / skin.family / f"{skin.id}.json").write_text(skin.to_text())
