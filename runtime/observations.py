"""What a reply shows of play: the events, the visible state and the current decision."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple

from vhd.compiler.support.numbers import Value
from vhd.compiler.support.scalar import Decision, Message, Revealed, nest
from vhd.compiler.support.values import Sets
from vhd.runtime.problem import Problem

Report = dict[str, Any]
Event = Message | Revealed
Sight = tuple[list[Event], Decision | None, Mapping[str, Value]]  # and the state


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


class _Point(NamedTuple):
    """What is the same whenever play is at one decision."""

    loops: list[tuple[str, str, str]]  # each variable, the name that it goes by here, and its set
    actions: list[str]  # by their names here
    bounded: list[str]  # the actions whose bounds vary


class Observer:
    """In the spec's own names. The methods up to `argument_names` are for a skin's."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self.sets, self.interface = problem, problem.sets, problem.spec.interface
        # Each action and probe, by the name that it goes by here.
        self.playable = {tool: tool for tool in problem.spec.tools}
        self._points: dict[tuple[str, ...], _Point] = {}

    def name(self, key: str) -> str:
        return key

    def loop_names(self, loops: Mapping[str, str]) -> Iterable[str]:
        return loops

    def array(self, value: Value, axes: list[str]) -> Value:
        return value

    def say(self, message: Message) -> str:
        return self.problem.say(message)

    def argument_names(self, tool: str) -> list[str]:
        return list(self.problem.arguments_of(tool))

    @cached_property
    def _tool_names(self) -> dict[str, str]:
        return {tool: name for name, tool in self.playable.items()}

    def tool_name(self, tool: str) -> str:
        return self._tool_names[tool]

    def report(
        self, outcome: Report, sight: Sight | None, turns_left: int, ending: str | None
    ) -> Report:
        """The whole of a reply, given what the call itself came to."""
        report = outcome
        if sight:
            events, decision, state = sight
            if events:
                report = self.events(events) | outcome
            report |= self.status(decision, state)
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
        repeats: dict[str, int] = {}
        said = []
        for event in events:
            if isinstance(event, Message):
                said.append(self.say(event))
            elif event.cells:
                indexes, values = zip(*event.cells)
                labels = self._cell_names(self.name(event.name), event.axes, indexes)
                for label, value in zip(labels, shown(self.sets, values, event.type, 1)):
                    if label in revealed:  # a local that is revealed in each round of a loop
                        repeats[label] = count = repeats.get(label, 1) + 1
                        label = f"{label} #{count}"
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
