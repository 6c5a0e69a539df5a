"""Describes a family as data: its declarations, and its tools' schemas."""

from typing import Any

from vhd.compiler import ir
from vhd.compiler.emit.printer import template

JSON_TYPES = {ir.BOOL: "boolean", ir.INT: "integer", ir.REAL: "number"}


def interface(family: ir.Family) -> dict[str, Any]:
    def value(symbol: ir.Symbol) -> dict[str, Any]:
        return {"type": symbol.type.name, "axes": [axis.name for axis in symbol.axes]}

    def declared(kind: ir.Kind) -> dict[str, Any]:
        return {
            symbol.name: {
                **(
                    {"ordered": symbol.ordered, "members": symbol.members}
                    if kind == "set"
                    else {**value(symbol), "visible": symbol.visible}
                ),
                "description": template(family.descriptions[symbol]),
            }
            for symbol in family.declared(kind)
        }

    def tool(tool: ir.Tool) -> dict[str, Any]:
        loops = {s.name: s.over.name for s in ir.mentions(tool.arguments) if s.kind == "loop"}
        return {
            "description": template(tool.description),
            "arguments": {a.symbol.name: value(a.symbol) for a in tool.arguments},
            "bounds_read": dict(sorted(loops.items())),
            "loops": {s.name: s.over.name for s in _loops_around(family.play, tool)},
            "cost_varies": any(s.kind == "argument" for s in ir.mentions(tool.cost)),
        }

    return {
        "name": family.name,
        "description": template(family.description),
        "maximize": family.maximize,
        "levels": [level.name for level in family.levels],
        "turns_line": family.turns.span.line,
        "sets": declared("set"),
        "params": declared("param"),
        "state": declared("state"),
        "totals": declared("total"),
        "actions": {action.name: tool(action) for action in family.actions},
        "probes": {probe.name: tool(probe) for probe in family.probes},
    }


def _loops_around(play: ir.Block, tool: ir.Tool) -> list[ir.Symbol]:
    return [
        loop.over
        for loop in ir.find(play, ir.Loop)
        if isinstance(loop.over, ir.Symbol) and any(t is tool for t in ir.find(loop, ir.Tool))
    ]


def tool_schemas(family: ir.Family) -> list[dict[str, Any]]:
    """OpenAI function schemas. The runtime adds each instance's bounds, lengths and members."""

    def parameter(symbol: ir.Symbol) -> dict[str, Any]:
        members = symbol.type.set
        plain = "integer" if members and members.ordered else "string"
        schema: dict[str, Any] = {"type": JSON_TYPES.get(symbol.type, plain)}
        if members:
            schema["description"] = f"A member of {members.name}."
        for axis in reversed(symbol.axes):
            about = f"One entry for each member of {axis.name}, in order."
            schema = {"type": "array", "description": about, "items": schema}
        return schema

    return [
        {
            "type": "function",
            "function": {
                "name": tool.name,
                "description": template(tool.description),
                "parameters": {
                    "type": "object",
                    "properties": {a.symbol.name: parameter(a.symbol) for a in tool.arguments},
                    "required": [argument.symbol.name for argument in tool.arguments],
                    "additionalProperties": False,
                },
            },
        }
        for tool in (*family.actions, *family.probes)
    ]
