"""What specs mean. Every expected value is worked out by hand from the language reference."""

import json
import math
import re
import statistics

import pytest

import vhd
from tests.language.writing import block

ENGINES = ("dp", "milp")
both_engines = pytest.mark.parametrize("engine", ENGINES)

WORLD = """
set Item = 3
set Way = {north, south, east}
ordered set Day = 3
visible param w[Item]: int = [4, -1, 2]
visible param d[Day]: int = [10, 30, 20]
visible param toll[Way]: real = [0.5, 1.5, 2.5]
visible param grid[Way, Day]: int = [[1, 2, 3], [4, 5, 6], [7, 8, 9]]
visible state s: int = 0
visible state bins[Day]: int = 0
"""
IDLE = "action go(x: int in 0..1):; >gain += x; default go(x = 0)"


def spec(play=IDLE, given=WORLD, goal="maximize gain", turns=12, rest="", name="sample"):
    head = f'family {name}; >"A test."; {given}; visible total gain; {goal}; turns {turns}; {rest}'
    return block(head) + "play:\n" + block(play, 1)


def load(*args, **kwargs):
    return vhd.loads(spec(*args, **kwargs))


def start(*args, **kwargs):
    return load(*args, **kwargs).solve({}).play(form="agentic")


def table(names, cases):
    """Parametrize over a dict from a case's name to its values."""
    return pytest.mark.parametrize(names, cases.values(), ids=list(cases))


def close(value):
    return pytest.approx(value, rel=1e-12, abs=1e-7)


def marked_line(source):
    return next(n for n, line in enumerate(source.splitlines(), 1) if line.endswith("# <-"))


def seen(episode):
    return episode.prompt + json.dumps(episode.tools)


# Expressions

# With x = -7, y = 2, r = -3.5, b = true and way = south.
VALUES = [
    # Precedence and associativity are Python's.
    ("1 + y * 3", 7),
    ("(1 + y) * 3", 9),
    ("x - y - 1", -10),
    ("12 / y / 3", 2),
    ("x // y * y", -8),
    ("y * 7 % 4", 2),
    ("-y ** 2", -4),
    ("(-y) ** 3", -8),
    ("y ** 3 ** 2", 512),
    ("2.0 ** -y", 0.25),
    ("(y + 2) ** 0.5", 2),
    ("x ** y", 49),
    ("x - -y", -5),
    ("-x // y", 3),
    ("not x == y", 1),
    ("b or b and not b", 1),
    ("not b or b", 1),
    ("1 + y if not b else 5", 5),
    ("1 if b else 2 if not b else 3", 1),
    # Division, and the flooring of `//` and `%`.
    ("x / y", -3.5),
    ("x // y", -4),
    ("x % y", 1),
    ("7 // -y", -4),
    ("7 % -y", -1),
    ("x // -y", 3),
    ("x % -3", -1),
    # Literals.
    ("1e2 * y", 200),
    ("2.5e-1 * y", 0.5),
    # Comparisons and chains.
    ("x < y", 1),
    ("y < y", 0),
    ("y <= y", 1),
    ("y > 2", 0),
    ("y >= 2", 1),
    ("x != y", 1),
    ("y == 2.0", 1),
    ("x < y < 3", 1),
    ("x < y < 2", 0),
    ("3 > y > 1", 1),
    ("x < y != 2", 0),
    ("way == south", 1),
    ("way != south", 0),
    # A bool counts as 0 or 1.
    ("b + b", 2),
    ("true + false", 1),
    ("r * b", -3.5),
    ("(x > y) - b", -1),
    # Laziness.
    ("y != 2 and 6 // (y - 2) > 1", 0),
    ("y == 2 or 6 // (y - 2) > 1", 1),
    ("d[y + 2] if y + 2 <= last(Day) else -1", -1),
    ("5 if y == 2 else 1 / (y - 2)", 5),
    ("sqrt(x) if x >= 0 else 0.5", 0.5),
    ("2 < y < 1 / (y - 2)", 0),
    ("sum(6 // (t - y) for t in Day if t > y)", 6),
    # Reductions.
    ("min(x, y)", -7),
    ("max(x, y, r)", 2),
    ("min(w) * y", -2),
    ("max(w) * y", 8),
    ("sum(w) * y", 10),
    ("sum(grid) * y", 90),
    ("min(w[i] * x for i in Item)", -28),
    ("max(w[i] * x for i in Item)", 7),
    ("max(d[t] for t in Day if t != y)", 20),
    ("max(d[t] for t in Day if t < x, default = -5)", -5),
    ("min(d[t] for t in Day if t < x, default = y)", 2),
    ("min(d[t] for t in Day if t >= y, default = 0)", 20),
    ("max(-d[t] for t in Day if t >= y, default = 0)", -20),
    ("sum(d[t] for t in Day if t >= y)", 50),
    ("sum(d[t] for t in Day if t < x)", 0),
    ("sum(w[i] >= y for i in Item)", 2),
    ("sum(w[i] * t for i in Item for t in Day if t <= y)", 15),
    ("sum(t * k for t in Day for k in Day if t < k and b)", 11),
    ("sum(max(grid[v, t] for t in Day if t <= y) for v in Way)", 15),
    ("sum(x for x in Day) + x", -1),
    ("any(w[i] == y for i in Item)", 1),
    ("any(w[i] < x for i in Item)", 0),
    ("any(true for t in Day if t < x)", 0),
    ("all(w[i] > x for i in Item)", 1),
    ("all(w[i] >= y for i in Item)", 0),
    ("all(false for t in Day if t < x)", 1),
    ("argmax(d[t] * y for t in Day)", 2),
    ("argmin(d[t] * y for t in Day)", 1),
    ("argmin(d[t] for t in Day if t >= y)", 3),
    ("w[argmax(w[i] * x for i in Item)]", -1),
    ("argmax(min(t, y) for t in Day)", 2),
    ("argmax(abs(t - y) for t in Day)", 1),
    ("argmax(y for v in Way) == north", 1),
    # Functions.
    ("abs(x)", 7),
    ("abs(r)", 3.5),
    ("floor(r)", -4),
    ("ceil(r)", -3),
    ("floor(-r)", 3),
    ("ceil(-r)", 4),
    ("floor(r) % 3", 2),
    ("sqrt(y)", math.sqrt(2)),
    ("exp(y)", math.exp(2)),
    ("log(y)", math.log(2)),
    ("len(Item) * y", 6),
    ("first(Day) + last(Day) * y", 7),
    ("toll[first(Way)] + toll[last(Way)] * y", 5.5),
    ("grid[way, y]", 5),
    ("grid[east if b else north, y + 1]", 9),
    # Halves round away from zero, and rounding forgives float noise but no more.
    ("round(r)", -4),
    ("round(y + 0.5)", 3),
    ("round(-y - 0.5)", -3),
    ("round(y + 0.49)", 2),
    ("round(y / 3, 2)", 0.67),
    ("round(y / 16, 2)", 0.13),
    ("round(-y / 16, 2)", -0.13),
    ("round(1.005 * (y - 1), 2)", 1.01),
    ("floor(0.29 * (50 * y))", 29),
    ("ceil(0.07 * (50 * y))", 7),
    ("floor(y - 1e-7)", 1),
    ("ceil(y + 1e-7)", 3),
    # Reals that are nearly equal are equal.
    ("0.1 * (y + 1) == 0.3", 1),
    ("r + 5e-7 == r", 1),
    ("r + 5e-7 != r", 0),
    ("r + 5e-7 > r", 0),
    ("r + 5e-7 <= r", 1),
    ("r < r + 5e-7", 0),
    ("r >= r + 5e-7", 1),
    ("r + 1e-3 > r", 1),
    ("argmax(y + 1e-7 * t for t in Day)", 1),
    ("argmin(y - 1e-7 * t for t in Day)", 1),
]
# Too large or too fine for a solver's tolerances, so these are only tried in a param.
EXACT_VALUES = [
    ("1e9 + 5e-4 == 1e9", 1),
    ("1e9 + 5e-3 == 1e9", 0),
    ("r + 2e-6 == r", 0),
    ("2 ** 53 + 1 - 2 ** 53", 1),
    ("2 ** 53 + 1 == 2 ** 53", 0),
    ("(2 ** 53 + 1) % y", 1),
]


