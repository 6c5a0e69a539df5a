"""Compares what the player reads and calls: names, types, visibility and descriptions."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

from vhd.compiler import ir
from vhd.compiler.compare.changes import Change
from vhd.compiler.compare.pairing import Matching, Pairing
from vhd.compiler.compare.quoting import quoted_text
from vhd.compiler.errors import Span

Named = TypeVar("Named", ir.Symbol, ir.Tool)


def compare_names(pairing: Pairing) -> Iterator[Change]:
    old, new = pairing.old, pairing.new
    places = old.span, new.span
    if old.name != new.name:
        message = f"The family `{old.name}` is renamed `{new.name}`, so each seed draws anew."
        yield Change("interface", message, *places)
    yield from _described(pairing, "the family", old.description, new.description, places)
    yield from _come_and_gone(pairing.symbols, places, "")
    for before, after in pairing.symbols.pairs:
        yield from _declaration(pairing, before, after)
        texts = old.descriptions[before], new.descriptions[after]
        yield from _described(pairing, f"`{after.name}`", *texts, (before.span, after.span))
    for sort, tools in (("probe", pairing.probes), ("action", pairing.actions)):
        yield from _come_and_gone(tools, (old.play[0].span, new.play[0].span), sort)
        for was, tool in tools.pairs:
            yield from _tool(pairing, sort, was, tool)


def _come_and_gone(
    matching: Matching[Named], fallback: tuple[Span, Span], sort: str, owner: str = ""
) -> Iterator[Change]:
    def near(item: Named, side: int) -> Span:
        earlier = [pair for pair in matching.pairs if pair[side].span < item.span]
        last = max(earlier, key=lambda pair: pair[side].span, default=None)
        return last[1 - side].span if last else fallback[1 - side]

    def called(item: Named) -> str:
        return f"The {sort or _sort(item)} `{item.name}`{owner}"

    for item in matching.removed:
        yield Change(
            "interface", f"{called(item)} is removed.", item.span, near(item, 0), "removed"
        )
    for item in matching.added:
        yield Change("interface", f"{called(item)} is added.", near(item, 1), item.span, "added")


def _sort(item: ir.Symbol | ir.Tool) -> str:
    assert isinstance(item, ir.Symbol)
    shown = "" if item.kind == "set" else "visible " if item.visible else "hidden "
    return shown + item.kind


def _declaration(pairing: Pairing, old: ir.Symbol, new: ir.Symbol) -> Iterator[Change]:
    places = old.span, new.span
    if old.name != new.name:
        redrawn = any(d.symbol is new and ir.find(d, ir.Draw) for d in pairing.new.drawn)
        also = ", so each seed gives it other numbers" * redrawn
        message = f"The {_sort(old)} `{old.name}` is renamed `{new.name}`{also}."
        yield Change("interface", message, *places)
    if old.visible != new.visible:
        now = "visible: the player sees its value" if new.visible else "hidden from the player"
        yield Change("visibility", f"`{new.name}` is now {now}.", *places, new_route=new.visible)
    shapes = [(pairing.shape(s), s.ordered, s.members) for s in (old, new)]
    if shapes[0] != shapes[1]:
        message = f"`{new.name}` is now {_typed(new)}; it was {_typed(old)}."
        yield Change("interface", message, *places)


def _typed(symbol: ir.Symbol) -> str:
    if symbol.kind == "set":
        plain = "an ordered set" if symbol.ordered else "a set of unnamed members"
        return f"`{{{', '.join(symbol.members)}}}`" if symbol.members else plain
    over = f" over `{', '.join(axis.name for axis in symbol.axes)}`" if symbol.axes else ""
    return f"of type `{symbol.type.name}`{over}"


def _tool(pairing: Pairing, sort: str, old: ir.Tool, new: ir.Tool) -> Iterator[Change]:
    places, arguments = (old.span, new.span), pairing.arguments[old.name]
    if old.name != new.name:
        yield Change("interface", f"The {sort} `{old.name}` is renamed `{new.name}`.", *places)
    yield from _described(pairing, f"`{new.name}`", old.description, new.description, places)
    yield from _come_and_gone(arguments, places, "argument", f" of `{new.name}`")
    for before, after in arguments.pairs:
        what = f"The argument `{before.name}` of `{new.name}`"
        if before.name != after.name:
            message = f"{what} is renamed `{after.name}`."
            yield Change("interface", message, before.span, after.span)
        if pairing.shape(before) != pairing.shape(after):
            message = f"{what} is now {_typed(after)}; it was {_typed(before)}."
            yield Change("interface", message, before.span, after.span)


def _described(
    pairing: Pairing, what: str, old: ir.Text, new: ir.Text, places: tuple[Span, Span]
) -> Iterator[Change]:
    def fields(text: ir.Text) -> Sequence[object]:
        return [pairing.keys.get(ref.symbol, ref.symbol.name) for ref in ir.find(text, ir.Ref)]

    if (pairing.words(old), fields(old)) == (pairing.words(new), fields(new)):
        return
    if not new.parts:
        message = f"The description of {what} is removed."
    else:
        was = f", in place of {quoted_text(old)}" if old.parts else ""
        message = f"The description of {what} is now {quoted_text(new)}{was}."
    yield Change("wording", message, *places)
