"""The setter's prompt, and the JSON schema of the skin that it asks for. Neither holds a draw."""

import json
from typing import Any

from vhd.compiler import ir
from vhd.compiler.emit.slots import Slots
from vhd.compiler.emit.templates import render

Schema = dict[str, Any]

NAME = {"type": "string", "pattern": "^[a-z][a-z0-9_]{2,39}$"}
SET_NAME = {"type": "string", "pattern": "^[A-Z][A-Za-z]{2,29}$"}
NO_LINK = "no set"


def _record(**properties: Schema) -> Schema:
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def _text(most: int, least: int = 1) -> Schema:
    return {"type": "string", "minLength": least, "maxLength": most}


def _list(items: Schema, least: int, most: int) -> Schema:
    return {"type": "array", "items": items, "minItems": least, "maxItems": most}


def _named(**more: Schema) -> Schema:
    return _record(**{"name": NAME, "about": _text(300), **more})


def skin_schema(slots: Slots) -> Schema:
    """It keeps to what every server can turn into a grammar: no unions, and no references."""
    sets = slots.family.declared("set")
    row = _list(_text(60), 3, 3)

    def set_schema(symbol: ir.Symbol) -> Schema:
        if symbol.ordered:
            return _named(name=SET_NAME)
        if symbol.members:
            return _named(name=SET_NAME, members=_record(**dict.fromkeys(symbol.members, NAME)))
        return _named(name=SET_NAME, columns=_list(NAME, 2, 2), members=_list(row, 6, 12))

    def tool_schema(tool: ir.Tool) -> Schema:
        return _named(arguments=_record(**{a.symbol.name: _named() for a in tool.arguments}))

    link = {"type": "string", "enum": [*(symbol.name for symbol in sets), NO_LINK]}
    table = _named(columns=_list(NAME, 3, 3), rows=_list(row, 2, 6), link=link)
    direction = {"type": "string", "enum": ["maximize", "minimize"]}
    return _record(
        title=_text(80),
        scenario=_text(1200, 80),
        goal=_record(direction=direction, name=_text(60)),
        instructions=_text(800, 40),
        sets=_record(**{symbol.name: set_schema(symbol) for symbol in sets}),
        values=_record(**{symbol.name: _named() for symbol in slots.values}),
        tools=_record(**{tool.name: tool_schema(tool) for tool in slots.tools}),
        locals=_record(**dict.fromkeys(slots.locals, NAME)),
        messages=_record(**dict.fromkeys(slots.messages, _text(200))),
        tables=_list(table, 1, 2),
        extras=_list(_named(reply=_text(300)), 2, 3),
    )


def _blank(schema: Schema) -> object:
    """The shape of a reply, which a model reads more easily than its schema."""
    if schema["type"] == "object":
        return {key: _blank(each) for key, each in schema["properties"].items()}
    if schema["type"] == "array":
        fixed = schema["minItems"] == schema["maxItems"]
        return [_blank(schema["items"])] * (schema["minItems"] if fixed else 1)
    return ""


class _Unfilled(dict[str, str]):
    def __missing__(self, name: str) -> str:
        return f"{{{name}}}"


def setter_prompt(slots: Slots, rules: str) -> str:
    sets = slots.family.declared("set")
    return render(
        "setter.md",
        rules=rules.format_map(_Unfilled()).partition("\n## Conventions\n")[0].strip(),
        slots=slots,
        open_sets=[symbol.name for symbol in sets if not (symbol.ordered or symbol.members)],
        named_sets=[symbol.name for symbol in sets if symbol.members],
        links=", ".join(json.dumps(name) for name in (*(s.name for s in sets), NO_LINK)),
        placeholders=", ".join(f"{{{name}}}" for name in slots.placeholders),
        messages={key: text.written for key, text in slots.messages.items()},
        blank=json.dumps(_blank(skin_schema(slots)), separators=(",", ":")),
    )
