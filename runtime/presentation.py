"""Everything that is put before a player: prompts, tool schemas and observations."""

import json
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from itertools import product
from typing import Any

from vhd.compiler.support.numbers import Value
from vhd.compiler.support.scalar import Decision, Message, Move, Revealed, nest
from vhd.compiler.support.values import Sets
from vhd.runtime import sandbox
from vhd.runtime.problem import Problem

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


def tool_schema(
    name: str,
    description: str,
    properties: Mapping[str, Any] | None = None,
    required: Iterable[str] | None = None,
) -> dict[str, Any]:
    """An OpenAI function schema. Unless told otherwise, every argument is required."""
    parameters = {
        "type": "object",
        "properties": {key: dict(schema) for key, schema in (properties or {}).items()},
        "required": list(properties or () if required is None else required),
        "additionalProperties": False,
    }
    function = {"name": name, "description": description, "parameters": parameters}
    return {"type": "function", "function": function}


def to_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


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
        for name, about in (self.interface["actions"] | self.interface["probes"]).items():
            notes = [about["description"].format_map(self.fields), *self.terms(name)]
            tools.append(tool_schema(name, " ".join(filter(None, notes)), self.parameters(name)))
        return tools + [self.lookup_tool(lookup) for lookup in LOOKUPS]

    def parameters(self, tool: str) -> dict[str, Any]:
        """The compiled schema of each argument, with this instance's bounds and members."""
        compiled = json.loads(self.problem.spec.artifacts.files["tools.json"])
        function = next(each["function"] for each in compiled if each["function"]["name"] == tool)
        properties: dict[str, Any] = function["parameters"]["properties"]
        declared = self.problem.arguments_of(tool).items()
        for (name, about), pairs in zip(declared, self._widest_bounds(tool)):
            self._specialize(properties[name], about, pairs)
        return properties

    def lookup_tool(self, lookup: str) -> dict[str, Any]:
        properties = {"code": {"type": "string"}} if lookup == "python" else {}
        return tool_schema(self.name_of(lookup), LOOKUPS[lookup], properties)

    def terms(self, tool: str) -> list[str]:
        probe, problem = self.interface["probes"].get(tool), self.problem
        if probe is None:
            return ["An action: takes a turn."]
        terms = ["A probe: takes a turn."]
        if probe["cost_varies"]:
            terms.append("It has a cost, which the rules give.")
        elif cost := problem.tool_function("cost", tool)(problem.values, *probe["arguments"]):
            terms.append(f"Costs {cost:.12g}.")
        if (limit := problem.tool_function("limit", tool)(problem.values)) is not None:
            terms.append(f"At most {max(0, limit)} calls.")
        return terms

    def _widest_bounds(self, tool: str) -> list[list[tuple[Value, Value]]]:
        """For each argument, the bounds of all its cells at all decisions."""
        loops = (self.interface["actions"] | self.interface["probes"])[tool]["bounds_read"]
        widest: list[list[tuple[Value, Value]]] = [[] for _ in self.problem.arguments_of(tool)]
        for members in product(*(self.sets.ranges[name] for name in loops.values())):
            try:
                bounds = self.problem.bounds(tool, dict(zip(loops, members)))
            except ArithmeticError:  # the action is not offered there, or play will report it
                continue
            for pairs, more in zip(widest, bounds):
                pairs += more
        return widest

    def _specialize(
        self, schema: dict[str, Any], about: Mapping[str, Any], pairs: list[tuple[Value, Value]]
    ) -> None:
        for axis in about["axes"]:
            schema["minItems"] = schema["maxItems"] = len(self.sets.ranges[axis])
            schema = schema["items"]
        if schema["type"] == "string":
            schema["enum"] = list(self.sets.labels(about["type"]))
        elif schema["type"] != "boolean" and pairs:
            schema["minimum"] = min(low for low, _ in pairs)
            schema["maximum"] = max(high for _, high in pairs)
