"""What `vhd check --explain` prints."""

from collections.abc import Iterator

from vhd.compiler import ir
from vhd.compiler.check.advice.prospects import Estimate
from vhd.compiler.check.routes import find_routes


def explain(family: ir.Family) -> Iterator[str]:
    routes = find_routes(family)
    yield "How hidden values reach the player" if routes else "Nothing is hidden"
    for symbol, own in routes.items():
        yield f"  {symbol.kind} {symbol.name}{'' if own else ': by no route'}"
        yield from (f"    line {route.span.line}: {route.describe()}" for route in own)
    for level in (None, *family.levels):
        estimate = Estimate(family, level)
        yield f"Engines at level {level.name}" if level else "Engines"
        if limit := estimate.past_limit:
            yield f"  none: {limit[1]}"
            continue
        for prospect in estimate.prospects():
            verdict = "applies" if prospect.applies else "does not apply"
            yield f"  {prospect.engine} {verdict}: {prospect.why}"
