"""Reads tool calls, and written plans, as models send them."""

import json
import re
from collections.abc import Mapping
from typing import Any

from vhd.compiler.errors import did_you_mean
from vhd.compiler.support.numbers import Value
from vhd.compiler.support.values import MAX_TEXT, Misfit, quoted, unwrapped
from vhd.runtime.problem import Problem

_NAME_KEYS = ("action", "name", "tool")
_ARGUMENT_KEYS = ("args", "arguments", "parameters")
_MAX_STARTS = 20_000


class Malformed(Exception):
    """A call that says nothing certain. It costs no turn."""


def read_arguments(problem: Problem, tool: str, sent: object) -> list[Value]:
    declared = problem.arguments_of(tool)
    if type(sent) is not dict:
        sent = unwrapped(sent)
        if sent is None or (isinstance(sent, str | list) and str(sent).strip() in ("", "[]")):
            sent = {}
    takes = f"`{tool}` takes {', '.join(declared) or 'no arguments'}"
    if not isinstance(sent, Mapping):
        raise Malformed(f"The arguments must be a JSON object, not {quoted(sent)}. {takes}.")
    if sent.keys() != declared.keys():
        for key in sent:
            if key not in declared:
                hint = did_you_mean(str(key)[:100], declared, f"{takes}.")
                raise Malformed(f"Unknown argument {quoted(key)}; {hint}")
        missing = next(name for name in declared if name not in sent)
        raise Malformed(f"The argument `{missing}` is missing. {takes}.")
    values = []
    for name, about in declared.items():
        try:
            values.append(problem.sets.read(sent[name], about["type"], about["axes"]))
        except Misfit as misfit:
            raise Malformed(misfit.about(name)) from None
    return values


def read_plan(answer: object) -> list[tuple[Any, Any]]:
    """The calls of a plan: the last one in a text, whatever prose or fences stand around it."""
    if not isinstance(answer, str):
        return _calls(answer) or []
    text, decoder = answer[-MAX_TEXT:], json.JSONDecoder()
    plan: list[tuple[Any, Any]] = []
    end, in_a_row = 0, False
    for start in [found.start() for found in re.finditer(r"[\[{]", text)][-_MAX_STARTS:]:
        if start < end:
            continue
        try:
            value, stop = decoder.raw_decode(text, start)
        except (ValueError, RecursionError):
            continue
        if calls := _calls(value):
            # Lone calls with no prose between them are one plan, as after a trailing comma.
            lone = isinstance(value, dict) and len(calls) == 1
            joins = lone and in_a_row and not re.search(r"[^\W\d]", text[end:start])
            plan, in_a_row, end = plan + calls if joins else calls, lone, stop
    return plan


def _calls(value: object) -> list[tuple[Any, Any]] | None:
    if isinstance(value, list | tuple):
        calls = [_call(item) for item in value]
        return [call for call in calls if call] if all(calls) else None
    if call := _call(value):
        return [call]
    return _calls(value.get("plan")) if isinstance(value, Mapping) else None


def _call(value: object) -> tuple[Any, Any] | None:
    if not isinstance(value, Mapping):
        return None
    key = next((key for key in _NAME_KEYS if isinstance(value.get(key), str)), None)
    if key is None:
        return None
    inline = {name: item for name, item in value.items() if name != key}
    return value[key], next((value[k] for k in _ARGUMENT_KEYS if k in value), inline)