@pytest.mark.parametrize(("expression", "expected"), VALUES + EXACT_VALUES)
def test_value_in_a_param(expression, expected):
    known = ("x: int = -7", "y: int = 2", "r: real = -3.5", "b: bool = true", "way: Way = south")
    given = "; ".join(f"visible param {p}" for p in (*known, f"out: real = 1.0 * ({expression})"))
    play = "action go(n: int in 0..1):; >gain += n; default go(n = 0)"
    assert load(play, WORLD + given).solve({}).data["out"] == close(expected)


@both_engines
@pytest.mark.parametrize(("expression", "expected"), VALUES)
def test_value_of_a_decision(expression, expected, engine):
    # The `require` leaves one legal call, yet the engine must treat the arguments as unknown.
    # A loose encoding errs in one direction only, hence both senses.
    play = (
        "action go(x: int in -7..-6, y: int in 1..2, b: bool, way: Way):"
        '; >require x == -7 and y == 2 and b and way == south "no"'
        f"; >let r = x / 2; >gain += 1.0 * ({expression})"
        "; default go(x = -7, y = 2, b = true, way = south)"
    )
    for sense in ("maximize", "minimize"):
        instance = load(play, goal=f"{sense} gain").solve({}, engine=engine)
        assert (instance.optimum, instance.baseline) == (close(expected), close(expected))


# Statements and arguments


def once(body, after=""):
    """One decision on x in 0..3, whose default is 0."""
    body = body.replace("; ", "; >")
    return f"action go(x: int in 0..3):; >{body}; default go(x = 0); {after}"


def each_day(body, after=""):
    return "for t in Day:; >" + once(body, after).removesuffix("; ").replace("; ", "; >")


def choose(arguments, value, default):
    return f"action go({arguments}):; >gain += {value}; default go({default})"


