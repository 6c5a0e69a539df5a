"""Which values are built from which, in whatever order the statements run."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from vhd.compiler import ir
from vhd.compiler.errors import Span

Advice = tuple[Span, str, str]  # the place, the message and the hint
Graph = Mapping[ir.Symbol, set[ir.Symbol]]


def assignments(family: ir.Family) -> list[tuple[ir.Symbol, ir.Expr]]:
    """Each expression whose value is put into a size, param, state, total or local."""
    given = [(define.symbol, define.value.cell) for define in ir.find(family, ir.Define)]
    return given + [(each.target.symbol, each.value) for each in ir.find(family.play, ir.Update)]


def reached(starts: Iterable[ir.Symbol], graph: Graph) -> set[ir.Symbol]:
    found = set(starts)
    pending = list(found)
    while pending:
        new = graph.get(pending.pop(), set()) - found
        found |= new
        pending += new
    return found


def built_from(sources: Iterable[ir.Symbol], family: ir.Family) -> set[ir.Symbol]:
    """The sources, and whatever is computed from one."""
    feeds = defaultdict[ir.Symbol, set[ir.Symbol]](set)
    for symbol, value in assignments(family):
        for source in ir.mentions(value):
            feeds[source].add(symbol)
    return reached(sources, feeds)


def random_params(family: ir.Family) -> set[ir.Symbol]:
    drawn = (symbol for symbol, value in assignments(family) if ir.find(value, ir.Draw))
    return {symbol for symbol in built_from(drawn, family) if symbol.kind == "param"}
