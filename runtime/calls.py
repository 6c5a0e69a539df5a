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
    tool: str, sent: Any, known: Collection[str], optional: Collection[str] = ()
) -> Mapping[str, Any]:
    """What was sent, as an object that has each argument that is needed and no other."""
    if type(sent) is not dict:
        sent = unwrapped(sent)
        if isinstance(sent, str):
            sent = sent.strip() and sent
        if sent is None or (isinstance(sent, str | list) and not sent):
            sent = {}
        if not isinstance(sent, Mapping):
            raise Malformed(
                f"The arguments must be a JSON object, not {quoted(sent)}. {_takes(tool, known)}"
            )
    for key in sent:
        if key not in known:
            hint = did_you_mean(quoted(key).strip("'"), known, _takes(tool, known))
            raise Malformed(f"Unknown argument {quoted(key)}; {hint}")
    if len(sent) < len(known):
        for name in known:
            if name not in sent and name not in optional:
                raise Malformed(f"The argument `{name}` is missing. {_takes(tool, known)}")
    return sent  # type: ignore[no-any-return]


def _takes(tool: str, known: Collection[str]) -> str:
    return f"`{tool}` takes {', '.join(known) or 'no arguments'}."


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
