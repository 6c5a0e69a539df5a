"""A checked family to the files that the runtime consumes."""

import json

from vhd.compiler import ir
from vhd.compiler.emit.dp import dp_module
from vhd.compiler.emit.interface import interface, tool_schemas
from vhd.compiler.emit.model import model_module
from vhd.compiler.emit.replay import replay_module
from vhd.compiler.emit.rules import brief, rules


def emit(family: ir.Family) -> dict[str, str]:
    return {
        "replay.py": replay_module(family),
        "dp.py": dp_module(family),
        "model.py": model_module(family),
        "rules.md": rules(family),
        "brief.md": brief(family),
        "interface.json": _json(interface(family)),
        "tools.json": _json(tool_schemas(family)),
    }


def _json(value: object) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False) + "\n"
