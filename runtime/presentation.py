"""Everything that is put before a player: prompts, tool schemas and observations."""

import json
from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import product
from typing import Any

from vhd.compiler.support.numbers import Value
from vhd.compiler.support.scalar import Decision, Message, Revealed, nest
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
        "properties": properties or {},
        "required": list(properties or () if required is None else required),
        "additionalProperties": False,
    }
    function = {"name": name, "description": description, "parameters": parameters}
    return {"type": "function", "function": function}


def to_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


class _Fields(dict[str, str]):
    def __missing__(self, name: str) -> str:
        return name  # a loop variable or state, whose value is shown at each decision


class Presentation:
    def __init__(self, problem: Problem) -> None:
        self.problem, self.sets = problem, problem.sets
        self.interface = interface = problem.spec.interface
        self.visible_state = {
            name: about
            for name, about in (interface["state"] | interface["totals"]).items()
            if about["visible"]
        }
        self.lookups: dict[str, str] = {}  # each look-up, by the name that it goes by here
        for lookup in LOOKUPS:
            name = lookup
            while name in interface["actions"] or name in interface["probes"]:
                name += "_"
            self.lookups[name] = lookup

    def name_of(self, lookup: str) -> str:
        return next(name for name, each in self.lookups.items() if each == lookup)

    @cached_property
    def fields(self) -> _Fields:
        return _Fields(
            (name, self.problem.worded(self.problem.values[name], about["type"]))
            for name, about in self.interface["params"].items()
            if about["visible"] and not about["axes"]
        )

    @cached_property
    def rules(self) -> str:
        return self.problem.spec.artifacts.files["rules.md"].format_map(self.fields).strip()

    def prompt(self, form: str, opening: Mapping[str, Any]) -> str:
        problem, agentic = self.problem, form == "agentic"
        data = {name: list(self.sets.labels(name)) for name in self.interface["sets"]}
        for name, about in self.interface["params"].items():
            if about["visible"] or not agentic:
                data[name] = self.shown(problem.values[name], about["type"], len(about["axes"]))
        if form == "written":
            how = HOW_TO_ANSWER.format(
                action=next(iter(self.interface["actions"])), python=self.name_of("python")
            )
        else:
            how = HOW_TO_PLAY.format(turns=problem.turns, calls=f"{MAX_CALLS:,}")
        if agentic:
            rules = self.name_of("get_rules")
            how += f" Hidden values are not given. `{rules}` shows exactly what each call does."
        brief = problem.spec.artifacts.files["brief.md"]
        sections = [brief.format_map(self.fields).strip() if agentic else self.rules]
        if data:
            listed = "\n".join(f"{name} = {to_json(value)}" for name, value in data.items())
            sections.append(f"## Data\n\nArrays are nested lists, in member order.\n\n{listed}")
        sections.append(f"## How to play\n\n{how}")
        if form != "written":
            sections.append(f"## Now\n\n{to_json(opening)}")
        return "\n\n".join(sections)

    def shown(self, value: Value, kind: str, rank: int) -> Value:
        """A value for the player, without float noise."""
        if kind != "real":
            return self.sets.write(value, kind, rank)
        if rank:
            return [self.shown(item, kind, rank - 1) for item in value]
        rounded = round(value, 10)
        return int(rounded) if rounded % 1 == 0 and abs(rounded) < 1e15 else rounded

    def status(self, decision: Decision | None, state: Mapping[str, Value]) -> dict[str, Any]:
        status: dict[str, Any] = {}
        if self.visible_state:
            status["state"] = {
                name: self.shown(state[name], about["type"], len(about["axes"]))
                for name, about in self.visible_state.items()
            }
        if decision:
            actions = self.interface["actions"]
            if decision.loops:
                sets = actions[decision.actions[0]]["loops"]
                status["at"] = {n: self.sets.write(v, sets[n]) for n, v in decision.loops.items()}
            status["actions"] = list(decision.actions)
            moving = (name for name in decision.actions if actions[name]["bounds_read"])
            if bounds := {name: self._bounds_now(name, decision) for name in moving}:
                status["bounds"] = bounds
        return status

    def _bounds_now(self, action: str, decision: Decision) -> dict[str, Value]:
        declared = self.problem.arguments_of(action).items()
        return {
            name: nest(
                [self.shown(pair, about["type"], 1) for pair in pairs],
                [self.sets.ranges[axis] for axis in about["axes"]],
            )
            for (name, about), pairs in zip(declared, self.problem.bounds(action, decision.loops))
            if about["type"] in ("int", "real")
        }

    def events(self, shown: list[Message | Revealed]) -> dict[str, Any]:
        revealed: dict[str, Value] = {}
        said = []
        for event in shown:
            if isinstance(event, Message):
                said.append(self.problem.say(event))
                continue
            for index, value in event.cells:
                members = ", ".join(str(self.sets.write(*each)) for each in zip(index, event.axes))
                label = stem = f"{event.name}[{members}]" if index else event.name
                count = 1
                while label in revealed:  # a local that is revealed in each round of a loop
                    count += 1
                    label = f"{stem} #{count}"
                revealed[label] = self.shown(value, event.type, 0)
        return {key: found for key, found in (("revealed", revealed), ("said", said)) if found}

    def tools(self) -> list[dict[str, Any]]:
        tools: list[dict[str, Any]] = json.loads(self.problem.spec.artifacts.files["tools.json"])
        for function in (tool["function"] for tool in tools):
            name = function["name"]
            notes = [function["description"].format_map(self.fields), *self._terms(name)]
            function["description"] = " ".join(note for note in notes if note)
            declared = self.problem.arguments_of(name).items()
            for (argument, about), pairs in zip(declared, self._widest_bounds(name)):
                self._specialize(function["parameters"]["properties"][argument], about, pairs)
        return tools + [self.lookup_tool(lookup) for lookup in LOOKUPS]

    def lookup_tool(self, lookup: str) -> dict[str, Any]:
        properties = {"code": {"type": "string"}} if lookup == "python" else {}
        return tool_schema(self.name_of(lookup), LOOKUPS[lookup], properties)

    def _terms(self, tool: str) -> list[str]:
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
