"""Turns a written answer into calls of an episode's tools."""

from collections.abc import Callable, Iterator, Mapping

from vhd.compiler.support.values import quoted, unwrapped
from vhd.runtime.calls import Malformed, read_arguments
from vhd.runtime.plans import Call, read_plan
from vhd.runtime.presentation import Presentation
from vhd.runtime.problem import Problem, Step


def answered_calls(
    answer: object,
    presentation: Presentation,
    problem: Problem,
    calls_for: Callable[[Step], list[Call]],
) -> Iterator[Call]:
    """A step may be in the episode's words or, as in `instance.plan`, in the spec's."""
    playable = presentation.playable
    known = {tool: tool for tool in playable.values()} | playable
    for written, sent in read_plan(answer, known):
        if written in presentation.lookups:
            continue
        name = written if written in known else written.strip().lower()
        if name not in known:
            raise Malformed(f"The plan has an unknown action, {quoted(written)}.")
        tool = known[name]
        arguments = _tidied(sent, list(problem.arguments_of(tool)))
        if name == tool and _fits(problem, tool, arguments):
            yield from calls_for({"action": tool, "args": arguments})
        else:
            yield presentation.tool_name(tool), _tidied(sent, presentation.argument_names(tool))


def _fits(problem: Problem, tool: str, arguments: object) -> bool:
    try:
        read_arguments(problem, tool, arguments)
    except Malformed:
        return False
    return True


def _tidied(sent: object, names: list[str]) -> object:
    """A written step's arguments by name, without notes such as `"day": 3` beside them."""
    sent = unwrapped(sent)
    if isinstance(sent, tuple) and len(sent) == len(names):
        return dict(zip(names, sent))
    if isinstance(sent, Mapping) and all(name in sent for name in names):
        return {name: sent[name] for name in names}
    if len(names) == 1:
        return {names[0]: sent}
    return dict(zip(names, sent)) if isinstance(sent, list) and len(sent) == len(names) else sent
