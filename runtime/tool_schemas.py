"""OpenAI function schemas, with one instance's bounds, members and costs."""

import json
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import product
from typing import Any

from vhd.compiler.support.numbers import Value
from vhd.runtime.problem import Problem
from vhd.runtime.spec import Spec


def tool_schema(
    name: str,
    description: str,
    properties: Mapping[str, Any] | None = None,
    required: Iterable[str] | None = None,
) -> dict[str, Any]:
    """An OpenAI function schema. Unless told otherwise, every argument is required."""
    parameters = {
        "type": "object",
        "properties": {key: dict(schema) for key, schema in (properties or {}).items()},
        "required": list(properties or () if required is None else required),
        "additionalProperties": False,
    }
    function = {"name": name, "description": description, "parameters": parameters}
    return {"type": "function", "function": function}


def parameters(problem: Problem, tool: str) -> dict[str, Any]:
    """The compiled schema of each argument, with this instance's bounds and members."""
    compiled = _compiled(problem.spec)[tool]
    return {
        name: _specialized(problem, compiled[name], about["type"], about["axes"], pairs)
        for (name, about), pairs in zip(
            problem.arguments_of(tool).items(), _widest_bounds(problem, tool)
        )
    }


@lru_cache(maxsize=256)
def _compiled(spec: Spec) -> dict[str, Any]:
    functions = (each["function"] for each in json.loads(spec.artifacts.files["tools.json"]))
    return {function["name"]: function["parameters"]["properties"] for function in functions}


def terms(problem: Problem, tool: str) -> list[str]:
    """What a call costs, for the tool's description."""
    probe = problem.spec.interface["probes"].get(tool)
    if probe is None:
        return ["An action: takes a turn."]
    notes = ["A probe: takes a turn."]
    if probe["cost_varies"]:
        notes.append("It has a cost, which the rules give.")
    elif cost := problem.tool_function("cost", tool)(problem.values, *probe["arguments"]):
        notes.append(f"Costs {cost:.12g}.")
    if (limit := problem.tool_function("limit", tool)(problem.values)) is not None:
        notes.append(f"At most {max(0, limit)} calls.")
    return notes


def _widest_bounds(problem: Problem, tool: str) -> list[list[tuple[Value, Value]]]:
    """For each argument, the bounds of all its cells at all decisions."""
    loops = problem.spec.tools[tool]["bounds_read"]
    widest: list[list[tuple[Value, Value]]] = [[] for _ in problem.arguments_of(tool)]
    for members in product(*(problem.sets.ranges[name] for name in loops.values())):
        try:
            bounds = problem.bounds(tool, dict(zip(loops, members)))
        except ArithmeticError:  # the action is not offered there, or play will report it
            continue
        for pairs, more in zip(widest, bounds):
            pairs += more
    return widest


def _specialized(
    problem: Problem,
    schema: dict[str, Any],
    kind: str,
    axes: Sequence[str],
    pairs: list[tuple[Value, Value]],
) -> dict[str, Any]:
    if axes:
        size = len(problem.sets.ranges[axes[0]])
        items = _specialized(problem, schema["items"], kind, axes[1:], pairs)
        return schema | {"items": items, "minItems": size, "maxItems": size}
    if schema["type"] == "string":
        return schema | {"enum": list(problem.sets.labels(kind))}
    if schema["type"] == "boolean" or not pairs:
        return dict(schema)
    lows, highs = zip(*pairs)
    return schema | {"minimum": min(lows), "maximum": max(highs)}