# A play, its optimum and its baseline.
PLAYS = {
    "totals add and subtract": (once("gain += 3 * x; gain -= x + 1"), 5, -1),
    "let is a snapshot": (once("s = x; let old = s; s = 100; gain += old"), 3, 0),
    "let array": (once("let v[t in Day] = t * x; gain += v[2] + sum(v)"), 24, 0),
    "let array is a snapshot": (once("s = x; let v[t in Day] = s; s = 9; gain += sum(v)"), 9, 0),
    "let ends with its block": (
        once("if x > 1:; >let v = 2; >gain += v; let v = 5; gain += v"),
        7,
        5,
    ),
    "var": (once("var v: int = 1; v += x; v = v * v; v -= 2; gain += v"), 14, -1),
    "an int is a real": (once("var v: real = x; v += 0.5; gain += v"), 3.5, 0.5),
    "var restarts each round": (each_day("var v: int = 1; v += x; gain += v"), 12, 3),
    "var lives across decisions": ("var v: int = 0; " + each_day("gain += v; v = x"), 6, 0),
    "let lives across a decision": (
        once("s = x", "let v = s; action again():; >s = 0; >gain += v; default again()"),
        3,
        0,
    ),
    "updates are in order": (once("s = x; s += s; s -= 1; gain += s"), 5, -1),
    "a loop sees its own updates": (
        once("for t in Day:; >bins[t] = x + sum(bins); gain += bins[3]"),
        12,
        0,
    ),
    "an index depends on a decision": (
        once("bins[x % 3 + 1] += 1; gain += sum(d[t] * bins[t] for t in Day)"),
        30,
        10,
    ),
    "an update changes one cell": (once("bins[max(x, 1)] = 5; gain += sum(bins)"), 5, 5),
    "only the first true branch runs": (
        once("if x >= 2:; >gain += 1; elif x >= 1:; >gain += 7; else:; >gain += 3"),
        7,
        3,
    ),
    "a branch does not rerun its test": (
        once("if s == 0:; >s = 1 + x; else:; >gain += 100; gain += s"),
        4,
        1,
    ),
    "for runs in order": (once("for t in Day:; >s = 10 * s + t; gain += s + x"), 126, 123),
    "repeat": (once("repeat len(Item) - 1:; >gain += x"), 6, 0),
    "repeat zero times": (once("repeat 0:; >gain += 100; gain += x"), 3, 0),
    "repeat reads a loop variable": (once("for t in Day:; >repeat t:; >>gain += x"), 18, 0),
    "break leaves the nearest loop": (
        once("for t in Day:; >for k in Day:; >>if k > x:; >>>break; >>gain += 1; >gain += 10"),
        39,
        30,
    ),
    "break inside an action": (
        each_day("if x == 0:; >break; gain -= 1", "gain -= 10") + "; gain += 100",
        100,
        100,
    ),
    "break leaves a loop inside the action first": (
        each_day("repeat 2:; >gain += x; >break"),
        9,
        0,
    ),
    "stop inside an action": (each_day("gain += x; if x == 3:; >stop") + "; gain -= 1", 7, -1),
    "stop after a decision": (each_day("gain += x", "if t == 2:; >stop"), 6, 0),
    "stop leaves every loop": (
        "repeat 2:; >" + each_day("gain += x; stop").replace("; ", "; >"),
        3,
        0,
    ),
    "require": (once('require x != 3 "no"; gain += x'), 2, 0),
    "require in a branch": (once('if x > 1:; >require x == 2 "no"; gain += x'), 2, 0),
    "require sees earlier updates": (once('s += x; require s <= 1 "no"; gain += x'), 1, 0),
    "require after a decision": (each_day("s += x; gain += x", 'require s <= t "no"'), 3, 0),
    "require at the end": (each_day("s += x; gain += d[t] * x") + '; require s <= 4 "no"', 110, 0),
    "a require guards what follows": (once('require x != 2 "no"; gain += 6 // (x - 2)'), 6, -3),
    "a decision in a branch": (
        once("s = x; gain -= x", "if s == 2:; >action more():; >>gain += 9; >default more()"),
        7,
        0,
    ),
    "several actions": (
        "action a():; >gain += 1; or action b():; >gain += 5"
        '; or action c():; >"Wait."; default c()',
        5,
        0,
    ),
    "the first default that holds": (
        "for t in Day:; >action go(x: int in 0..9):; >>gain += x * d[t]"
        "; >default go(x = 1) if t == 3; >default go(x = 2) if t >= 2; >default go(x = 3)",
        540,
        110,
    ),
    "a default reads state": (
        "repeat 3:; >action go(x: int in 0..5):; >>s = x; >>gain += x; >default go(x = s + 1)",
        15,
        6,
    ),
    "reveal and say change nothing": (once('reveal d; say "Hello."; gain += x'), 3, 0),
    "bounds are inclusive": (
        choose("a: int in -2..3, b: int in -2..3", "a - b", "a = 0, b = 0"),
        5,
        0,
    ),
    "bounds read a loop variable": (
        "for t in Day:; >" + choose("n: int in 0..t", "n", "n = 1").replace("; ", "; >"),
        6,
        3,
    ),
    "bool argument": (choose("b: bool", "4 * b", "b = false"), 4, 0),
    "member argument": (choose("v: Way", "toll[v]", "v = south"), 2.5, 1.5),
    "ordered member argument": (choose("t: Day", "d[t] + t", "t = 1"), 32, 11),
    "bounds per cell": (
        choose("q[t in Day]: int in 0..t", "sum(q)", "q = [t - 1 for t in Day]"),
        6,
        3,
    ),
    "bool array": (
        choose("p[Item]: bool", "sum(w[i] for i in Item if p[i])", "p = [true for i in Item]"),
        6,
        5,
    ),
    "member array": (
        choose("p[Day]: Way", "sum(grid[p[t], t] for t in Day)", "p = [north for t in Day]"),
        24,
        6,
    ),
    "each for of a list is an axis": (
        choose(
            "p[Way, Day]: bool",
            "sum(grid[v, t] * p[v, t] for v in Way for t in Day)",
            "p = [v == south and t == 3 for v in Way for t in Day]",
        ),
        45,
        6,
    ),
    "comments and continued lines": (once("# Alone.; gain += (x +  # Inside.; 1)  # After."), 4, 1),
    "a hash in a string": (once('require x < 3 "rule #1"; gain += x'), 2, 0),
}


@both_engines
@table(("play", "optimum", "baseline"), PLAYS)
def test_play(play, optimum, baseline, engine):
    instance = load(play).solve({}, engine=engine)
    assert (instance.optimum, instance.baseline) == (close(optimum), close(baseline))
    episode = instance.play(form="agentic")
    for step in instance.plan:
        assert episode.call(step["action"], step["args"]).ok
    assert episode.done
    assert episode.objective == close(optimum)


