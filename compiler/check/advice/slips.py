"""What compiles, but will fail or mislead once an instance is drawn."""

import re
from collections.abc import Iterator

from vhd.compiler import ir
from vhd.compiler.check.advice.dependence import Advice
from vhd.compiler.check.advice.sizes import Sizes

_BRACES = re.compile(r"\{[^{},]{1,80}\}")


def counted_from_zero(family: ir.Family) -> Iterator[Advice]:
    for member in ir.find(family, ir.Within):
        if isinstance(member.operand, ir.Const) and member.operand.value < 1:
            name = member.type.name
            hint = f"an ordered set counts from 1, and last({name}) is its last member"
            yield member.span, f"{member.operand.value} is never a member of {name}", hint


def outgrown_tables(family: ir.Family) -> Iterator[Advice]:
    for level in family.levels:
        sizes, replaced = Sizes(family, level).params, {d.symbol for d in level.overrides}
        kept = tuple(define for define in family.drawn if define.symbol not in replaced)
        for table in ir.find((kept, family.initial), ir.Entry):
            low, high = sizes[table.index.over]
            if not low <= len(table.items) <= high:
                message = (
                    f"at level `{level.name}`, the table on line {table.span.line} "
                    f"does not fit {table.index.over.name}"
                )
                yield level.span, message, "write an expression for every cell in its place"
                break


def false_placeholders(family: ir.Family) -> Iterator[Advice]:
    names = {symbol.name for symbol in (*family.symbols, *ir.bound_in(family))}
    for text in ir.find((family, *family.descriptions.values()), ir.Text):
        # A doubled brace is a part by itself, so it is never matched.
        for braces in (b for p in text.parts if isinstance(p, str) for b in _BRACES.findall(p)):
            if names.intersection(re.findall(r"\w+", braces)):
                hint = "a placeholder is one bare name: name the value first, or double the braces"
                yield text.span, f"the player is shown {braces!r} as it is written", hint
