"""Everything that is put before a player: prompts and tools, as well as observations."""

import json
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

from vhd.compiler.support.numbers import Value
from vhd.compiler.support.scalar import Move
from vhd.runtime import sandbox
from vhd.runtime.observations import Observer, shown
from vhd.runtime.problem import Problem
from vhd.runtime.tool_schemas import parameters, terms, tool_schema

MAX_CALLS = 1000
LOOKUPS = {
    "get_status": "Show the current decision, the visible state and the turns left. Free.",
    "get_rules": "Show the exact rules of play. Free.",
    "python": sandbox.DESCRIPTION,
}
HOW_TO_PLAY = (
    "Play by calling the tools. You have {turns} turns. Each action or probe takes one, even if "
    "it is refused; look-ups and malformed calls take none, up to {calls} calls in all. Finish "
    "the episode: if the turns run out first, you score nothing."
)
HOW_TO_ANSWER = (
    "Answer once, with your whole plan: a JSON list of the calls that you make, in order, as in "
    '[{{"action": "{action}", "args": {{…}}}}, …]. Give an array as a list in member order. There '
    "is no retry: a plan that is refused or unfinished scores nothing. You may first work "
    "it out with the `{python}` tool."
)

to_json = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode


class Fields(dict[str, str]):
    """What the placeholders in a description stand for."""

    @classmethod
    def of(cls, problem: Problem) -> "Fields":
        return cls(
            (name, problem.worded(problem.values[name], about["type"]))
            for name, about in problem.spec.interface["params"].items()
            if about["visible"] and not about["axes"]
        )

    def __missing__(self, name: str) -> str:
        return name  # a loop variable or state, whose value is shown at each decision


class Presentation(Observer):
    """With the spec's own tools and names. The methods up to `introduction` are for a skin's."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.render: Callable[[Mapping[str, Any]], str] = to_json
        self.most_calls = MAX_CALLS + problem.turns * (problem.turns > MAX_CALLS)
        self.lookups: dict[str, str] = {}  # by the name that each goes by here
        for lookup in LOOKUPS:
            name = lookup
            while name in self.playable:
                name += "_"
            self.lookups[name] = lookup

    def out_of_bounds(self, move: Move, loops: Mapping[str, int]) -> str | None:
        return self.problem.out_of_bounds(move, loops)

    def compiled(self, part: str) -> str:
        return self.problem.spec.artifacts.files[f"{part}.md"].format_map(self.fields).strip()

    def introduction(self) -> list[str]:
        return []

    def tool_names(self) -> list[str]:
        return [*self.playable, *self.lookups]

    def name_of(self, lookup: str) -> str:
        return next(name for name, each in self.lookups.items() if each == lookup)

    @cached_property
    def fields(self) -> Fields:
        return Fields.of(self.problem)

    @cached_property
    def rules(self) -> str:
        return self.compiled("rules")

    def prompt(self, form: str, opening: Mapping[str, Any]) -> str:
        sections = self.introduction()
        sections.append(self.compiled("brief") if form == "agentic" else self.rules)
        if data := self.data_section(form):
            sections.append(f"## Data\n\n{data}")
        sections.append(f"## How to play\n\n{self.how_to(form)}")
        if form != "written":
            sections.append(f"## Now\n\n{self.render(opening)}")
        return "\n\n".join(sections)

    def data_section(self, form: str) -> str:
        params = {
            name: shown(self.sets, self.problem.values[name], about["type"], len(about["axes"]))
            for name, about in self.interface["params"].items()
            if about["visible"] or form != "agentic"
        }
        listed = self.listed(params)
        return listed and f"Arrays are nested lists, in member order.\n\n{listed}"

    def listed(self, params: Mapping[str, Value]) -> str:
        """The sets' members, and then these values."""
        data = {name: list(self.sets.labels(name)) for name in self.interface["sets"]}
        return "\n".join(f"{self.name(k)} = {to_json(v)}" for k, v in {**data, **params}.items())

    def how_to(self, form: str) -> str:
        if form == "written":
            action = next(iter(self.playable))
            return HOW_TO_ANSWER.format(action=action, python=self.name_of("python"))
        how = HOW_TO_PLAY.format(turns=self.problem.turns, calls=f"{self.most_calls:,}")
        if form == "agentic":
            rules = self.name_of("get_rules")
            how += f" Hidden values are not given. `{rules}` shows exactly what each call does."
        return how

    def tools(self) -> list[dict[str, Any]]:
        tools = []
        for name, about in self.problem.spec.tools.items():
            notes = [about["description"].format_map(self.fields), *terms(self.problem, name)]
            tools.append(
                tool_schema(name, " ".join(filter(None, notes)), parameters(self.problem, name))
            )
        return tools + [self.lookup_tool(lookup) for lookup in LOOKUPS]

    def lookup_tool(self, lookup: str) -> dict[str, Any]:
        properties = {"code": {"type": "string"}} if lookup == "python" else {}
        return tool_schema(self.name_of(lookup), LOOKUPS[lookup], properties)
