"""One set of numbers for a spec: what can be replayed, before anything is solved."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from vhd.compiler.errors import DataError, SpecError, did_you_mean
from vhd.compiler.support.numbers import Value, at_most
from vhd.compiler.support.scalar import Decision, Move, Refusal, flatten
from vhd.compiler.support.values import quoted
from vhd.runtime.spec import Spec, Tracing

Step = dict[str, Any]  # {"action": NAME, "args": {…}}


class Run:
    """Play in progress. After a `Refusal` it is spent, and play starts again from its moves."""

    __slots__ = ("decision", "objective", "shown", "state", "steps")

    def __init__(self, problem: "Problem", moves: Iterable[Move] = ()) -> None:
        self.shown: list[Any] = []
        self.steps = problem.replay.play(problem.values, self.shown)
        self.objective: Value = None
        self.play(None)
        for move in moves:
            self.play(move)

    def play(self, move: Move | None) -> None:
        try:
            decision = self.steps.send(move)
        except StopIteration as end:
            self.decision: Decision | None = None
            self.objective, self.state = end.value
        else:
            self.decision, self.state = decision, decision.state


class Problem:
    def __init__(
        self,
        spec: Spec,
        given: Mapping[str, object],
        seed: int | None,
        level: str | None,
        attempt: int = 0,
    ) -> None:
        self.spec, self.seed = spec, seed
        interface = spec.interface
        for key in given:
            if key not in interface["sets"] and key not in interface["params"]:
                known = [*interface["sets"], *interface["params"]]
                hint = did_you_mean(str(key), known, f"it has {', '.join(known) or 'none'}")
                raise DataError(f"{spec.name} has no set or param `{key}`; {hint}")
        if level is not None and level not in interface["levels"]:
            levels = interface["levels"]
            hint = did_you_mean(str(level), levels, f"it has {', '.join(levels) or 'none'}")
            raise DataError(f"{spec.name} has no level {quoted(level)}; {hint}")
        replay = self.replay
        source = replay.Source(spec.name, given, seed, level, attempt)
        with self.tracing:
            replay.draw(source)
            self.values: dict[str, Value] = source.values
            self.sets = source.sets
            self.steps, self.decisions, self.turns = replay.measure(self.values)
            if self.turns < self.decisions:
                message = (
                    f"too few turns: {self.turns}, where play allows {self.decisions} decisions"
                )
                raise SpecError(message, interface["turns_line"])

    @property
    def replay(self) -> Any:
        return self.spec.artifacts.replay

    @property
    def tracing(self) -> Tracing:
        return Tracing(self.spec, self.seed)

    def data(self) -> dict[str, Value]:
        """The numbers in the format of `--data`."""
        interface, sets = self.spec.interface, self.sets
        return {
            **{
                name: list(sets.named[name]) if name in sets.named else len(sets.ranges[name])
                for name in interface["sets"]
            },
            **{
                name: sets.write(self.values[name], about["type"], len(about["axes"]))
                for name, about in interface["params"].items()
            },
        }

    def tool_function(self, role: str, tool: str) -> Callable[..., Any]:
        function: Callable[..., Any] = self.replay.TOOLS[role][tool]
        return function

    def bounds(self, tool: str, loops: Mapping[str, int]) -> list[list[tuple[Value, Value]]]:
        """For each argument, the least and greatest value of each cell."""
        return self.tool_function("bounds", tool)(self.values, loops)  # type: ignore[no-any-return]

    def arguments_of(self, tool: str) -> dict[str, dict[str, Any]]:
        return self.spec.tools[tool]["arguments"]  # type: ignore[no-any-return]

    def out_of_bounds(self, move: Move, loops: Mapping[str, int]) -> str | None:
        """What is wrong, if a cell of an argument is outside its bounds."""
        if self.replay.TOOLS["fits"][move[0]](self.values, loops, move[1]):
            return None
        declared = self.arguments_of(move[0]).items()
        for (name, about), value, bounds in zip(declared, move[1], self.bounds(move[0], loops)):
            for k, cell in enumerate(flatten(value, len(about["axes"]))):
                low, high = bounds[k]
                if not low <= cell <= high and not (at_most(low, cell) and at_most(cell, high)):
                    place = self._cell_name(name, about["axes"], k)
                    return (
                        f"`{place}` must be from {low:.12g} to {high:.12g}, but is {quoted(cell)}"
                    )
        return None

    def _cell_name(self, name: str, axes: Sequence[str], position: int) -> str:
        members = []
        for axis in reversed(axes):
            position, k = divmod(position, len(self.sets.ranges[axis]))
            members.append(str(self.sets.labels(axis)[k]))
        return f"{name}[{', '.join(members[::-1])}]" if axes else name

    def step_of(self, move: Move) -> Step:
        declared = self.arguments_of(move[0]).items()
        arguments = {
            name: self.sets.write(value, about["type"], len(about["axes"]))
            for (name, about), value in zip(declared, move[1])
        }
        return {"action": move[0], "args": arguments}

    def value_of(self, moves: Iterable[Move]) -> Value:
        """The objective of a whole plan, or None if it is not legal."""
        fits, values = self.replay.TOOLS["fits"], self.values
        try:
            run = Run(self)
            for move in moves:
                decision, (action, arguments) = run.decision, move
                if not decision or action not in decision.actions:
                    return None
                loops = decision.loops
                if not fits[action](values, loops, arguments) and self.out_of_bounds(move, loops):
                    return None
                run.play(move)
        except Refusal:
            return None
        return run.objective

    def default_path(self) -> tuple[list[Move], Value]:
        """The default policy's moves and objective. It is a spec error if one is refused."""
        moves, line = list[Move](), None
        with self.tracing:
            try:
                run = Run(self)
                while run.decision:
                    action, arguments, line = run.decision.default()
                    moves.append((action, arguments))
                    if fault := self.out_of_bounds(moves[-1], run.decision.loops):
                        raise SpecError(f"the default move is refused: {fault}", line)
                    run.play(moves[-1])
            except Refusal as refusal:
                at = self.spec.artifacts.line_of(refusal)
                why = f"the `require` on line {at}: {self.say(refusal.message)}"
                what = "the default move is refused by" if line else "play cannot start, because of"
                raise SpecError(f"{what} {why}", line or at) from None
        return moves, run.objective

    def baseline(self) -> Value:
        """The default policy's objective, or None if that policy fails."""
        try:
            return self.default_path()[1]
        except SpecError:
            return None

    def say(self, message: Any) -> str:
        fields = {name: self.worded(value, kind) for name, (kind, value) in message.fields.items()}
        return str(message.template.format_map(fields))

    def worded(self, value: Value, kind: str) -> str:
        if kind == "real":
            return f"{round(value, 10) + 0:.12g}"
        return str(value).lower() if kind == "bool" else str(self.sets.write(value, kind))
