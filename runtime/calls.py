"""Reads a tool's arguments as models send them."""

from collections.abc import Collection, Mapping
from typing import Any

from vhd.compiler.errors import did_you_mean
from vhd.compiler.support.numbers import Value
from vhd.compiler.support.values import Misfit, quoted, unwrapped
from vhd.runtime.problem import Problem


class Malformed(Exception):
    """A call that says nothing certain. It costs no turn."""


def by_name(
    tool: str, sent: object, known: Collection[str], optional: Collection[str] = ()
) -> Mapping[str, Any]:
    """What was sent, as an object that has each argument that is needed and no other."""
    if type(sent) is not dict:
        sent = unwrapped(sent)
        if sent is None or (isinstance(sent, str) and not sent.strip()) or sent == []:
            sent = {}
    elif len(sent) == len(known) and all(map(sent.__contains__, known)):
        return sent
    takes = f"`{tool}` takes {', '.join(known) or 'no arguments'}"
    if not isinstance(sent, Mapping):
        raise Malformed(f"The arguments must be a JSON object, not {quoted(sent)}. {takes}.")
    for key in sent:
        if key not in known:
            hint = did_you_mean(str(key)[:100], known, f"{takes}.")
            raise Malformed(f"Unknown argument {quoted(key)}; {hint}")
    for name in known:
        if name not in sent and name not in optional:
            raise Malformed(f"The argument `{name}` is missing. {takes}.")
    return sent


def text_argument(sent: Mapping[str, Any], name: str) -> str:
    if not isinstance(text := sent[name], str):
        raise Malformed(f"`{name}`: expected a string, but got {quoted(text)}")
    return text.encode(errors="replace").decode()  # JSON can carry half a surrogate pair


def read_arguments(problem: Problem, tool: str, sent: object) -> list[Value]:
    declared = problem.arguments_of(tool)
    given = by_name(tool, sent, declared)
    values = []
    for name, about in declared.items():
        try:
            values.append(problem.sets.read(given[name], about["type"], about["axes"]))
        except Misfit as misfit:
            raise Malformed(misfit.about(name)) from None
    return values