@both_engines
@pytest.mark.parametrize(
    ("goal", "optimum", "baseline"),
    [
        ("maximize gain", 4, 1),
        ("minimize -gain", -4, -1),
        ("minimize gain - loss", -2, 1),
        ("maximize toll[east] * gain - loss / 2 + 100", 107, 102.5),
        ("maximize (gain - loss) * -w[first(Item)]", 8, -4),
        ("maximize gain - 3 * abs(s - 1)", 2, -2),
        ("minimize (s - 2) ** 2 + loss / 4", 1, 4),
        ("maximize d[max(s, 1)]", 30, 10),
    ],
)
def test_objective(goal, optimum, baseline, engine):
    family = load(once("s = x; gain += x + 1; loss += 2 * x"), WORLD + "hidden total loss", goal)
    instance = family.solve({}, engine=engine)
    assert (instance.optimum, instance.baseline) == (close(optimum), close(baseline))


@both_engines
def test_stop_still_counts_final_state(engine):
    family = load(each_day("s += x; stop"), goal="maximize gain + 2 * s")
    assert family.solve({}, engine=engine).optimum == close(6)


@both_engines
def test_no_legal_plan(engine):
    with pytest.raises(vhd.NoLegalPlan):
        load(once("s = x; gain += x", 'require s > 3 "no"')).solve({}, engine=engine)


@pytest.mark.parametrize("word", ["level", "cost", "limit", "total", "turns"])
@pytest.mark.parametrize(
    ("given", "body"),
    [
        ("visible param {0}: int = 2", "gain += {0} * x"),
        ("visible state {0}: int = 0", "{0} = x; {0} += x; gain += {0}"),
        ("set Item = 2", "let {0} = 2 * x; gain += {0}"),
    ],
)
def test_declaration_words_are_free_as_names(given, body, word):
    assert load(once(body.format(word)), given.format(word)).solve({}).optimum == close(6)


# Real arguments


def reals(body):
    body = body.replace("; ", "; >")
    return f"action go(x: real in 0..4, y: real in -1..2.5):; >{body}; default go(x = 0, y = 0)"


CONTINUOUS = {
    "bounds are inclusive": (reals("gain += x - y"), 5),
    "linear": (reals('require x + 2 * y <= 5 "no"; gain += x + 3 * y'), 7.5),
    "scaled by finite values": (reals("gain += x / 8 + toll[south] * y"), 4.25),
    "min": (reals("gain += min(x, 3 - x)"), 1.5),
    "max": (reals("gain += max(x, 5 - 2 * x)"), 5),
    "abs, concave": (reals("gain -= abs(x - 1.25) + abs(y - 3)"), -0.5),
    "abs, convex": (reals("gain += abs(y - 1)"), 2),
    "a branch": (reals("gain -= x; if x >= 1.5:; >gain += 5"), 3.5),
    "a fixed charge": (reals("gain += x; if x > 0:; >gain -= 5"), 0),
    "a conditional": (reals("gain += x if x <= 3 else -x"), 3),
    "either of two conditions": (reals('require x <= 1 or x >= 3.5 "no"; gain -= abs(x - 2)'), -1),
    "a filter": (reals("gain += sum(d[t] for t in Day if t <= y) - y"), 38),
    "times a finite argument": (
        choose("x: real in 0..4, n: int in -2..1", "n * (x - 3)", "x = 0, n = 0"),
        6,
    ),
    "divided by a finite argument": (
        choose("x: real in 0..4, n: int in 1..4", "x / n + n / 2", "x = 0, n = 1"),
        4.5,
    ),
    "a concave square": (reals("gain += 3 * x - x ** 2 - (y - 3) ** 2"), 2),
    "a let for the default is free of the rules": (
        "var left: real = 9; for t in Day:; >let even = floor(min(left, 2) / 2)"
        "; >action go(x: real in 0..4):; >>left -= x; >>gain += 4 * x - x ** 2"
        "; >default go(x = even)",
        12,
    ),
    "a product of two sums": (
        reals("gain += 4 * x - (y - 1) ** 2 - sum(x for t in Day) * sum(x for u in Day) / 9"),
        4,
    ),
    "a square under negated bounds": (
        reals('require not (x > 1 or any(y > t for t in Day)) "no"; gain += 4 * x - x ** 2 + y'),
        4,
    ),
    "a square under a guarded bound": (
        reals('require x <= 1 or len(Day) > 9 "no"; gain += 4 * x - x ** 2 - (y - 1) ** 2'),
        3,
    ),
    "a square under a constraint": (
        reals('require x + y <= 2 "no"; gain -= (x - 2) ** 2 + (y - 2) ** 2'),
        -2,
    ),
}


@table(("play", "optimum"), CONTINUOUS)
def test_real_arguments(play, optimum):
    assert load(play).solve({}).optimum == pytest.approx(optimum, abs=1e-5)


def test_a_convex_square_is_minimised():
    family = load(reals("gain += (x - 5) ** 2 + y ** 2 - y"), goal="minimize gain")
    assert family.solve({}).optimum == pytest.approx(0.75, abs=1e-5)


def test_a_strict_comparison_is_approached_from_its_own_side():
    instance = load(reals("gain -= x; if x > 2:; >gain += 10")).solve({})
    assert instance.optimum == pytest.approx(8, abs=1e-3)
    assert instance.plan[0]["args"]["x"] > 2


def test_the_dp_cannot_take_real_arguments():
    with pytest.raises(vhd.EngineError):
        load(reals("gain += x")).solve({}, engine="dp")


