"""Random legal specs, on whose optimum enumeration and both engines must agree.

A spec draws nothing, so `family.solve({})` gives its only instance. It meets no spec error on any
path, but its default policy may be refused, and now and then it has no legal plan.
"""

import re

from tests.differential.spec_expressions import DEMAND, SETS, WAYS, Expressions, Symbol, declare
from tests.differential.spec_features import FEATURES, opening
from tests.differential.spec_play import (
    ASSIGNED,
    FINITE_KINDS,
    ContinuousPlay,
    Play,
    indent,
    stored_size,
)

__all__ = ["FEATURES", "MOST_PLANS", "continuous_spec", "finite_spec"]

MOST_PLANS = 1500


def finite_spec(rng, feature=None):
    """A spec with finite arguments and at most MOST_PLANS plans, which uses `feature` if given."""
    x, lines, scope = _world(rng)
    states, scope = _states(x, scope, ["int", *rng.choices(FINITE_KINDS, k=rng.randint(1, 3))])
    objective = _objective(x, scope, "number")
    budget = rng.choice((100, 400, MOST_PLANS, MOST_PLANS))
    stops = rng.random() < 0.4
    first, last, turns = [], [], 0
    if feature is not None:
        text, plans, turns = opening(feature, rng)
        first, budget = text.split("\n"), min(budget, MOST_PLANS // plans)
        # These are not in `scope`, so random code cannot undo what the opening did.
        states.append('visible state tally: int = 0 "a count"')
        states.append('visible state bins[Day]: int = 0 "some counts"')
        if feature == "final state":
            objective += " + 2 * tally - abs(tally)"
        if feature == "require at end":
            last = ['require abs(tally) <= 1 "the count must end near 0"']
        stops = stops and not feature.startswith("require")
    # A feature cannot affect the optimum of a spec that has no legal plan.
    play = Play(x, stops, dead_ends=feature is None)
    body = first + play.write(scope, budget) + last
    return _assemble(lines + states, objective, turns + play.decisions, body)


def continuous_spec(rng):
    """A spec with real arguments, often beside finite ones, that a MILP can state exactly."""
    x, lines, scope = _world(rng)
    states, scope = _states(x, scope, ["flow"] * rng.randint(1, 2))
    objective = _objective(x, scope, "flow")
    play = ContinuousPlay(x, stops=rng.random() < 0.3)
    body = play.write(scope, rng.choice((6, 12, 30)))
    return _assemble(lines + states, objective, play.decisions, body)


def _world(rng):
    """The sets and params. Every spec has these names, so that rules and openings can read them."""
    sizes = {name: rng.choice((2, 2, 3)) for name in SETS}
    x = Expressions(rng, sizes)
    ways = WAYS[: sizes["Way"]]
    lines = [
        "family generated",
        '    "A random spec."',
        f'set Item = {sizes["Item"]} "items"',
        f'set Way = {{{", ".join(ways)}}} "ways"',
        f'ordered set Day = {sizes["Day"]} "days"',
    ]

    def distinct(axis, values):
        return _table(rng.sample(values, sizes[axis]))

    def any_of(axis, values):
        return _table(rng.choices(values, k=sizes[axis]))

    ints = [n for n in range(-DEMAND, DEMAND + 1) if n]
    reals = (-2.5, -1.2, -0.25, 0.1, 0.5, 1.75, 3.0)
    grid = _table(any_of("Day", range(-3, 4)) for _ in range(sizes["Item"]))
    running = "demand[t] + (running[t - 1] if t > first(Day) else 0)"
    scope = {}
    for head, kind, size, value in (
        ("cap", "int", 2, rng.randint(1, 2)),
        ("rate", "real", 2, rng.choice((-1.5, -0.5, 0.25, 0.7, 2.0))),
        ("weight[Item]", "int", 4, distinct("Item", ints)),
        ("slope[Way]", "int", 4, distinct("Way", ints)),
        ("demand[Day]", "int", DEMAND, distinct("Day", ints)),
        ("price[Item]", "real", 3, distinct("Item", reals)),
        ("room[Item]", "int", 2, distinct("Item", (0, 1, 2))),
        ("allowed[Item]", "bool", 1, any_of("Item", ("true", "false"))),
        ("heading[Item]", "Way", 3, any_of("Item", ways)),
        ("grid[Item, Day]", "int", 3, grid),
        ("running[t in Day]", "int", 3 * DEMAND, running),
        ("toll[w in Way, i in Item]", "real", 5, "slope[w] / 2 - price[i]"),
    ):
        lines.append(f'visible param {head}: {kind} = {value} "a given"')
        name, axes = head.split("[")[0], tuple(re.findall("|".join(SETS), head))
        scope[name] = Symbol(name, kind, axes, size, "param")
    # Left out of `scope`: only totals read it, so no rule on information flow is at stake.
    lines.append(f'hidden param secret[Item]: real = {distinct("Item", reals)} "a secret"')
    return x, lines, scope


def _states(x, scope, kinds):
    rng, lines, symbols = x.rng, [], []
    for kind in kinds:
        name = x.fresh("s")
        members = [x.member(s) for s in rng.sample(SETS, rng.choice((0, 0, 0, 1, 1, 2)))]
        finite = "real" if kind == "flow" else kind
        if members and kind == "int" and rng.random() < 0.5:
            axes = [m.kind for m in members]
            value = _random_table(rng, [x.sizes[axis] for axis in axes])
        else:
            axes = [f"{m.name} in {m.kind}" for m in members]
            value = x.within(finite, declare(scope, *members), ASSIGNED, rng.randint(0, 1)).text
        head = f"{name}[{', '.join(axes)}]" if axes else name
        lines.append(f'visible state {head}: {finite} = {value} "what persists"')
        symbols.append(
            Symbol(name, kind, tuple(m.kind for m in members), stored_size(kind), "state")
        )
    return lines, declare(scope, *symbols)


def _objective(x, scope, kind):
    rng = x.rng
    text = rng.choice(("maximize ", "minimize "))
    text += rng.choice(("gain", "gain", "cap * gain", "gain / 2", "-gain"))
    text += rng.choice((" - loss", " + rate * loss", " - loss * (cap + 1)", " + loss / rate"))
    if rng.random() < 0.6:
        text += f" + ({x.make(kind, scope).text})"
    return text


def _assemble(declarations, objective, turns, body):
    totals = ['visible total gain "what is won"', 'hidden total loss "what is lost"']
    lines = [*declarations, *totals, objective, f"turns {turns}", "play:", *indent(body)]
    return "\n".join(lines) + "\n"


def _table(cells):
    return f"[{', '.join(map(str, cells))}]"


def _random_table(rng, shape):
    if not shape:
        return rng.randint(-2, 2)
    return _table(_random_table(rng, shape[1:]) for _ in range(shape[0]))
