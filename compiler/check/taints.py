"""What may depend on hidden data at one point of `play`, and how the player stands to it.

A taint has one of these kinds:

- `hidden`: built from a hidden param or state.
- `fresh`: built from visible state that hidden data changed during this call. The next decision
  shows that state, which clears it.
- `opening`: the same, for an initial value. No call has been made, so none can be refused.
- `unshown`: was one of those two, but the state changed again before the player saw it.
- `survived`: play is here only since hidden data did not stop it, as the next decision will show.
"""

from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple

from vhd.compiler import ir

# Per axis: a loop's variable, ("earlier", variable) for its past rounds, a constant, or None.
Cell = tuple[object, ...]


class Taint(NamedTuple):
    kind: Literal["hidden", "fresh", "opening", "unshown", "survived"]
    source: str  # the hidden param or state
    through: ir.Symbol | None = None  # the visible state that carried it
    cell: Cell = ()  # of that state
    # For one that comes from a test, the depth of the open branch or loop that the test governs.
    # A decision in there shows that play got there, which clears it. Otherwise 0.
    scope: int = 0

    def unshown_by(self, writes: Iterable[ir.Ref]) -> "Taint":
        """What it becomes when these cells are written before the player has seen them."""
        if any(w.symbol is self.through and may_overlap(self.cell, cell_of(w)) for w in writes):
            return Taint("unshown", self.source, scope=self.scope)
        return self


Taints = frozenset[Taint]
Held = frozenset[tuple[ir.Symbol, Cell, Taint]]
CLEAN: Taints = frozenset()


class Facts(NamedTuple):
    held: Held = frozenset()
    path: Taints = CLEAN  # what decides, within this call, whether play gets here

    def read(self, ref: ir.Ref) -> Taints:
        if not ref.symbol.visible:
            return frozenset([Taint("hidden", ref.symbol.name)])
        cell = cell_of(ref)
        return frozenset(t for s, at, t in self.held if s is ref.symbol and may_overlap(at, cell))

    def taints(self, part: object) -> Taints:
        return CLEAN.union(*map(self.read, ir.find(part, ir.Ref)))

    def mapped(self, change: Callable[[Taint], Taint]) -> "Facts":
        held = frozenset((symbol, cell, change(taint)) for symbol, cell, taint in self.held)
        return Facts(held, frozenset(map(change, self.path)))

    def rekeyed(self, old: tuple[object, ...], new: object) -> "Facts":
        def moved(cell: Cell) -> Cell:
            return tuple(new if key in old else key for key in cell)

        held = frozenset((symbol, moved(cell), taint) for symbol, cell, taint in self.held)
        return Facts(held, self.path).mapped(
            lambda t: t._replace(cell=moved(t.cell)) if t.cell else t
        )

    def at_decision(self) -> "Facts":
        """What is left once the player has seen the state, and which decision has come."""
        lasting = (f for f in self.held if f[2].kind in ("hidden", "unshown") and not f[2].scope)
        return Facts(frozenset(lasting))


def join(*reaching: Facts | None) -> Facts | None:
    """None stands for a point that no path reaches."""
    live = [facts for facts in reaching if facts]
    if not live:
        return None
    return Facts(frozenset().union(*(f.held for f in live)), CLEAN.union(*(f.path for f in live)))


def cell_of(ref: ir.Ref) -> Cell:
    def key(index: ir.Expr) -> object:
        if isinstance(index, ir.Within):
            index = index.operand
        if isinstance(index, ir.Ref) and index.symbol.kind == "loop":
            return index.symbol
        return index.value if isinstance(index, ir.Const) else None

    return tuple(map(key, ref.indices))


def may_overlap(written: Cell, read: Cell) -> bool:
    return not any(
        a == ("earlier", b) or (isinstance(a, int) and isinstance(b, int) and a != b)
        for a, b in zip(written, read)
    )
