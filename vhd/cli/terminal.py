"""Calls and replies as a person types and reads them."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

_WORD = re.compile(r'"(?:\\.|[^"\\])*"|\'[^\']*\'|[\[\]{}=:]|[^\s,\[\]{}=:]+')
MAX_DEPTH = 20


def number_text(value: object) -> str:
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def value_text(value: object) -> str:
    if isinstance(value, dict):
        pairs = (f"{value_text(key)}: {value_text(item)}" for key, item in value.items())
        return f"{{{', '.join(pairs)}}}"
    if isinstance(value, list):
        return f"[{', '.join(map(value_text, value))}]"
    needs_quotes = isinstance(value, str) and not re.fullmatch(r"[\w.-]+", value)
    if needs_quotes or isinstance(value, bool):
        return json.dumps(value, ensure_ascii=False)
    return number_text(value)


def call_text(name: str, arguments: Any) -> str:
    return " ".join([name, *(f"{key}={value_text(value)}" for key, value in arguments.items())])


def reply_lines(reply: Mapping[str, Any]) -> Iterator[str]:
    for key, value in reply.items():
        if isinstance(value, dict):
            yield f"{key}: " + "; ".join(f"{k} = {value_text(v)}" for k, v in value.items())
        elif key in ("error", "rules", "unfinished", "output"):
            yield value
        elif key == "said":
            yield from value
        elif key != "done":
            listed = ", ".join(map(str, value)) if isinstance(value, list) else value_text(value)
            yield f"{key.replace('_', ' ')}: {listed}"


def typed_call(line: str, parameters: Mapping[str, Mapping[str, str]]) -> tuple[str, object]:
    """`order qty=[1, 2]`, `order(qty=[1, 2])`, `order 1 2` or `order {"qty": [1, 2]}`.

    `parameters` gives the JSON type of each tool's arguments.
    """
    found = re.fullmatch(r"\s*([^\s(\[{]*)\s*(?:\((.*)\)|(.*?))\s*", line, re.DOTALL)
    assert found
    name, rest = found[1], (found[2] or found[3] or "").strip()
    types = parameters.get(name, {})
    first = next(iter(types), "")
    if list(types.values()) == ["string"] and rest and not rest.startswith("{"):
        # Free text, such as code or a name with spaces, is taken as it stands.
        return name, {first: _unquoted(re.sub(rf"^{re.escape(first)}\s*=\s*", "", rest))}
    items = _items(iter(map(str.strip, _WORD.findall(rest))))
    keys, values = [key for key, _ in items], [value for _, value in items]
    if keys == [None] and isinstance(whole := values[0], dict):
        is_value = len(types) == 1 and types[first] != "string" and first not in whole
        return name, {first: whole} if is_value else whole
    if len(types) == 1 and items and not any(keys[1:]):
        lone = types[first] == "array" and isinstance(values[0], str)
        items = [(keys[0], values)] if values[1:] or lone else items
    unnamed = (key for key in types if key not in keys)
    return name, {key or next(unnamed, f"#{k + 1}"): v for k, (key, v) in enumerate(items)}


def _items(words: Iterator[str], depth: int = 0) -> list[tuple[str | None, object]]:
    """The values up to a closing bracket, each with the key that stands before it."""
    items: list[tuple[str | None, object]] = []
    key: str | None = None
    for word in words:
        value: object = _unquoted(word)
        if word in ("]", "}") and depth:
            break
        if word in ("=", ":") and items:
            key = str(items.pop()[1])
            continue
        if word in ("[", "{") and depth < MAX_DEPTH:
            inner = _items(words, depth + 1)
            value = [item for _, item in inner] if word == "[" else {str(k): v for k, v in inner}
        items.append((key, value))
        key = None
    return items


def _unquoted(word: str) -> str:
    with suppress(ValueError):
        if word.startswith('"'):
            return str(json.loads(word, strict=False))
    return word[1:-1] if re.fullmatch("'[^']*'", word) else word
