"""What each kind of expression may read, where that does not depend on the path taken."""

from collections.abc import Iterator

from vhd.compiler import ir
from vhd.compiler.errors import Report
from vhd.compiler.passes.objective import NotLinear, weight_of

KINDS = {"let": "a local", "var": "a local", "argument": "an argument", "total": "a total"}


def check_reads(family: ir.Family, report: Report) -> None:
    drawn = (*family.drawn, *(define for level in family.levels for define in level.overrides))
    tools = (*family.probes, *family.actions)

    def allow(part: object, role: str, kinds: tuple[str, ...], rule: str, hidden: bool) -> None:
        for ref in ir.find(part, ir.Ref):
            symbol = ref.symbol
            if not hidden and not symbol.visible:
                what = "hidden"
            elif symbol.kind not in (*kinds, "index"):
                what = KINDS.get(symbol.kind, symbol.kind)
            else:
                continue
            report.error(ref.span, f"{role} reads `{symbol.name}`, which is {what}", rule)

    def announced(part: object, role: str, *also: str) -> None:
        rule = "the player is told this, so it reads only visible params, sizes and loop variables"
        allow(part, role, ("param", "loop", *also), rule, hidden=False)

    for define in drawn:
        if define.symbol.kind == "set":
            announced(define.value, "a set's size")
        else:
            allow(define.value, "a param", ("param",), "params are drawn before play", hidden=True)
    announced(family.turns, "`turns`")
    for loop in ir.find(family.play, ir.Loop):
        announced(loop.over, "a repeat count")
    for tool in tools:
        announced(tool.arguments, "a bound")
        announced(tool.limit, "`limit`")
        announced(tool.cost, "`cost`", "argument")
        if isinstance(tool.cost, ir.Const) and tool.cost.value < 0:
            report.error(tool.cost.span, "a probe's cost is negative", "make it at least 0")
    rule = "`admit` reads params, optimum, baseline and gap"
    allow(family.admits, "`admit`", ("param", "reference"), rule, hidden=True)
    texts = (family.description, *family.descriptions.values(), *(t.description for t in tools))
    rule = "a description names visible params and state, and loop variables"
    allow(texts, "a description", ("param", "state", "total", "loop"), rule, hidden=False)

    playing = (family.initial, family.probes, family.play)
    for draw in ir.find((playing, family.objective, family.turns, family.admits), ir.Draw):
        hint = "all chance is drawn before play: declare a hidden param, and read it here"
        report.error(draw.span, f"`{draw.distribution}` can stand only in a size or a param", hint)
    for ref in _totals_read(playing):
        hint = "only the objective reads a total; declare a `state` to read it in play"
        report.error(ref.span, f"the total `{ref.symbol.name}` cannot be read here", hint)
    for total in family.declared("total"):
        try:
            weight_of(total, family.objective)
        except NotLinear as error:
            message = f"the objective must read the total `{total.name}` linearly"
            hint = "add it, times a weight made of params; or declare it as `state`"
            report.error(error.span, message, hint)
    _check_tables(family, report)


def _totals_read(part: object) -> Iterator[ir.Ref]:
    # A visible total is on show anyway, so a message may quote it.
    allowed = {id(update.target) for update in ir.find(part, ir.Update)}
    allowed |= {id(ref) for ref in ir.find(tuple(ir.find(part, ir.Text)), ir.Ref)}
    return (r for r in ir.find(part, ir.Ref) if r.symbol.kind == "total" and id(r) not in allowed)


def _check_tables(family: ir.Family, report: Report) -> None:
    sizes = {d.symbol: d.value.cell for d in family.drawn if d.symbol.kind == "set"}
    for entry in ir.find(family, ir.Entry):
        members = entry.index.type.set
        size = sizes.get(members) if members else None
        if isinstance(size, ir.Const) and size.type == ir.INT and size.value != len(entry.items):
            name = entry.index.over.name
            message = (
                f"this table has {len(entry.items)} items, but {name} has {size.value} members"
            )
            report.error(entry.span, message, f"give one item for each member of {name}")
