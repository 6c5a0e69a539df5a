"""What everything is called in one environment: the skin's words, or else the spec's."""

import re
from collections.abc import Mapping, Sequence
from copy import copy
from functools import cached_property, lru_cache
from typing import Any

from vhd.compiler.support.scalar import Message
from vhd.compiler.support.values import EXPECTED, Sets
from vhd.runtime.presentation import Fields
from vhd.runtime.problem import Problem
from vhd.runtime.skins.checks import PLACEHOLDER, Content, placeholders, slots_of
from vhd.runtime.skins.layout import Chance

ORDINALS = ("first", "second", "third")
TEXTS_KEPT = 10_000  # a skin's texts come again in each environment that wears it


@lru_cache(maxsize=TEXTS_KEPT)
def snake(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name).lower()


@lru_cache(maxsize=TEXTS_KEPT)
def one_line(text: str) -> str:
    return " ".join(text.split())


@lru_cache(maxsize=TEXTS_KEPT)
def _pieces(text: str) -> tuple[str, list[tuple[str, str, str]]]:
    """Its start, and for each placeholder its name, how it is written, and what follows it."""
    text = one_line(text)
    start, *rest = PLACEHOLDER.split(text)
    written = (found[0] for found in PLACEHOLDER.finditer(text))
    return start, list(zip(rest[::2], written, rest[1::2]))


def claim(wanted: str, taken: set[str], joint: str = "_") -> str:
    """A name that differs from those taken in more than letter case, which is then taken too."""
    name, number = wanted, 1
    while name.casefold() in taken:
        number += 1
        name = f"{wanted}{joint}{number}"
    taken.add(name.casefold())
    return name


class Names(dict[str, str]):
    def __missing__(self, key: str) -> str:
        stem, bracket, argument = key.rstrip(")").partition("(")
        return argument or stem if bracket else key


class Renamed(Problem):
    """A problem that reads arguments, and reports their faults, in an environment's words."""

    def __init__(self, problem: Problem, names: Names) -> None:
        vars(self).update(vars(problem))
        self.sets = Sets()
        for name, members in problem.sets.ranges.items():
            labels = None if members.start else list(problem.sets.texts(name).values())
            self.sets.add(names[name], len(members), bool(members.start), labels)
        self._arguments = {
            tool: {
                names[f"{tool}({name})"]: {
                    "type": kind if (kind := about["type"]) in EXPECTED else names[kind],
                    "axes": [names[axis] for axis in about["axes"]],
                }
                for name, about in declared["arguments"].items()
            }
            for tool, declared in problem.spec.tools.items()
        }

    def arguments_of(self, tool: str) -> dict[str, dict[str, Any]]:
        return self._arguments[tool]