# Declarations and data


@pytest.mark.parametrize(
    ("declaration", "expected"),
    [
        ("out[Day]: int = 7", [7, 7, 7]),
        ("out[t in Day]: int = t", [1, 2, 3]),
        ("out[Day]: real = [1, -2.5, 3]", [1, -2.5, 3]),
        ("out[t in Day]: int = d[t] + (out[t - 1] if t > 1 else 0)", [10, 40, 60]),
        ("out[v in Way]: bool = v != south", [True, False, True]),
        ("out[t in Day, v in Way]: int = grid[v, t]", [[1, 4, 7], [2, 5, 8], [3, 6, 9]]),
        (
            "out[a in Day, t in Day]: int = 1 + (out[a - 1, 3] if a > 1 else 0) * t",
            [[1, 1, 1], [2, 3, 4], [5, 9, 13]],
        ),
        ("out: Way = last(Way)", "east"),
        ("out[Day]: Way = [east, north, east]", ["east", "north", "east"]),
        ("out: Item = argmin(w[i] for i in Item)", "item_2"),
        ("out: Day = 1 + 1", 2),
        ("out: int = round(2.5) + floor(1.5) + ceil(1.5)", 6),
        ("out: int = randint(4, 4)", 4),
        ("out: bool = bernoulli(1)", True),
        ("out: bool = bernoulli(0)", False),
    ],
)
def test_param(declaration, expected):
    assert load(given=f"{WORLD}visible param {declaration}").sample(seed=1).data["out"] == expected


@both_engines
def test_initial_state(engine):
    given = WORLD + (
        "visible state a[Day]: int = [1, 2, 4]; hidden state b[t in Day]: int = d[t]"
        "; visible state at: Way = south; visible state on: bool = true"
    )
    play = once("gain += x + a[3] + b[2] + toll[at] + on")
    assert load(play, given).solve({}, engine=engine).optimum == close(39.5)


SIZED = (
    "level large: Day = 5, cap = 7; ordered set Day = 1 + 1; set Item = 2"
    "; visible param cap: int = 3; visible param twice: int = 2 * cap"
    "; visible param v[t in Day]: int = t * cap"
)


@pytest.mark.parametrize(
    ("options", "twice", "v"),
    [
        ({}, 6, [3, 6]),
        ({"level": "large"}, 14, [7, 14, 21, 28, 35]),
        ({"overrides": {"Day": 3}}, 6, [3, 6, 9]),
        ({"overrides": {"cap": 1}}, 2, [1, 2]),
        ({"overrides": {"twice": 1}}, 1, [3, 6]),
        ({"level": "large", "overrides": {"Day": 1}}, 14, [7]),
    ],
)
def test_what_depends_on_an_override_follows(options, twice, v):
    family = load(given=SIZED)
    for instance in (family.sample(seed=0, **options), family.solve({}, **options)):
        assert (instance.data["twice"], instance.data["v"]) == (twice, v)


def test_data_replaces_what_it_gives_and_the_rest_is_computed():
    data = load(given=SIZED).solve({"Day": 3, "cap": 2}).data
    assert (data["twice"], data["v"]) == (4, [2, 4, 6])


def test_data_may_name_members():
    play = choose("i: Item", "v[i]", "i = first(Item)")
    family = load(play, "set Item = 3; hidden param v[Item]: int = randint(0, 9)")
    instance = family.solve({"Item": ["tea", "rum"], "v": [1, 5]})
    assert instance.plan == [{"action": "go", "args": {"i": "rum"}}]


@pytest.mark.parametrize(
    ("data", "overrides"),
    [
        ({"nothing": 1}, None),
        ({"cap": 1.5}, None),
        ({"cap": "three"}, None),
        ({"cap": [1]}, None),
        ({"v": [1, 2, 3]}, None),
        ({"Item": -1}, None),
        ({}, {"nothing": 1}),
        ({}, {"cap": 1.5}),
        ({}, {"v": 1}),
    ],
)
def test_bad_data(data, overrides):
    with pytest.raises(vhd.DataError):
        load(given=SIZED).solve(data, overrides=overrides)


def test_an_unknown_level():
    with pytest.raises(vhd.DataError):
        load(given=SIZED).sample(seed=0, level="huge")


# Chance

DRAWN = "ordered set Day = 8; hidden param a[Day]: real = uniform(0, 1)"


def drawn(given, seed=1, key="a", **options):
    return load(given=given, **options).sample(seed=seed).data[key]


def test_a_draw_needs_a_seed():
    family = load(given=DRAWN)
    with pytest.raises(vhd.DataError):
        family.solve({})
    assert len(family.solve({}, seed=1).data["a"]) == 8


def test_a_stream_is_keyed_by_seed_family_and_name():
    assert drawn(DRAWN) == drawn(DRAWN)
    assert drawn(DRAWN) != drawn(DRAWN, seed=2)
    assert drawn(DRAWN) != drawn(DRAWN, name="other")
    assert drawn(DRAWN) != drawn(DRAWN.replace(" a[", " b["), key="b")


def test_editing_one_param_leaves_the_others():
    assert drawn(DRAWN) == drawn("hidden param early: real = normal(0, 1); " + DRAWN)


def test_a_size_may_be_drawn():
    family = load(given="set Item = randint(2, 4); visible param n: int = len(Item)")
    assert {family.sample(seed=seed).data["n"] for seed in range(40)} == {2, 3, 4}


def cells(kind, draw):
    given = (
        "set Cell = 2000; set Way = {north, south, east}"
        "; visible param odds[Way]: int = [30, 0, 10]"
        f"; hidden param a[Cell]: {kind} = {draw}"
    )
    return drawn(given)


