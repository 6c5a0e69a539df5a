"""Finds hidden params that a spec shows for free, through a visible copy or the first status."""

from collections import defaultdict
from contextlib import suppress
from random import Random

from vhd.compiler.support.numbers import Value
from vhd.runtime.players.cells import Cell, descendants
from vhd.runtime.players.evidence import foreseen
from vhd.runtime.players.prior import Prior
from vhd.runtime.players.seat import Seat

REDRAWS = 24  # of one cell
BACKGROUNDS = 3  # draws of all the other cells, and of any noise
MAX_CELLS = 12  # of one param

Place = tuple[str, object]


def given_away(seat: Seat, rng: Random) -> dict[str, str]:
    """Each hidden param of play's whose cells can be read off before any call, and from where."""
    priors = [Prior(seat, rng) for _ in range(BACKGROUNDS)]
    found = {}
    for name in priors[0].names_in_play():
        cells, place = priors[0].cells[name], None
        for position in rng.sample(range(len(cells)), min(len(cells), MAX_CELLS)):
            values = _values(priors[0], cells[position])
            if values[1:]:
                place = _telling_place(seat, [(p, p.cells[name][position]) for p in priors], values)
                if not place:
                    break
        if place:
            found[name] = place
    return found


def _values(prior: Prior, cell: Cell) -> list[Value]:
    if cell.known:
        return []
    values = set()
    for _ in range(REDRAWS):
        with suppress(ArithmeticError):
            for each in (*(parent for parent in cell.parents if not parent.known), cell):
                prior.put(each, value := prior.evaluate(each, []))
            values.add(value)
    return sorted(values)


def _telling_place(seat: Seat, cells: list[tuple[Prior, Cell]], values: list[Value]) -> str | None:
    """Something shown that differs for each value of a cell, and that nothing else changes."""
    first, *others = (_shown(seat, prior, cell, values) for prior, cell in cells)
    for place, shown in first.items():
        if len(set(shown)) == len(values) and all(other[place] == shown for other in others):
            return place[0]
    return None


def _shown(seat: Seat, prior: Prior, cell: Cell, values: list[Value]) -> dict[Place, list[str]]:
    shown, problem = defaultdict[Place, list[str]](list), seat.imagine(prior.values)
    reached = descendants([cell])  # the cell itself comes first
    drawn = {each: each.home[each.place] for each in reached if not each.known}
    for value in values:
        prior.put(cell, value)
        for child in reached[1:]:
            with suppress(ArithmeticError):
                result = prior.evaluate(child, [])
                if child.known:
                    shown[f"the visible param `{child.name}`", child.index].append(repr(result))
                else:
                    prior.put(child, result)
        for (source, name, _, at), part in foreseen(problem, [])[0].items():
            shown[f"the first status ({source} `{name}`)", at].append(repr(part))
    for each, value in drawn.items():
        prior.put(each, value)
    return shown
