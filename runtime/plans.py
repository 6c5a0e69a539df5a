"""Finds the plan in a written answer, however the model has set it out."""

import json
import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from vhd.compiler.support.values import MAX_TEXT

Call = tuple[Any, Any]  # a tool's name, and what was sent: arguments by name, or a tuple in order

_NAME_KEYS = ("action", "name", "tool", "function")
_ARGUMENT_KEYS = ("args", "arguments", "parameters", "params", "input")
_PLAN_KEYS = ("plan", "steps", "actions", "calls", "tool_calls", "answer")
_EFFORT = 5 * MAX_TEXT  # characters parsed, however deeply an answer nests
_TOKEN = re.compile(
    r"""(?P<string>"(?:\\.|[^"\\\n])*")
      | ['“‘](?P<quoted>[^'“”‘’\n]*)['”’]
      | (?P<comment>(?://|\#)[^\n]*|/\*[^*]*\*/)
      | (?P<number>-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?)
      | (?P<word>[^\W\d]\w*)
      | [=()]""",
    re.VERBOSE,
)
_SPELLINGS = {"=": ":", "(": "[", ")": "]", "true": "true", "false": "false", "null": "null"}


def read_plan(answer: object, tools: Collection[str]) -> list[Call]:
    """The calls of a plan. In a text it is the last one, whatever prose or fences surround it."""
    if not isinstance(answer, str):
        return _calls(answer, tools) or []
    text = answer[-MAX_TEXT:].rpartition("</think>")[2]
    plan: list[Call] = []
    end, in_a_row = 0, False
    for start, stop, calls, lone in _candidates(text, tools):
        between = text[end:start]
        # Lone calls are one plan if no prose parts them, or only a label such as "Day 2:".
        labelled = len(between) < 200 and re.search(r"\n[^\n]*\d[^\n]*\s*(```\w*\s*)?$", between)
        if lone and in_a_row and (labelled or not re.search(r"[^\W\d]", between)):
            plan += calls
        elif lone and plan[1:] and re.match(r"[`*]* *[^\W\d]", text[stop : stop + 9]):
            continue  # a step that a closing remark quotes in mid-sentence
        else:
            plan = calls
        end, in_a_row = stop, lone
    return plan


def _candidates(text: str, tools: Collection[str]) -> Iterator[tuple[int, int, list[Call], bool]]:
    """Each outermost bracket that holds calls: its place, the calls, and whether it is just one."""
    closing, opened = {}, []
    for bracket in re.finditer(r"[][(){}]", text):
        if bracket[0] in "[({":
            opened.append(bracket.start())
        elif opened:
            closing[opened.pop()] = bracket.end()
    end, effort = 0, 0
    for start, stop in sorted(closing.items()):
        if start < end or effort > _EFFORT:
            continue
        effort += stop - start
        if text[start] == "(":
            name = re.split(r"\W", text[max(0, start - 100) : start], flags=re.ASCII)[-1]
            if name in tools:
                sent = _parsed(f"{{{text[start + 1 : stop - 1]}}}")
                if sent is None and (listed := _parsed(text[start:stop])) is not None:
                    sent = tuple(listed)
                if sent is not None:
                    yield start - len(name), (end := stop), [(name, sent)], True
        elif calls := _calls(value := _parsed(text[start:stop]), tools):
            yield start, (end := stop), calls, _call(value, tools) is not None


def _parsed(text: str) -> Any:
    """JSON, or what differs from it by comments, trailing commas, or Python's spellings."""

    def as_json(token: re.Match[str]) -> str:
        if token.lastgroup in ("string", "number"):
            return token[0]
        if token.lastgroup == "comment":
            return ""
        if token.lastgroup == "quoted":
            return json.dumps(token["quoted"])
        return _SPELLINGS.get(token[0].lower()) or json.dumps(token[0])

    try:
        try:
            return json.loads(text)
        except ValueError:
            return json.loads(re.sub(r",\s*(?=[]}])", "", _TOKEN.sub(as_json, text)))
    except (ValueError, RecursionError):
        return None


def _calls(value: object, tools: Collection[str]) -> list[Call] | None:
    if call := _call(value, tools):
        return [call]
    if isinstance(value, Mapping):
        value = next((value[key] for key in _PLAN_KEYS if key in value), list(value.values()))
    if not isinstance(value, list | tuple):
        return None
    calls: list[Call | None] = [
        (item, {}) if isinstance(item, str) and item in tools else _call(item, tools)
        for item in value
    ]
    return [call for call in calls if call] if all(calls) else None


def _call(value: object, tools: Collection[str]) -> Call | None:
    if isinstance(value, list | tuple) and len(value) == 2 and isinstance(value[1], Mapping):
        is_pair = isinstance(value[0], str) and not _call(value[1], tools)
        return (value[0], value[1]) if is_pair and value[0] in tools else None
    if not isinstance(value, Mapping):
        return None
    if isinstance(value.get("function"), Mapping):
        value = value["function"]
    key = next((key for key in _NAME_KEYS if isinstance(value.get(key), str)), None)
    if key is None:
        named = [name for name in value if name in tools and isinstance(value[name], Mapping)]
        return (named[0], value[named[0]]) if len(named) == 1 else None
    sent = next((k for k in _ARGUMENT_KEYS if k in value), None)
    if sent is None and key != "action" and value[key] not in tools:
        return None  # a record that happens to have a name
    return value[key], value[sent] if sent else {k: v for k, v in value.items() if k != key}