@pytest.mark.parametrize(
    ("kind", "draw", "mean", "deviation"),
    [
        ("real", "uniform(2, 8)", 5, math.sqrt(3)),
        ("int", "randint(1, 6)", 3.5, math.sqrt(35 / 12)),
        ("real", "normal(10, 3)", 10, 3),
        ("real", "log(lognormal(1, 0.5))", 1, 0.5),
        ("int", "poisson(4)", 4, 2),
        ("bool", "bernoulli(0.2)", 0.2, 0.4),
        ("bool", "choice(Way) == south", 1 / 3, math.sqrt(2) / 3),
        ("bool", "choice(Way, odds) == north", 0.75, math.sqrt(3) / 4),
        # Each evaluation is a fresh draw.
        ("real", "normal(0, 1) - normal(0, 1)", 0, math.sqrt(2)),
        ("real", "sum(normal(0, 1) for v in Way)", 0, math.sqrt(3)),
    ],
)
def test_distribution(kind, draw, mean, deviation):
    values = [float(value) for value in cells(kind, draw)]
    # About five standard errors, so that any correct sampler passes.
    assert statistics.mean(values) == pytest.approx(mean, abs=0.12 * deviation)
    assert statistics.stdev(values) == pytest.approx(deviation, rel=0.1)


def test_support():
    assert set(cells("int", "randint(-1, 2)")) == {-1, 0, 1, 2}
    assert set(cells("Way", "choice(Way, odds)")) == {"north", "east"}


def lottery(admit, sense="maximize"):
    """Whatever the sense, the gap is k."""
    sign = "+" if sense == "maximize" else "-"
    play = f"action go(x: bool):; >gain += 10 {sign} k * x; default go(x = false)"
    return load(play, "hidden param k: int = randint(0, 3)", f"{sense} gain", rest=admit)


@pytest.mark.parametrize(
    ("admit", "sense", "admitted"),
    [
        ("", "maximize", {1, 2, 3}),
        ("admit true", "minimize", {1, 2, 3}),
        ("admit k != 2", "maximize", {1, 3}),
        ("admit gap >= 2", "maximize", {2, 3}),
        ("admit gap >= 2", "minimize", {2, 3}),
        ("admit optimum <= 12 and baseline == 10", "maximize", {1, 2}),
        ("admit optimum <= 8 and baseline == 10", "minimize", {2, 3}),
    ],
)
def test_admit(admit, sense, admitted):
    family = lottery(admit, sense)
    assert {family.sample(seed=seed).data["k"] for seed in range(30)} == admitted


def test_admit_does_not_apply_to_given_data():
    assert lottery("admit gap >= 2").solve({"k": 1}).optimum == close(11)


# Spec errors

SPEC_ERRORS = {
    "index too large": once("gain += d[x + 1]  # <-"),
    "index zero": once("gain += d[3 - x]  # <-"),
    "negative index": once("gain += d[1 - 2 * (x == 3)]  # <-"),
    "index of an update": once("gain += x; bins[x + 1] += 1  # <-; gain += bins[1]"),
    "int for a member": once("var t: Day = x + 1  # <-; gain += t"),
    "division": once("gain += 1 / (x - 2)  # <-"),
    "floor division": once("gain += 6 // (x - 2)  # <-"),
    "remainder": once("gain += 6 % (x - 2)  # <-"),
    "empty min": once("gain += min(d[t] for t in Day if t > x)  # <-"),
    "empty argmax": once("gain += argmax(d[t] for t in Day if t > x)  # <-"),
    "past the last day": each_day("gain += x * d[t + 1]  # <-"),
}


@both_engines
@pytest.mark.parametrize("play", SPEC_ERRORS.values(), ids=list(SPEC_ERRORS))
def test_spec_error_on_a_legal_path(play, engine):
    source = spec(play)
    with pytest.raises(vhd.SpecError) as caught:
        vhd.loads(source).solve({}, engine=engine)
    assert caught.value.line == marked_line(source)


def test_a_spec_error_in_a_draw_gives_the_seed_and_is_not_redrawn():
    source = spec(given="hidden param k: int = randint(0, 1); hidden param v: int = 6 // k  # <-")
    family, failures = vhd.loads(source), 0
    for seed in range(7100, 7130):
        try:
            family.sample(seed=seed)
        except vhd.SpecError as error:
            assert error.line == marked_line(source)
            assert str(seed) in str(error)
            failures += 1
    assert failures >= 5


@pytest.mark.parametrize("default", ["go(x = 0)", "go(x = s + 4)"])
def test_a_refused_default(default):
    family = load(f'action go(x: int in 0..3):; >require x > 0 "no"; >gain += x; default {default}')
    with pytest.raises(vhd.SpecError):
        family.sample(seed=0)
    instance = family.solve({})
    assert (instance.optimum, instance.baseline) == (close(3), None)


def test_turns_must_cover_the_longest_play():
    # The best plan stops at once, and the default one too; what counts is what the loops allow.
    play = each_day("gain += x; if x != 1:; >stop; gain -= 9")
    given = WORLD + "visible param n: int = 3"
    source = spec(play, given, turns="n  # <-")
    assert vhd.loads(source).sample(seed=0).optimum == close(3)
    with pytest.raises(vhd.SpecError) as caught:
        vhd.loads(source).sample(seed=0, overrides={"n": 2})
    assert caught.value.line == marked_line(source)


# Episodes

