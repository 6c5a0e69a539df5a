"""Everything that is put before a player: prompts, tools and observations."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple

from vhd.compiler.support.numbers import Value
from vhd.compiler.support.scalar import Decision, Message, Move, Revealed, nest
from vhd.compiler.support.values import Sets
from vhd.runtime import sandbox
from vhd.runtime.problem import Problem
from vhd.runtime.tool_schemas import parameters, terms, tool_schema

Report = dict[str, Any]
Event = Message | Revealed
Sight = tuple[list[Event], Decision | None, Mapping[str, Value]]  # and the state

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


def shown(sets: Sets, value: Value, kind: str, rank: int) -> Value:
    """A value for the player, without float noise."""
    if kind != "real":
        return sets.write(value, kind, rank)
    if rank > 1:
        return [shown(sets, item, kind, rank - 1) for item in value]
    return list(map(_tidy, value)) if rank else _tidy(value)


def _tidy(real: float) -> float:
    rounded = round(real, 10)
    return int(rounded) if rounded % 1.0 == 0.0 and -1e15 < rounded < 1e15 else rounded


_SCALARS: dict[str, Callable[[Value], Value]] = {"bool": bool, "int": int, "real": _tidy}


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


class _Point(NamedTuple):
    """What is the same whenever play is at one decision."""

    loops: list[tuple[str, str, str]]  # each variable, the name that it goes by here, and its set
    actions: list[str]  # by their names here
    bounded: list[str]  # the actions whose bounds vary


class Presentation:
    """With the spec's own tools and names. The methods up to `introduction` are for a skin's."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self.sets = problem, problem.sets
        self.interface = interface = problem.spec.interface
        self.render: Callable[[Mapping[str, Any]], str] = to_json
        self.most_calls = MAX_CALLS + problem.turns * (problem.turns > MAX_CALLS)
        # Each action, probe and look-up, by the name that it goes by here.
        self.playable = {tool: tool for tool in (*interface["actions"], *interface["probes"])}
        self.lookups: dict[str, str] = {}
        for lookup in LOOKUPS:
            name = lookup
            while name in self.playable:
                name += "_"
            self.lookups[name] = lookup
        self._points: dict[tuple[str, ...], _Point] = {}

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
        how = HOW_TO_PLAY.format(turns=self.problem.turns, calls=f"{self.most_calls:,}")
        if form == "agentic":
            rules = self.name_of("get_rules")
            how += f" Hidden values are not given. `{rules}` shows exactly what each call does."
        return how

    def report(
        self, outcome: Report, sight: Sight | None, turns_left: int, ending: str | None
    ) -> Report:
        """The whole of a reply."""
        if sight:
            events, decision, state = sight
            report = self.events(events) | outcome if events else outcome
            report |= self.status(decision, state)
        else:
            report = outcome
        report["turns_left"] = turns_left
        if ending:
            report["done"] = True
            if ending.startswith("out_of"):
                report["unfinished"] = f"You are {ending.replace('_', ' ')}."
        return report

    @cached_property
    def _visible_state(self) -> list[tuple[str, str, Callable[[Value], Value]]]:
        """Each one's key, the name that it goes by here, and how it is shown."""
        return [
            (key, self.name(key), self._writer(about["type"], about["axes"]))
            for key, about in (self.interface["state"] | self.interface["totals"]).items()
            if about["visible"]
        ]

    def _writer(self, kind: str, axes: list[str]) -> Callable[[Value], Value]:
        sets, array, rank = self.sets, self.array, len(axes)
        if axes:
            return lambda value: array(shown(sets, value, kind, rank), axes)
        return _SCALARS.get(kind) or partial(sets.write, kind=kind)

    def status(self, decision: Decision | None, state: Mapping[str, Value]) -> Report:
        status: Report = {}
        if self._visible_state:
            status["state"] = now = {}
            for key, name, write in self._visible_state:
                now[name] = write(state[key])
        if decision:
            loops, actions, bounded = self._points.get(decision.actions) or self._point(decision)
            if loops:
                status["at"] = at = {}
                for key, name, members in loops:
                    at[name] = self.sets.write(decision.loops[key], members)
            status["actions"] = actions.copy()
            if bounded:
                status["bounds"] = {self.tool_name(a): self._bounds(a, decision) for a in bounded}
        return status

    def _point(self, decision: Decision) -> _Point:
        actions = self.interface["actions"]
        over = actions[decision.actions[0]]["loops"]
        point = self._points[decision.actions] = _Point(
            list(zip(over, self.loop_names(over), over.values())),
            list(map(self.tool_name, decision.actions)),
            [action for action in decision.actions if actions[action]["bounds_read"]],
        )
        return point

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

    def events(self, events: list[Event]) -> Report:
        revealed: dict[str, Value] = {}
        said = []
        for event in events:
            if isinstance(event, Message):
                said.append(self.say(event))
            elif event.cells:
                indexes, values = zip(*event.cells)
                labels = self._cell_names(self.name(event.name), event.axes, indexes)
                for stem, value in zip(labels, shown(self.sets, values, event.type, 1)):
                    label, count = stem, 1
                    while label in revealed:  # a local that is revealed in each round of a loop
                        count += 1
                        label = f"{stem} #{count}"
                    revealed[label] = value
        report: Report = {"revealed": revealed} if revealed else {}
        if said:
            report["said"] = said
        return report

    def _cell_names(
        self, name: str, axes: Sequence[str], indexes: Sequence[tuple[int, ...]]
    ) -> list[str]:
        if not axes:
            return [name] * len(indexes)
        texts = (self.sets.texts(axis).__getitem__ for axis in axes)
        members = zip(*map(map, texts, zip(*indexes)))
        return [f"{name}[{joined}]" for joined in map(", ".join, members)]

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
