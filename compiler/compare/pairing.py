"""Decides which name in the new version stands for which in the old.

This is guesswork, but safe: any one-to-one pairing is sound, and a poor one only reports more.
"""

from collections.abc import Callable, Hashable, Sequence
from typing import Generic, TypeVar

from attrs import frozen

from vhd.compiler import ir

Item = TypeVar("Item")
Trait = Callable[[Item], Hashable]


@frozen
class Matching(Generic[Item]):
    pairs: list[tuple[Item, Item]]  # in the new version's order
    removed: list[Item]
    added: list[Item]


def match(old: Sequence[Item], new: Sequence[Item], *traits: Trait[Item]) -> Matching[Item]:
    """Pairs, in order, items that share the first trait, then the next. None matches nothing."""
    partner: dict[int, int] = {}
    for trait in traits:
        waiting: dict[Hashable, list[int]] = {}
        for k in sorted(set(range(len(old))) - set(partner.values()), reverse=True):
            waiting.setdefault(trait(old[k]), []).append(k)
        waiting.pop(None, None)
        for k, item in enumerate(new):
            if k not in partner and (candidates := waiting.get(trait(item))):
                partner[k] = candidates.pop()
    taken = set(partner.values())
    return Matching(
        [(old[partner[k]], new[k]) for k in sorted(partner)],
        [item for k, item in enumerate(old) if k not in taken],
        [item for k, item in enumerate(new) if k not in partner],
    )