SECRETS = WORLD + (
    "hidden param code[Way, Day]: int = "
    "[[7101, 7102, 7103], [7201, 7202, 7203], [7301, 7302, 7303]]"
    "; hidden param pin: int = 8642; hidden state mood: int = 9753; visible param cap: int = 6420"
)
PROBE = 'probe peek(t: Day):; >"Look."; >cost t / 2; >limit 2; >reveal code[north, t]'
# The optimum is 6 and the baseline 2; the cap is there to be refused.
TWO_MOVES = (
    'repeat 2:; >action go(x: int in 0..4):; >>reveal pin; >>say "Moved."; >>s += x; >>gain += x'
    '; >>require x < 4 "the cap is {cap}"; >default go(x = 1)'
)


def game(**options):
    return start(TWO_MOVES, SECRETS, turns=6, rest=PROBE, **options)


@pytest.mark.parametrize(
    ("moves", "objective", "reward", "unclipped"),
    [((3, 3), 6, 1, 1), ((3, 0), 3, 0.25, 0.25), ((1, 1), 2, 0, 0), ((0, 0), 0, 0, -0.5)],
)
@pytest.mark.parametrize(("goal", "sign"), [("maximize gain", 1), ("minimize -gain", -1)])
def test_score(goal, sign, moves, objective, reward, unclipped):
    episode = game(goal=goal)
    for x in moves:
        assert not episode.done
        assert episode.call("go", {"x": x}).ok
    assert episode.done
    assert episode.objective == close(sign * objective)
    assert (episode.reward, episode.unclipped) == (close(reward), close(unclipped))


@pytest.mark.parametrize(("goal", "objective"), [("maximize gain", 5), ("minimize -gain", -5)])
def test_a_probe_costs_a_turn_and_worsens_the_objective(goal, objective):
    episode = game(goal=goal)
    episode.call("go", {"x": 3})
    assert "7102" in episode.call("peek", {"t": 2}).text
    assert episode.turns_left == 4
    episode.call("go", {"x": 3})
    assert (episode.objective, episode.reward) == (close(objective), close(0.75))


def test_a_probe_past_its_limit_costs_only_a_turn():
    episode = game()
    replies = [episode.call("peek", {"t": t}) for t in (1, 1, 3)]
    assert [reply.ok for reply in replies] == [True, True, False]
    assert "7103" not in replies[2].text
    assert episode.turns_left == 3
    episode.call("go", {"x": 3})
    episode.call("go", {"x": 3})
    assert episode.objective == close(5)


def test_a_probe_reads_the_current_state():
    probe = 'probe peek():; >"Look."; >let found = mood + 10; >reveal found'
    episode = start(each_day("mood += x; gain += x"), SECRETS, rest=probe)
    assert "9763" in episode.call("peek", {}).text
    episode.call("go", {"x": 2})
    assert "9765" in episode.call("peek", {}).text


def test_a_refusal_costs_a_turn_and_nothing_else_happens():
    episode = game(goal="maximize gain + s")
    reply = episode.call("go", {"x": 4})
    assert not reply.ok
    assert "the cap is 6420" in reply.text
    assert "8642" not in reply.text
    assert "Moved." not in reply.text
    assert episode.turns_left == 5
    assert "8642" in episode.call("go", {"x": 1}).text
    episode.call("go", {"x": 2})
    assert episode.objective == close(6)


def test_a_refusal_restores_a_var():
    play = "var v: int = 0; " + each_day('v += x; require x < 3 "no"') + "; gain += v"
    episode = start(play)
    assert [episode.call("go", {"x": x}).ok for x in (1, 3, 1, 1)] == [True, False, True, True]
    assert episode.objective == close(3)


def test_a_call_runs_up_to_the_next_decision():
    episode = start(each_day("s += x; gain += x", 'say "Day {t} ends."; require s <= t "too soon"'))
    refused = episode.call("go", {"x": 2})
    assert not refused.ok
    assert "too soon" in refused.text
    assert "Day 1 ends." not in refused.text
    assert "Day 1 ends." in episode.call("go", {"x": 1}).text


def test_a_player_can_reach_a_dead_end():
    episode = start(each_day("s += x; gain += x") + '; require s <= 4 "too much"', turns=6)
    replies = [episode.call("go", {"x": x}) for x in (3, 3, 0, 1, 2, 3)]
    assert [reply.ok for reply in replies] == [True, True, False, False, False, False]
    assert (episode.done, episode.reward) == (True, 0)


def test_running_out_of_turns_scores_zero():
    episode = game()
    for x in (3, 4, 4, 4, 4, 4):
        episode.call("go", {"x": x})
    assert (episode.done, episode.turns_left, episode.reward) == (True, 0, 0)
    assert not episode.call("go", {"x": 3}).ok


def test_finishing_on_the_last_turn_counts():
    episode = game()
    for x in (4, 4, 4, 4, 3, 3):
        episode.call("go", {"x": x})
    assert (episode.turns_left, episode.reward) == (0, close(1))


def test_a_finished_episode_takes_no_more_calls():
    episode = game()
    assert [episode.call("go", {"x": 3}).ok for _ in range(3)] == [True, True, False]
    assert not episode.call("peek", {"t": 1}).ok
    assert episode.objective == close(6)


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("fly", {}),
        ("go", {}),
        ("go", {"x": 1, "y": 1}),
        ("go", {"x": 5}),
        ("go", {"x": -1}),
        ("go", {"x": 1.5}),
        ("go", {"x": "many"}),
        ("go", {"x": None}),
        ("go", {"x": [1]}),
        ("go", {"x": math.nan}),
        ("peek", {"t": 0}),
        ("peek", {"t": 4}),
    ],
)
def test_a_malformed_call_is_free(name, arguments):
    episode = game()
    assert not episode.call(name, arguments).ok
    assert (episode.turns_left, episode.done) == (6, False)


