"""A checked family to the files that the runtime consumes."""

import json

from vhd.compiler import ir
from vhd.compiler.emit.dp import dp_module
from vhd.compiler.emit.interface import interface, tool_schemas
from vhd.compiler.emit.model import model_module
from vhd.compiler.emit.replay import replay_module
from vhd.compiler.emit.rules import Words
from vhd.compiler.emit.setter import setter_prompt, skin_schema
from vhd.compiler.emit.slots import Slots


def emit(family: ir.Family) -> dict[str, str]:
    words, slots = Words(family), Slots(family)
    rules = words.rules()
    return {
        "replay.py": replay_module(family),
        "dp.py": dp_module(family),
        "model.py": model_module(family),
        "rules.md": rules,
        "brief.md": words.brief(),
        "interface.json": _json(interface(family)),
        "tools.json": _json(tool_schemas(family)),
        "setter.md": setter_prompt(slots, rules),
        "skin.schema.json": _json(skin_schema(slots)),
        "slots.json": _json(slots.artifact()),
    }


def _json(value: object) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False) + "\n"
