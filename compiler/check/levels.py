"""Parsed `level` lines to overrides, which may read what is declared anywhere."""

from vhd.compiler import ir
from vhd.compiler.check.expressions import Expressions
from vhd.compiler.errors import Report, did_you_mean
from vhd.compiler.syntax.parser import Line
from vhd.compiler.syntax.tokens import span_of

RULE = "a level sets sizes and scalar params"


def lower_levels(
    lines: list[Line], drawn: list[ir.Define], expressions: Expressions
) -> tuple[ir.Level, ...]:
    scope, report = expressions.scope, expressions.report
    allowed = {d.symbol.name: d.symbol for d in drawn if not (d.symbol.axes or d.symbol.members)}
    levels: dict[str, ir.Level] = {}
    for line in lines:
        name, keywords, _ = line.parts
        if name in levels:
            report.error(span_of(name), f"a second level `{name}`", "rename one")
        overrides: dict[str, ir.Define] = {}
        for keyword in keywords.children:
            (key, tree), span = keyword.children, span_of(keyword)
            known = scope.get(key)
            if key in overrides:
                report.error(span_of(key), f"`{key}` is set twice", "keep only one")
            elif symbol := allowed.get(key):
                scope.meanings[span_of(key)] = symbol
                is_set = symbol.kind == "set"
                kind, role = (ir.INT, "a set's size") if is_set else (symbol.type, f"`{key}`")
                value = ir.Array(span, (), expressions.typed(tree, kind, role))
                overrides[key] = ir.Define(span, symbol, value)
            elif not (known and known.kind == "broken"):
                hint = RULE if known else did_you_mean(key, allowed, RULE)
                report.error(span_of(key), f"a level cannot set `{key}`", hint)
        levels[name] = ir.Level(line.span, str(name), tuple(overrides.values()))
    return tuple(levels.values())


def in_drawing_order(
    drawn: list[ir.Define], levels: tuple[ir.Level, ...], report: Report
) -> tuple[ir.Define, ...]:
    """As declared, but that what a level reads comes before what it sets."""
    overrides = [define for level in levels for define in level.overrides]
    needs = {define.symbol: ir.rests_on(define) - {define.symbol} for define in drawn}
    for override in overrides:
        reads = ir.rests_on(override)
        reached, pending = set[ir.Symbol](), list(reads)
        while pending:
            reached.add(symbol := pending.pop())
            pending += needs.get(symbol, set()) - reached
        if override.symbol in reached:
            message = f"at this level, `{override.symbol.name}` would be computed from itself"
            hint = "an override replaces the expression: give a value, or read another param"
            report.error(override.span, message, hint)
        else:
            needs[override.symbol] |= reads
    waiting, ordered = {define.symbol: define for define in drawn}, []
    while waiting:
        ready = next(symbol for symbol in waiting if waiting.keys().isdisjoint(needs[symbol]))
        ordered.append(waiting.pop(ready))
    return tuple(ordered)