def test_free_calls_are_capped():
    episode = game()
    for _ in range(999):
        episode.call("fly", {})
    assert not episode.done
    for _ in range(2):
        episode.call("fly", {})
    assert (episode.done, episode.reward) == (True, 0)


def test_only_the_current_decision_can_be_called():
    episode = start(once("gain += x", "action more():; >gain += 1; default more()"))
    assert not episode.call("more", {}).ok
    assert episode.call("go", {"x": 3}).ok
    assert not episode.call("go", {"x": 3}).ok
    assert episode.call("more", {}).ok
    assert episode.objective == close(4)


@pytest.mark.parametrize(("x", "ok"), [(4 + 5e-7, True), (-5e-7, True), (4.001, False), (3, True)])
def test_a_real_bound_forgives_noise(x, ok):
    assert start(reals("gain += x")).call("go", {"x": x, "y": 0}).ok is ok


def test_episodes_of_one_instance_are_independent():
    instance = load(once("s += x; bins[1] += x; gain += s + bins[1]")).solve({})
    for _ in range(2):
        episode = instance.play(form="agentic")
        episode.call("go", {"x": 3})
        assert episode.objective == close(6)


# What the player sees


@pytest.mark.parametrize(
    ("statement", "shown"),
    [
        ("reveal pin", {8642}),
        ("reveal mood", {9753}),
        ("reveal mood; mood += 1", {9753}),
        ("let v = pin + x; reveal v", {8644}),
        ("reveal code[south, x]", {7202}),
        ("reveal code[south, :]", {7201, 7202, 7203}),
        ("reveal code[:, x]", {7102, 7202, 7302}),
        ("reveal code[east, k] for k in Day if k <= x", {7301, 7302}),
        ("reveal code", {7101, 7102, 7103, 7201, 7202, 7203, 7301, 7302, 7303}),
        ("if x == 1:; >reveal pin", set()),
        ("mood += pin", set()),
    ],
)
def test_reveal_shows_those_cells_and_no_others(statement, shown):
    reply = start(each_day(f"gain += x; {statement}"), SECRETS).call("go", {"x": 2})
    assert {int(n) for n in re.findall(r"\b[789]\d{3}\b", reply.text)} == shown


def test_what_is_revealed_before_the_first_decision_is_in_the_prompt():
    text = seen(start('reveal code[north, 1]; say "The cap is {cap}."; ' + IDLE, SECRETS))
    assert "7101" in text
    assert "The cap is 6420." in text
    assert "7102" not in text


def test_descriptions_reach_the_player():
    given = (
        'set Item = 2 "boxes of at most {cap} grams"; visible param cap: int = 6420'
        '; >"The first line."; >"The second line."'
    )
    play = 'action go(x: int in 0..1):; >"Lift {cap} grams."; >gain += x; default go(x = 0)'
    text = seen(start(play, given))
    for expected in ("at most 6420 grams", "The first line.", "The second line.", "Lift 6420"):
        assert expected in text


@pytest.mark.parametrize("form", ["agentic", "informed", "written"])
def test_the_player_sees_no_reference_value_seed_or_hidden_expression(form):
    given = "hidden param k: int = 70000 + 1357 + 0 * randint(2468, 2469)"
    family = load(choose("x: int in 1..3", "k * (x + 1)", "x = 1"), given)
    text = seen(family.sample(seed=555777).play(form=form))
    for private in ("285428", "142714", "555777", "70000", "2468"):
        assert private not in text


def test_hidden_values_stay_out_of_an_episode():
    play = each_day("gain += x; mood += code[north, t]; debt += pin")
    episode = start(play, SECRETS + "; hidden total debt", "maximize gain - debt", rest=PROBE)
    text = seen(episode) + episode.call("go", {"x": 1}).text
    for private in ("7101", "8642", "9753", "16854"):
        assert private not in text


# Names


@both_engines
@pytest.mark.parametrize(
    ("expression", "optimum"),
    [
        ("sum(1 for k in Item if x > 0 for x in Day)", 9),
        ("sum(x * k for k in Day for i in Way if k > 2 for k in Day)", 18),
        ("sum(x for s in Day for i in Way if s > 2 for s in Item)", 9),
    ],
)
def test_a_later_for_does_not_capture_a_name_before_it(expression, optimum, engine):
    family = load(IDLE.replace("+= x", f"+= {expression}"))
    assert family.solve({}, engine).optimum == optimum


def test_a_level_may_read_what_is_declared_after_the_name_that_it_sets():
    given = "set Item = 2; visible param w[Item]: int = randint(1, 99); level big: Item = 2 * most"
    family = load(given=f"{given}; visible param most: int = 3")
    plain, big = (family.solve({}, seed=1, level=level).data for level in (None, "big"))
    assert (len(plain["w"]), len(big["w"])) == (2, 6)
    assert plain["w"] == load(given=given.split("; level")[0]).solve({}, seed=1).data["w"]


def test_a_comprehension_may_hold_a_table():
    rule = "visible param both[Item, Day]: int = [[w[i], 0, 2 * w[i]] for i in Item]"
    data = load(given=f"{WORLD}; {rule}").solve({}).data
    assert data["both"] == [[4, 0, 8], [-1, 0, -2], [2, 0, 4]]


def test_the_descriptions_of_the_objective_and_the_turns_reach_the_player():
    prompt = start(goal='maximize gain "net of fees"', turns='12 "two to spare"').prompt
    assert "A test. (Objective: net of fees) (Turns: two to spare)" in prompt
