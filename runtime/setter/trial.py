"""Reads a model's reply as a skin, and tries it on."""

import json
import re
from functools import lru_cache
from typing import Any

from vhd.compiler.errors import SpecError
from vhd.runtime.admission import check_paths
from vhd.runtime.family import Family
from vhd.runtime.instance import Instance
from vhd.runtime.skins.checks import compact, faults
from vhd.runtime.skins.layout import ACCESS, REPLIES, SHAPES, Layout, has_room_for_drafts
from vhd.runtime.skins.skin import Skin

MAX_REPLY = 200_000
COPIED_WORDS = 12  # in a row: a skin carries no text under the passage's licence


def read_reply(reply: str, family: Family, passage: str) -> tuple[Any, list[str]]:
    """The skin's content, and its faults."""
    text = reply.rpartition("</think>")[2]
    if not text.strip():
        return None, ["the reply is empty"]
    if len(text) > MAX_REPLY:
        return None, ["the reply is far too long"]
    opening = re.search(r'\{\s*"', text)  # after any fence or greeting
    try:
        decoder = json.JSONDecoder(strict=False)
        content = decoder.raw_decode(text, opening.start() if opening else 0)[0]
        found = faults(content, family)
    except (ValueError, RecursionError) as error:
        return None, [f"the reply is not one whole JSON object: {error}"]
    if copied := sorted(_runs(compact(content)) & _runs(passage)):
        found.append(f'it copies the passage: "{" ".join(copied[0])}"')
    return content, found


def _runs(text: str) -> set[tuple[str, ...]]:
    words = re.findall(r"\w+", text.lower())
    return set(zip(*(words[k:] for k in range(COPIED_WORDS))))


@lru_cache(maxsize=256)
def fitting(family: Family) -> Instance:
    """The instance that a family's skins are tried on."""
    return family.sample(seed=0)


def try_on(skin: Skin, family: Family) -> list[str]:
    """Replays the optimal, default and idle paths, in layouts that cover every choice."""
    instance = fitting(family)
    default_moves = instance.problem.default_path()[0]
    for k, access in enumerate(ACCESS):
        drafts = k == 1 and has_room_for_drafts(instance.problem)
        layout = Layout(k, access, SHAPES[k % 3], REPLIES[k % 3], drafts)
        try:
            check_paths(instance.dressed(skin, layout), default_moves)
        except SpecError as error:
            return [error.message]
    return []