class Words:
    """Its keys are those of the compiled slots: `truck`, `order()` and `order(qty)`."""

    def __init__(self, problem: Problem, content: Content | None, seed: int) -> None:
        self.content, self.seed, self.slots = content, seed, slots_of(problem.spec)
        self.names = Names()
        self._about: dict[str, str] = {}
        self.members: dict[str, list[list[str]]] = {}  # the skin's row for each member of a set
        self.problem = copy(problem)  # with the members' names from the skin
        if content:
            self._name(content)
            self.problem.sets = Sets()
            for name, members in problem.sets.ranges.items():
                labels = self._labels(name, content["sets"][name], problem.sets)
                self.problem.sets.add(name, len(members), bool(members.start), labels)
        self.renamed = Renamed(self.problem, self.names)

    def _name(self, content: Content) -> None:
        entries = content["sets"] | content["values"]
        for key, tool in content["tools"].items():
            entries[f"{key}()"] = tool
            entries |= {f"{key}({name})": entry for name, entry in tool["arguments"].items()}
        for key, entry in entries.items():
            self.names[key], self._about[key] = entry["name"], entry["about"]
            if isinstance(entry.get("members"), dict):
                self.names.update(entry["members"])
        taken = {*self.names.values(), *content["locals"].values()}
        for name in self.slots["locals"]:
            self.names[name] = content["locals"].get(name) or claim(name, taken)

    def _labels(self, name: str, entry: Mapping[str, Any], own: Sets) -> list[str] | None:
        if "members" not in entry:
            return None
        if "columns" not in entry:
            return [self.names[member] for member in own.named[name]]
        if name in own.named:  # by the user's own data
            return own.named[name]
        rows = Chance(self.seed, f"members/{name}").shuffled(entry["members"])
        rows = self.members[name] = [rows[k % len(rows)] for k in own.ranges[name]]
        taken: set[str] = set()
        return [claim(one_line(row[0]), taken, " ") for row in rows]

    def noun(self, set_name: str) -> str:
        return snake(self.names[set_name])

    def has_ids(self, set_name: str) -> bool:
        return not self.problem.sets.ranges[set_name].start

    @cached_property
    def ids(self) -> dict[str, list[str]]:
        """Each member's key in the database. Their order says nothing of the members'."""
        ids = {}
        for name, members in self.problem.sets.ranges.items():
            if self.has_ids(name):
                chance = Chance(self.seed, f"ids/{name}")
                first, step = chance.pick(range(100, 800)), chance.pick(range(1, 14))
                prefix = self.names[name][:2].upper()
                ids[name] = [f"{prefix}-{first + step * k}" for k in chance.shuffled(members)]
        return ids

    @cached_property
    def _fields(self) -> Fields:
        return Fields.of(self.problem)

    @cached_property
    def _numbers(self) -> dict[str, str]:
        """Only what is visible is here, so no text can draw out anything else."""
        assert self.content
        ranges = self.problem.sets.ranges
        return {
            written: str(len(ranges[name])) if name in ranges else self._fields[name]
            for written, name in placeholders(self.content, self.problem.spec).items()
        }

    def filled(self, text: str, more: Mapping[str, str] | None = None) -> str:
        """A skin's text with its numbers. Whatever else it holds stays as it is."""
        text, later = _pieces(text)
        if later:
            numbers = {**self._numbers, **more} if more else self._numbers
            for name, written, following in later:
                text += numbers.get(name, written) + following
        return text

    @cached_property
    def about(self) -> dict[str, str]:
        if self.content:
            return {key: self.filled(text) for key, text in self._about.items()}
        interface = self.problem.spec.interface
        return {
            name + suffix: entry["description"].format_map(self._fields)
            for parts, suffix in (("sets params state totals", ""), ("actions probes", "()"))
            for part in parts.split()
            for name, entry in interface[part].items()
        }

    @cached_property
    def _messages(self) -> dict[str, str]:
        """The skin's text for each of the spec's."""
        written = self.content["messages"] if self.content else {}
        own = self.slots["messages"]
        return {own[key]["text"]: text for key, text in written.items() if key in own}

    def say(self, message: Message) -> str:
        if message.template not in self._messages:
            return self.problem.say(message)
        worded = self.problem.worded
        fields = {name: worded(value, kind) for name, (kind, value) in message.fields.items()}
        return self.filled(self._messages[message.template], fields)

    def text(self, part: str) -> str:
        """The compiled `rules` or `brief`, in the skin's words."""
        assert self.content
        told = {}
        for key, message in self.slots["messages"].items():
            fields = {name: f"<{self.names[name]}>" for name in message["fields"]}
            text = self._messages.get(message["text"])
            told[key] = self.filled(text, fields) if text else message["text"].format_map(fields)
        goal = one_line(self.content["goal"]["name"])
        template: str = self.slots[part]
        return template.format(names=self.names, about=self.about, told=told, goal=goal).strip()


def axis_keys(nouns: Sequence[str]) -> list[str]:
    """A key for each axis, where one set may be two of them."""
    taken = {"value"}
    keys = []
    for k, noun in enumerate(nouns):
        place = nouns[:k].count(noun)
        repeated = nouns.count(noun) > 1 and place < len(ORDINALS)
        keys.append(claim(f"{ORDINALS[place]}_{noun}" if repeated else noun, taken))
    return keys
