"""Tightens bounds beyond what intervals give, so that big-Ms are small."""

import math
from collections.abc import Container
from operator import attrgetter

from vhd.compiler.support.milp.linear import (
    MOST_OPTIONS,
    Linear,
    interval,
    span,
    substituted,
    weighted_total,
)
from vhd.compiler.support.milp.variables import Variable
from vhd.compiler.support.numbers import Value

MAX_SPLITS = 4  # how many of an update's `min`s and conditions are taken case by case
_number = attrgetter("number")


def narrow_variables(value: Linear, variables: Container[Variable]) -> None:
    """Narrows those of `variables` that are in `value`, given that `value <= 0`."""
    ends = [w * (v.low if w > 0 else v.high) for v, w in value.terms.items()]
    room = -value.constant - sum(ends)
    if room < 0:
        return
    room += 1e-12 * (abs(value.constant) + sum(map(abs, ends)))
    for variable, weight in value.terms.items():
        reach = room / abs(weight)
        if reach < variable.high - variable.low and variable in variables:
            reach = math.floor(reach + 1e-9) if variable.whole else reach + 1e-9
            if weight > 0:
                variable.high = variable.low + reach
            else:
                variable.low = variable.high - reach


def narrow_update(old: Linear, new: Linear) -> None:
    """Narrows the bounds of `new` by trying each option of what the update has added to `old`.

    Intervals forget that `x + min(y, cap - x)` stays under `cap`, and that what `x` loses under a
    condition is at most `x`. They can then double at each update, and the big-Ms with them.
    """
    if old.low <= new.low and new.high <= old.high:
        return
    anchor = max(old.terms, key=_number)

    def added_to(value: Value) -> list[Variable]:
        terms = value.terms if type(value) is Linear else ()
        return [v for v in terms if v.number > anchor.number and 0 < len(v.options) <= MOST_OPTIONS]

    def reads_old(added: set[Variable], depth: int) -> bool:
        options = [option for v in added for option in v.options if type(option) is Linear]
        if any(anchor in option.terms for option in options):
            return True
        deeper = {variable for option in options for variable in added_to(option)}
        return depth > 1 and bool(deeper) and reads_old(deeper, depth - 1)

    def by_cases(value: Value, splits: int) -> tuple[Value, Value]:
        if type(value) is not Linear:
            return value, value
        added = added_to(value)
        if not added or not splits:
            share = value.terms.get(anchor, 0) / old.terms[anchor]
            rest = span(weighted_total(((1, value), (-share, old)), 0)) if share else span(value)
            ends = sorted((share * old_low, share * old_high))
            low, high = span(value)
            return max(low, rest[0] + ends[0]), min(high, rest[1] + ends[1])
        latest = max(added, key=_number)
        cases = [substituted(value, latest, option) for option in latest.options]
        lows, highs = zip(*[by_cases(case, splits - 1) for case in cases])
        # A minimum is below all of its options at once.
        sign = value.terms[latest] * latest.is_least
        return max(lows) if sign < 0 else min(lows), min(highs) if sign > 0 else max(highs)

    added = added_to(new)
    if not 0 < len(added) <= MAX_SPLITS or not reads_old(set(added), MAX_SPLITS):
        return
    old_low, old_high = interval(old)
    low, high = by_cases(new, MAX_SPLITS)
    noise = 1e-13 * max(abs(low), abs(high), abs(old_low), abs(old_high))
    low, high = low - noise, high + noise
    if noise < 0.1:
        new.low = max(new.low, math.ceil(low) if new.whole else low)
        new.high = min(new.high, math.floor(high) if new.whole else high)
