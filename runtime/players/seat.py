"""All that an honest player is given: what play shows, and what the rules let it work out."""

from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from itertools import chain
from typing import Any

from vhd.compiler.support.numbers import Value
from vhd.compiler.support.scalar import Decision, Message, Move, Refusal, flatten
from vhd.runtime.problem import Problem, Run

# What one call shows. A key is a source, a name, a type's name and a place.
Key = tuple[str, str, str, Any]
Sight = dict[Key, Value]


class Seat:
    def __init__(self, problem: Problem, level: str | None, overrides: Iterable[str]) -> None:
        self._problem, self._run = problem, Run(problem)
        self.spec, self.level, self.overridden = problem.spec, level, set(overrides)
        params = self.spec.interface["params"]
        self.public = copy(problem)  # the problem, less its seed and its hidden params
        self.public.seed = None
        self.public.values = {
            name: value
            for name, value in problem.values.items()
            if name not in params or params[name]["visible"] or name in self.overridden
        }
        self.calls: list[Move] = []  # probes too
        self.moves: list[Move] = []
        self._showing = sights(problem, self.calls)  # follows the list as it grows
        self.sights = [next(self._showing)]  # before the first call, and after each

    @property
    def turns_left(self) -> int:
        return int(self.public.turns - len(self.calls))

    @property
    def playing(self) -> bool:
        return self._run.decision is not None and self.turns_left > 0

    @property
    def _decision(self) -> Decision:
        assert self._run.decision
        return self._run.decision

    @property
    def actions(self) -> tuple[str, ...]:
        return self._decision.actions

    @property
    def round(self) -> tuple[str, int] | None:
        """The set of the outermost `for` around this decision, and the member it is at."""
        sets = self.spec.interface["actions"][self.actions[0]]["loops"]
        return next(((sets[name], member) for name, member in self._decision.loops.items()), None)

    def bounds(self, tool: str) -> list[list[tuple[Value, Value]]]:
        return self.public.bounds(tool, self._decision.loops)

    def defaults(self) -> list[Move]:
        """The default move, which reads only what is visible. Off its own path it may have none."""
        try:
            return [self._decision.default()[:2]]
        except ArithmeticError:
            return []

    def allows(self, move: Move) -> bool:
        """The compiler lets a refusal teach nothing, so a player could tell this from the rules."""
        if move[0] not in self.actions or self.public.out_of_bounds(move, self._decision.loops):
            return False
        try:
            Run(self._problem, [*self.moves, move])
        except Refusal:
            return False
        return True

    def cost(self, probe: Move) -> Value:
        return self.public.tool_function("cost", probe[0])(self.public.values, *probe[1])

    def calls_left(self, probe: str) -> int:
        limit = self.public.tool_function("limit", probe)(self.public.values)
        made = sum(tool == probe for tool, _ in self.calls)
        return self.turns_left if limit is None else int(limit - made)

    def call(self, move: Move) -> None:
        """Makes a move that is allowed, or a probe that has calls left."""
        self.calls.append(move)
        if move[0] in self.actions:
            self.moves.append(move)
            self._run.play(move)
        self.sights.append(next(self._showing))

    def imagine(self, values: dict[str, Value]) -> Problem:
        """The same rules with other numbers."""
        problem = copy(self.public)
        problem.values = values
        return problem


def sights(problem: Problem, calls: Sequence[Move]) -> Iterator[Sight]:
    """What a player is shown at the start and after each call, until one cannot be made."""
    interface = problem.spec.interface
    state = [(name, about) for name, about in interface["state"].items() if about["visible"]]
    totals = {name: 0 for name, about in interface["totals"].items() if about["visible"]}
    run = Run(problem)
    for call in chain([None], calls):
        if call and run.decision and call[0] in interface["probes"]:
            yield probed(problem, run, call)
            continue
        if call:
            if not run.decision or call[0] not in run.decision.actions:
                return
            run.play(call)
        sight = _events(run.shown)
        run.shown.clear()
        sight["decision", "", "", None] = run.decision and run.decision[:2]
        for name, about in state:
            for place, value in enumerate(flatten(run.state[name], len(about["axes"]))):
                sight["state", name, about["type"], place] = value
        for name, before in totals.items():
            totals[name] = run.state[name]
            sight["total", name, "real", None] = totals[name] - before
        yield sight


def probed(problem: Problem, run: Run, probe: Move) -> Sight:
    shown: list[Any] = []
    problem.tool_function("probe", probe[0])(problem.values, run.state, shown, *probe[1])
    return _events(shown)


def _events(shown: list[Any]) -> Sight:
    sight: Sight = {}
    for number, event in enumerate(shown):
        if isinstance(event, Message):
            sight["said", "", "", number] = event.template
            for name, (kind, value) in event.fields.items():
                sight["said", name, kind, number] = value
        else:
            for index, value in event.cells:
                sight["revealed", event.name, event.type, (number, index)] = value
    return sight
