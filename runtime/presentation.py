"""Everything that is put before a player: prompts, tools and observations."""

import json
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import Any

from vhd.compiler.support.numbers import Value
from vhd.compiler.support.scalar import Decision, Message, Move, Revealed, nest
from vhd.compiler.support.values import Sets
from vhd.runtime import sandbox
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


_ENCODER = json.JSONEncoder(ensure_ascii=False)


def to_json(value: object) -> str:
    return _ENCODER.encode(value)


def shown(sets: Sets, value: Value, kind: str, rank: int) -> Value:
    """A value for the player, without float noise."""
    if kind != "real":
        return sets.write(value, kind, rank)
    if rank:
        return [shown(sets, item, kind, rank - 1) for item in value]
    rounded = round(value, 10)
    return int(rounded) if rounded % 1 == 0 and abs(rounded) < 1e15 else rounded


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


class Presentation:
    """With the spec's own tools and names. The methods up to `introduction` are for a skin's."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self.sets = problem, problem.sets
        self.interface = interface = problem.spec.interface
        self.render: Callable[[Mapping[str, Any]], str] = to_json
        self.visible_state = {
            name: about
            for name, about in (interface["state"] | interface["totals"]).items()
            if about["visible"]
        }
        self._visible_arrays = [
            (n, len(a["axes"])) for n, a in self.visible_state.items() if a["axes"]
        ]
        # Each action, probe and look-up, by the name that it goes by here.
        self.playable = {tool: tool for tool in (*interface["actions"], *interface["probes"])}
        self.lookups: dict[str, str] = {}
        for lookup in LOOKUPS:
            name = lookup
            while name in self.playable:
                name += "_"
            self.lookups[name] = lookup

    def name(self, key: str) -> str:
        return key

    def loop_names(self, loops: Mapping[str, str]) -> Iterable[str]:
        return loops

    def array(self, value: Value, axes: list[str]) -> Value:
        return value

    def say(self, message: Message) -> str:
        return self.problem.say(message)

    def out_of_bounds(self, move: Move, loops: Mapping[str, int]) -> str | None:
        return self.problem.out_of_bounds(move, loops)

    def compiled(self, part: str) -> str:
        return self.problem.spec.artifacts.files[f"{part}.md"].format_map(self.fields).strip()

    def argument_names(self, tool: str) -> list[str]:
        return list(self.problem.arguments_of(tool))

    def introduction(self) -> list[str]:
        return []

    @cached_property
    def _tool_names(self) -> dict[str, str]:
        return {tool: name for name, tool in self.playable.items()}

    def tool_name(self, tool: str) -> str:
        return self._tool_names[tool]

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
        how = HOW_TO_PLAY.format(turns=self.problem.turns, calls=f"{MAX_CALLS:,}")
        if form == "agentic":
            rules = self.name_of("get_rules")
            how += f" Hidden values are not given. `{rules}` shows exactly what each call does."
        return how

    def snapshot(self, state: Mapping[str, Value]) -> dict[str, Value]:
        """The state as it is now. Play goes on to update its arrays in place."""
        now = dict(state)
        for name, rank in self._visible_arrays:
            now[name] = self.sets.write(now[name], "int", rank)
        return now

    def status(self, decision: Decision | None, state: Mapping[str, Value]) -> dict[str, Any]:
        status: dict[str, Any] = {}
        sets = self.sets
        if self.visible_state:
            status["state"] = now = {}
            for name, about in self.visible_state.items():
                axes = about["axes"]
                value = shown(sets, state[name], about["type"], len(axes))
                now[self.name(name)] = self.array(value, axes) if axes else value
        if decision:
            actions, names = self.interface["actions"], self._tool_names
            if loops := decision.loops:
                over = actions[decision.actions[0]]["loops"]
                status["at"] = {
                    name: sets.write(loops[loop], over[loop])
                    for name, loop in zip(self.loop_names(over), over)
                }
            status["actions"] = [names[action] for action in decision.actions]
            for action in decision.actions:
                if actions[action]["bounds_read"]:
                    status.setdefault("bounds", {})[names[action]] = self._bounds(action, decision)
        return status

    def _bounds(self, action: str, decision: Decision) -> dict[str, Value]:
        declared = self.problem.arguments_of(action).values()
        bounds = self.problem.bounds(action, decision.loops)
        return {
            name: self.array(
                nest(
                    shown(self.sets, pairs, about["type"], 2),
                    [self.sets.ranges[axis] for axis in about["axes"]],
                ),
                about["axes"],
            )
            for name, about, pairs in zip(self.argument_names(action), declared, bounds)
            if about["type"] in ("int", "real")
        }

    def events(self, events: list[Message | Revealed]) -> dict[str, Any]:
        revealed: dict[str, Value] = {}
        said = []
        for event in events:
            if isinstance(event, Message):
                said.append(self.say(event))
                continue
            name = self.name(event.name)
            for index, value in event.cells:
                members = ", ".join(str(self.sets.write(*each)) for each in zip(index, event.axes))
                label = stem = f"{name}[{members}]" if index else name
                count = 1
                while label in revealed:  # a local that is revealed in each round of a loop
                    count += 1
                    label = f"{stem} #{count}"
                revealed[label] = shown(self.sets, value, event.type, 0)
        return {key: found for key, found in (("revealed", revealed), ("said", said)) if found}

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
