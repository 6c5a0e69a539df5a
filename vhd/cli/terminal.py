"""Calls and replies as a person types and reads them."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

_WORD = re.compile(r'"(?:\\.|[^"\\])*"|\'[^\']*\'|[\[\]]|[^\s,\[\]=]+\s*=?')


def number_text(value: object) -> str:
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def value_text(value: object) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(value_text, value))}]"
    return json.dumps(value) if isinstance(value, bool) else number_text(value)


def call_text(name: str, arguments: Mapping[str, object]) -> str:
    return " ".join([name, *(f"{key}={value_text(value)}" for key, value in arguments.items())])


def reply_lines(reply: Mapping[str, Any]) -> Iterator[str]:
    for key, value in reply.items():
        if isinstance(value, dict):
            yield f"{key}: " + "; ".join(f"{k} = {value_text(v)}" for k, v in value.items())
        elif key in ("error", "rules", "unfinished"):
            yield value
        elif key == "said":
            yield from value
        elif key != "done":
            listed = ", ".join(value) if isinstance(value, list) else value_text(value)
            yield f"{key.replace('_', ' ')}: {listed}"


def typed_call(line: str, parameters: Mapping[str, Sequence[str]]) -> tuple[str, object]:
    """`order qty=[1, 2]`, `order(qty=[1, 2])`, `order [1, 2]` or `order {"qty": [1, 2]}`."""
    found = re.fullmatch(r"\s*([^\s(\[{]*)\s*(?:\((.*)\)|(.*?))\s*", line, re.DOTALL)
    assert found
    name, rest = found[1], (found[2] or found[3] or "").strip()
    if rest.startswith("{"):
        return name, rest
    open_lists: list[list[object]] = [[]]
    keys: dict[int, str] = {}
    for word in map(str.strip, _WORD.findall(rest)):
        if word == "[":
            open_lists[-1].append(inner := list[object]())
            open_lists.append(inner)
        elif word == "]" and open_lists[1:]:
            open_lists.pop()
        elif word.endswith("="):
            keys[len(open_lists[0])] = word[:-1].strip()
        else:
            open_lists[-1].append(word)
    values, names = open_lists[0], parameters.get(name, ())
    if len(names) == 1 and len(values) > 1 and set(keys) <= {0}:
        values = [values]
    unnamed = (key for key in names if key not in keys.values())
    return name, {keys.get(k) or next(unnamed, f"#{k + 1}"): v for k, v in enumerate(values)}
