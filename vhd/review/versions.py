"""Two versions of a family, and how names, data and calls carry over from one to the other."""

from collections.abc import Mapping
from typing import Any

from vhd.compiler import ir
from vhd.compiler.check import check_source
from vhd.compiler.compare import Pairing
from vhd.compiler.compare.formulas import redrawn
from vhd.compiler.errors import DataError, VhdError
from vhd.runtime.family import Family
from vhd.runtime.problem import Problem, Step

OLD, NEW = SIDES = 0, 1


class Versions:
    """Whatever is in a pair is indexed by `OLD` and `NEW`."""

    def __init__(self, old: Family, new: Family) -> None:
        self.families = old, new
        self.pairing = pairing = Pairing(*(check_source(f.source, f.path) for f in self.families))
        self._tools = pairing.probes.pairs + pairing.actions.pairs
        self._carried = [
            (a, b)
            for a, b in pairing.symbols.pairs
            if a.kind in ("set", "param") and self._form(a) == self._form(b)
        ]
        rekeyed = [(a, b) for a, b in self._carried if (old.name, a.name) != (new.name, b.name)]
        changed = redrawn(pairing) if rekeyed else set()
        self._rekeyed = [(a, b) for a, b in rekeyed if b not in changed]

    def _form(self, symbol: ir.Symbol) -> object:
        """What must be the same for one version's data to fit the other."""
        members = symbol.type.set and (symbol.type.set.ordered, symbol.type.set.members)
        return self.pairing.shape(symbol), members, [len(axis.members) for axis in symbol.axes]

    def old_names(self) -> dict[str, str]:
        """For each declared name and tool of the new version, its name in the old."""
        pairs: list[tuple[Any, Any]] = [*self.pairing.symbols.pairs, *self._tools]
        return {after.name: before.name for before, after in pairs}

    def step_for(self, side: int, step: Step) -> Step:
        """A step in the other side's names, in this side's."""
        for tools in self._tools:
            if tools[1 - side].name == step["action"]:
                pairs = self.pairing.arguments[tools[OLD].name].pairs
                names = {pair[1 - side].name: pair[side].name for pair in pairs}
                arguments = {names.get(name, name): value for name, value in step["args"].items()}
                return {"action": tools[side].name, "args": arguments}
        return step

    def sizes(self, most: int | None) -> dict[str, int]:
        """Overrides that shrink each of the old version's sets that can shrink."""
        family = self.pairing.old
        tabled = {entry.index.over for entry in ir.find(family, ir.Entry)}
        free = [s for s in family.declared("set") if not s.members and s not in tabled]
        written = {d.symbol: d.value.cell for d in family.drawn}
        return {
            s.name: most
            for s in free
            if most and not (isinstance(size := written[s], ir.Const) and size.value <= most)
        }

    def with_same_data(self, old: Problem) -> Problem:
        """The new version's problem with the same numbers. What only it has is drawn."""
        new = Problem(self.families[NEW], _given(old, self._carried), old.seed, None)
        for a, b in self.pairing.symbols.pairs:
            if a.kind == "param" and a.type.set and old.values[a.name] != new.values[b.name]:
                raise DataError(f"the old version's `{a.name}` does not fit the new version")
        return new

    def with_same_draws(
        self, old: Problem, level: str | None, given: Mapping[str, object], attempt: int
    ) -> Problem:
        """The new version's draw from the same random numbers, even under another name."""
        new, names = self.families[NEW], {a.name: b.name for a, b in self.pairing.symbols.pairs}
        own = {names[name]: value for name, value in given.items() if name in names}
        if self._rekeyed:
            try:
                return Problem(new, own | _given(old, self._rekeyed), old.seed, level, attempt)
            except VhdError:  # a level gives the two other sizes
                pass
        return Problem(new, own, old.seed, level, attempt)


def _given(old: Problem, pairs: list[tuple[ir.Symbol, ir.Symbol]]) -> dict[str, object]:
    data = old.data()
    for name, members in old.sets.ranges.items():
        if not members.start:  # a renamed set keeps its members' names
            data[name] = list(old.sets.labels(name))
    return {after.name: data[before.name] for before, after in pairs}
