"""How deep a family's tree is. Every later stage recurses on it."""

from vhd.compiler import ir
from vhd.compiler.errors import Abandoned, Report

MAX_HEIGHT = 140  # an expression at the parser's limit can triple, through its conversions
SAFE_HEIGHT, SAFE_BLOCKS = 40, 7


def _deepest(family: ir.Family) -> tuple[int, ir.Node]:
    height, level = 0, list[object]([family])
    while level:
        nodes = [item for item in level if isinstance(item, ir.Node)]
        if nested := [inner for item in level if isinstance(item, tuple) for inner in item]:
            level = [*nodes, *nested]
        elif nodes:
            height, last = height + 1, nodes[0]
            level = [child for node in nodes for child in ir.children(node)]
        else:
            break
    return height, last


def check_depth(family: ir.Family, report: Report) -> None:
    height, node = _deepest(family)
    if height > MAX_HEIGHT:
        report.error(node.span, "this is nested too deeply", "name some of its parts with `let`")
        raise Abandoned


def _blocks(block: ir.Block) -> int:
    return max((1 + _blocks(body) for each in block for body in ir.bodies(each)), default=0)


def may_outnest_python(family: ir.Family) -> bool:
    """Whether only emitting its code can tell if Python's own limits on nesting are kept."""
    return _blocks(family.play) > SAFE_BLOCKS or _deepest(family)[0] > SAFE_HEIGHT