class Pairing:
    """Gives each symbol, tool and `say` a key that its partner shares."""

    def __init__(self, old: ir.Family, new: ir.Family) -> None:
        self.old, self.new = old, new
        self.keys: dict[ir.Symbol, Hashable] = {}
        self._tool_keys: dict[int, str] = {}
        self.symbols = self._pair_declarations()
        self.probes = self._pair_tools(old.probes, new.probes)
        self.actions = self._pair_tools(old.actions, new.actions)
        self._common = {tool.name for tool, _ in self.actions.pairs}
        self.arguments: dict[str, Matching[ir.Symbol]] = {}
        for tools in (self.probes, self.actions):
            for before, after in tools.pairs:
                self.arguments[before.name] = self._pair_arguments(before, after)
            for tool in tools.removed + tools.added:
                self.keys |= {a.symbol: (self.tool(tool), a.symbol.name) for a in tool.arguments}
        self._assign(self._pair_locals(_variables), lambda symbol: ("var", symbol.span))
        self.labels: dict[ir.Symbol, Hashable] = dict(self.keys)
        namesakes = _revealed_locals(old) | _revealed_locals(new)
        revealed = self._pair_locals(
            lambda family: [s for s in _revealed_locals(family) if namesakes[s] is s]
        )
        self._assign(revealed, lambda symbol: ("local", symbol.span), self.labels)
        self.labels |= {symbol: self.labels[first] for symbol, first in namesakes.items()}
        self._sayings = self._pair_sayings()
        self.least_values = {
            argument.symbol: int(argument.bounds[0].value)
            for argument in ir.find((old.play, new.play), ir.Argument)
            if argument.bounds and isinstance(argument.bounds[0], ir.Const)
        }

    def tool(self, tool: ir.Tool) -> str:
        return self._tool_keys[id(tool)]

    def decision(self, decision: ir.Decision) -> str:
        keys = {self.tool(action) for action in decision.actions}
        return min(keys & self._common or keys)

    def type(self, kind: ir.Type) -> Hashable:
        return ("member", self.keys[kind.set]) if kind.set else kind.name

    def shape(self, symbol: ir.Symbol) -> Hashable:
        return self.type(symbol.type), tuple(self.keys[axis] for axis in symbol.axes)

    def saying(self, say: ir.Say) -> int:
        """Two `say`s of one version have the same number if they have the same words."""
        return self._sayings[id(say)]

    def words(self, text: ir.Text) -> tuple[Hashable, ...]:
        """The text however it is split into strings, with params by key and a gap for the rest."""
        words: list[Hashable] = [""]
        for part in text.parts:
            if isinstance(part, str):
                words[-1] = f"{words[-1]}{part}"
            else:
                words += [(self.keys[part.symbol],) if part.symbol.kind == "param" else (), ""]
        return tuple(words)

    def _assign(
        self,
        matching: Matching[ir.Symbol],
        key: Trait[ir.Symbol],
        keys: dict[ir.Symbol, Hashable] | None = None,
    ) -> None:
        keys = self.keys if keys is None else keys
        for before, after in matching.pairs:
            keys[before] = keys[after] = key(before)
        keys |= {symbol: key(symbol) for symbol in matching.removed}
        keys |= {symbol: ("added", key(symbol)) for symbol in matching.added}

    def _pair_declarations(self) -> Matching[ir.Symbol]:
        old, new = self.old, self.new
        texts = {s: text.written for f in (old, new) for s, text in f.descriptions.items()}
        kept = {s.name for s in old.symbols} & {s.name for s in new.symbols}
        follows: dict[ir.Symbol, str] = {}
        for family in (old, new):
            last = ""
            for symbol in family.symbols:
                follows[symbol] = last
                last = symbol.name if symbol.name in kept else last

        def sort(s: ir.Symbol) -> Hashable:
            return s.kind, bool(s.type.set) or s.type.name, len(s.axes)

        matching = match(
            old.symbols,
            new.symbols,
            lambda s: (s.kind, s.name),
            lambda s: (sort(s), texts[s]) if texts[s] else None,
            lambda s: (sort(s), s.visible, follows[s]),
        )
        self._assign(matching, lambda symbol: symbol.name)
        return matching

    def _pair_tools(self, old: Sequence[ir.Tool], new: Sequence[ir.Tool]) -> Matching[ir.Tool]:
        matching = match(
            old,
            new,
            lambda tool: tool.name,
            lambda tool: tool.description.written or None,
            lambda tool: (
                tuple(self.shape(argument.symbol) for argument in tool.arguments),
                tuple(type(statement).__name__ for statement in tool.body),
            ),
        )
        for before, after in matching.pairs:
            self._tool_keys[id(before)] = self._tool_keys[id(after)] = before.name
        self._tool_keys |= {id(tool): tool.name for tool in matching.removed}
        self._tool_keys |= {id(tool): f"+{tool.name}" for tool in matching.added}
        return matching

    def _pair_arguments(self, old: ir.Tool, new: ir.Tool) -> Matching[ir.Symbol]:
        before, after = ([argument.symbol for argument in tool.arguments] for tool in (old, new))
        matching = match(before, after, lambda symbol: symbol.name, self.shape)
        self._assign(matching, lambda symbol: (old.name, symbol.name))
        return matching

    def _pair_locals(self, of: Callable[[ir.Family], list[ir.Symbol]]) -> Matching[ir.Symbol]:
        old, new = of(self.old), of(self.new)
        names = [sorted(symbol.name for symbol in symbols) for symbols in (old, new)]
        repeated = any(len(set(each)) < len(each) for each in names)
        if len(old) == len(new) and repeated and names[0] != names[1]:
            return match(old, new, self.shape)
        return match(old, new, lambda symbol: (symbol.name, self.shape(symbol)), self.shape)

    def _pair_sayings(self) -> dict[int, int]:
        old, new = (ir.find(family.play, ir.Say) for family in (self.old, self.new))
        before, after = (list(dict.fromkeys(self.words(s.message) for s in v)) for v in (old, new))
        matching = match(before, after, lambda words: words, lambda words: True)
        numbers = {words: before.index(was) for was, words in matching.pairs}
        numbers |= {words: -1 - k for k, words in enumerate(matching.added)}
        return {id(say): before.index(self.words(say.message)) for say in old} | {
            id(say): numbers[self.words(say.message)] for say in new
        }


def _variables(family: ir.Family) -> list[ir.Symbol]:
    return [d.symbol for d in ir.find(family.play, ir.Define) if d.symbol.kind == "var"]


def _revealed_locals(family: ir.Family) -> dict[ir.Symbol, ir.Symbol]:
    """For each, the first that the player cannot tell it from: a reply has only their name."""

    def revealed(part: object) -> list[ir.Symbol]:
        targets = (reveal.target.symbol for reveal in ir.find(part, ir.Reveal))
        return [symbol for symbol in targets if symbol.kind in ("let", "var", "loop")]

    everywhere = revealed((family.probes, family.play))
    tools = {s: tool.name for tool in ir.find(family, ir.Tool) for s in ir.bound_in(tool)}
    after_any_action = {symbol.name for symbol in everywhere if symbol not in tools}
    firsts: dict[Hashable, ir.Symbol] = {}
    return {
        s: firsts.setdefault((s.name, s.name in after_any_action or tools[s]), s)
        for s in everywhere
    }
