"""What a player observes in each version, put in a form in which the two can be compared."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from attrs import frozen

from vhd.compiler.compare.changes import Kind
from vhd.compiler.errors import SpecError, VhdError
from vhd.compiler.support.numbers import equal
from vhd.compiler.support.scalar import Refusal
from vhd.runtime.engines import Solution
from vhd.runtime.instance import Instance
from vhd.runtime.problem import Problem, Run, Step

Outcome = dict[str, Any]  # by aspect: `call`, `state`, `revealed`, `objective` and so on


@frozen
class Witness:
    """The two versions agree on all of `calls` but the last, or at the start if there are none."""

    kind: Kind
    seed: int | None
    level: str | None
    data: dict[str, Any]  # as `--data` takes it, in the old version's names
    calls: list[Step]
    old: Outcome
    new: Outcome


def witness_on(
    problem: Problem, kind: Kind, calls: list[Step], outcomes: Sequence[Outcome]
) -> Witness:
    return Witness(kind, problem.seed, None, problem.data(), calls, *outcomes)


def failure(error: VhdError) -> Outcome:
    line = getattr(error, "line", None)
    return {"error": getattr(error, "message", str(error)) + f" (line {line})" * bool(line)}


class Table:
    """Plays calls through real episodes of a problem that need not be solved."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.instance = Instance(problem, Solution(problem.spec.sense * math.inf, [], ""), None)
        self.opening = self._opening()

    def _opening(self) -> Outcome:
        problem, shown = self.problem, self.instance.presentation
        try:
            with problem.tracing:
                run = Run(problem)
                status = shown.events(run.shown) | shown.status(run.decision, run.state)
        except Refusal:
            return {"error": "a `require` fails before the first decision"}
        except SpecError as error:
            return failure(error)
        params = problem.spec.interface["params"]
        given = [name for name, about in params.items() if about["visible"]]
        goal = "maximize" if problem.spec.sense > 0 else "minimize"
        return {"goal": goal, "given": given, **status, "turns_left": problem.turns}

    def outcomes(self, steps: Sequence[Step]) -> Iterator[Outcome]:
        """The opening, and then the outcome of each call until the episode ends."""
        yield self.opening
        if "error" in self.opening:
            return
        episode = self.instance.play()
        for step in steps:
            if episode.done:
                return
            turns = episode.turns_left
            reply = episode.call(step["action"], step["args"])
            if episode.error:
                yield failure(episode.error)
                return
            verdict = (
                "accepted" if reply.ok else "refused" if episode.turns_left < turns else "malformed"
            )
            outcome = {"call": verdict, **reply.data, "objective": episode.objective}
            if "error" in outcome:
                outcome["why"] = outcome.pop("error")
            yield outcome


def alike(a: object, b: object) -> bool:
    """Equal, with reals as the language compares them."""
    if isinstance(a, Mapping) and isinstance(b, Mapping):
        return a.keys() == b.keys() and all(alike(a[key], b[key]) for key in a)
    if isinstance(a, list | tuple) and isinstance(b, list | tuple):
        return len(a) == len(b) and all(map(alike, a, b))
    if isinstance(a, int | float) and isinstance(b, int | float):
        return equal(a, b) and isinstance(a, bool) == isinstance(b, bool)
    return a == b


class Comparer:
    """Sets aside wording, the labels of locals, the order of lists of names, and renames."""

    def __init__(
        self, declared: set[str], old_names: Mapping[str, str], reads_messages: bool
    ) -> None:
        self.declared, self.old_names, self.reads_messages = declared, old_names, reads_messages

    def differences(self, old: Outcome, new: Outcome) -> list[str]:
        if ("error" in old) != ("error" in new):
            return ["error"]
        if old.get("call") != new.get("call"):
            return ["call"]
        aspects = [name for name in {**old, **new} if name not in ("why", "error", "unfinished")]
        return [
            name
            for name in aspects
            if not alike(
                self._plain(name, old.get(name), {}),
                self._plain(name, new.get(name), self.old_names),
            )
        ]

    def _plain(self, aspect: str, value: Any, names: Mapping[str, str]) -> object:
        if value is None:
            return None
        match aspect:
            case "given" | "actions":
                return sorted(names.get(name, name) for name in value)
            case "state":
                return {names.get(name, name): each for name, each in value.items()}
            case "at":
                return list(value.values())
            case "bounds":
                return {names.get(k, k): sorted(v.values(), key=repr) for k, v in value.items()}
            case "said":
                return value if self.reads_messages else len(value)
            case "revealed":
                cells = [(self._label(label, names), each) for label, each in value.items()]
                return sorted(
                    cells, key=lambda cell: (cell[0], "" if cell[0][0] else repr(cell[1]))
                )
        return value

    def _label(self, label: str, names: Mapping[str, str]) -> tuple[str, str]:
        name, rest = re.split(r"(?<=\w)\b", label, maxsplit=1)
        if name in self.declared:
            return names.get(name, name), rest
        return "", rest.partition(" #")[0]
