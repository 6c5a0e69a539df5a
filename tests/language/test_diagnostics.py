"""Specs that must not compile. A trailing `# <-` marks the line that the error must point at.

Where two lines could fairly be blamed, both are marked.
"""

import pytest

import vhd
from tests.language.writing import block

WORLD = """
set Item = 3
set Way = {north, south}
ordered set Day = 3
ordered set Week = 2
visible param cap: int = 4
visible param rate: real = 0.5
visible param weight[Item]: int = [4, 1, 2]
visible param demand[Item, Day]: int = 2
visible state stock: int = 0
visible state fuel: real = 0
visible state bins[Day]: int = 0
visible total gain
"""
IDLE = "action go(n: int in 0..3):; >gain += n; default go(n = 0)"


def spec(play=IDLE, given="", goal="maximize gain", turns="turns 9", rest=""):
    head = f'family sample; >"A test."; {WORLD}; {given}; {goal}; {turns}; {rest}'
    return block(head) + "play:\n" + block(play, 1)


def declared(text):
    return spec(given=f"{text}  # <-")


def acting(body, arguments="n: int in 0..3, item: Item", default="n = 0, item = first(Item)", **kw):
    """The body of an action, whose last line is marked unless another is."""
    if "# <-" not in body + "".join(kw.values()):
        body += "  # <-"
    body = body.replace("; ", "; >")
    return spec(f"action go({arguments}):; >{body}; default go({default})", **kw)


def with_reals(body, more="", default="", **kw):
    return acting(body, "x: real in 0..3, y: real in 1..2" + more, "x = 0, y = 1" + default, **kw)


def signature(arguments, default):
    return spec(f"action go({arguments}):  # <-; >gain += 1; default go({default})")


def defaulting(call, arguments="n: int in 0..3"):
    return spec(f"action go({arguments}):; >gain += 1; default {call}  # <-")


def aiming(goal):
    return spec(goal=f"{goal}  # <-")


def probing(body):
    return spec(rest='probe peek(item: Item):; >"Look."; >' + body.replace("; ", "; >") + "  # <-")


def case(name, source, word=""):
    return pytest.param(source, word, id=name)


SYNTAX = [
    case("missing operand", acting("gain += n *")),
    case("stray character", acting("gain += n $ 2")),
    case("unclosed bracket", acting("gain += min(n, 2  # <-; stock += 1")),
    case("unopened bracket", acting("gain += n)")),
    case("unclosed string", acting('say "hello')),
    case("missing colon", acting("if n > 1  # <-; >gain += 1")),
    case("unexpected indent", acting("gain += 1; >gain += 2")),
    case("dedent to no level", acting("if n > 1:; >gain += 1;   gain += 2")),
    case("else without if", acting("gain += 1; else:  # <-; >gain += 2")),
    case("no digit before the point", acting("gain += .5")),
    case("no digit after the point", acting("gain += 5. * n")),
    case("assignment as a condition", acting("if n = 1:  # <-; >gain += 1")),
    case("no while loop", acting("while stock < 3:  # <-; >stock += 1")),
    case("no family line", "set Item = 3  # <-\n"),
    case("param without visibility", declared("param extra: int = 1")),
    case("state without visibility", declared("state extra: int = 1")),
    case("total without visibility", declared("total extra")),
    case("declaration after play", spec() + "visible param extra: int = 1  # <-\n"),
    case(
        "filter in a list", defaulting("go(q = [1 for t in Day if t > 1])", "q[Day]: int in 0..1")
    ),
]

NAMES = [
    case("unknown name", acting("gain += stokc"), "stokc"),
    case("unknown function", acting("gain += cosh(n)"), "cosh"),
    case("unknown target", acting("stokc = 1"), "stokc"),
    case("unknown set", declared("visible param extra[Itme]: int = 1"), "Itme"),
    case("unknown type", declared("visible param extra: float = 1"), "float"),
    case("unknown loop set", acting("for k in Dya:  # <-; >gain += 1"), "Dya"),
    case(
        "use before declaration",
        spec(given="visible param early: int = late  # <-; visible param late: int = 1"),
        "late",
    ),
    case("scalar reads itself", declared("visible param extra: int = extra + 1"), "extra"),
    case("let before its line", acting("gain += later  # <-; let later = 1"), "later"),
    case("let after its block", acting("if n > 1:; >let inner = 1; gain += inner"), "inner"),
    case("var after its block", acting("repeat 2:; >var inner: int = 1; gain += inner"), "inner"),
    case("loop variable after it", acting("for day in Day:; >gain += 1; gain += day"), "day"),
    case("generator variable after it", acting("gain += sum(day for day in Day) + day"), "day"),
    case("argument after its action", spec(IDLE + "; gain += n  # <-")),
    case("declared twice", declared("visible param cap: int = 1"), "cap"),
    case("set declared twice", declared("set Item = 2"), "Item"),
    case("member declared twice", declared("set Hue = {red, red}"), "red"),
    case("member reuses a name", declared("set Hue = {red, cap}"), "cap"),
    case("let shadows a param", acting("let cap = 1"), "cap"),
    case("let shadows a let", acting("let one = 1; if n > 1:; >let one = 2"), "one"),
    case("var shadows state", acting("var stock: int = 1"), "stock"),
    case("loop shadows an argument", acting("for item in Item:  # <-; >gain += 1"), "item"),
    case("loop shadows a loop", acting("for day in Day:; >for day in Day:  # <-; >>gain += 1")),
    case("argument shadows a param", signature("cap: bool", "cap = true"), "cap"),
    case(
        "argument shares a later param's name",
        spec(rest="probe peek(late: bool):  # <-; >reveal cap; visible param late: int = 1"),
        "late",
    ),
    case(
        "let shares a later member's name",
        spec(rest="probe peek():; >let red = 1  # <-; >reveal red; set Hue = {red}"),
        "red",
    ),
    case(
        "admit reads a gap that is declared later",
        spec(rest="admit gap > 1  # <-; visible param gap: int = 0"),
        "gap",
    ),
    case("argument twice", signature("on: bool, on: bool", "on = true")),
    case("level sets an unknown name", declared("level big: Itme = 9"), "Itme"),
    case("level sets an array", declared("level big: weight = 9"), "weight"),
    case("level sets state", declared("level big: stock = 9"), "stock"),
    case("unknown name in a description", declared('set Hue = 2 "{nothing}"'), "nothing"),
    case("unknown name in a message", acting('say "{nothing}"'), "nothing"),
    case("array in a message", acting('say "{weight}"'), "weight"),
]

TYPES = [
    case("real into int state", acting("stock = rate"), "real"),
    case("real added to int state", acting("stock += 0.5 * n"), "real"),
    case("real into int var", acting("var whole: int = 1.0"), "real"),
    case("real into int param", declared("visible param extra: int = uniform(0, 1)"), "real"),
    case("real in an int table", declared("visible param extra[Way]: int = [1, 2.5]")),
    case("division gives a real", acting("stock = 4 / 2")),
    case("exponent literal is a real", acting("stock = 1e2")),
    case("round to digits gives a real", acting("stock = round(rate, 1)")),
    case("max with a real is a real", acting("stock = max(n, rate)")),
    case("real in one arm", acting("stock = n if n > 1 else rate")),
    case("real size", declared("set Hue = 2.5")),
    case("real turns", spec(turns="turns 2.5  # <-")),
    case("real repeat count", acting("repeat rate:  # <-; >gain += 1")),
    case("real bound of an int", signature("n: int in 0..rate", "n = 0")),
    case("real index", acting("gain += bins[rate]")),
    case("real limit", probing("reveal weight[item]; limit 1.5")),
    case("floor division of a real", acting("gain += rate // 2")),
    case("remainder by a real", acting("gain += n % rate")),
    case("int into bool", declared("visible state extra: bool = 2")),
    case("int as a condition", acting("if n:  # <-; >gain += 1")),
    case("int as a requirement", acting('require n "no"')),
    case("members have no order", acting("gain += item < last(Item)")),
    case("named members have no order", acting("gain += north <= south")),
    case("members have no arithmetic", acting("gain += item + 1")),
    case("member into a total", acting("gain += item")),
    case("members of two sets compared", acting("gain += item == north")),
    case("member compared with an int", acting("gain += item == 1")),
    case("arms of two types", acting("let either = item if n > 1 else 2")),
    case("int indexes a plain set", acting("gain += weight[1]"), "Item"),
    case("member of another set", acting("gain += weight[north]"), "Way"),
    case("axes swapped", acting("for t in Day:; >gain += demand[t, item]")),
    case("bare member of another ordered set", acting("for k in Week:; >gain += bins[k]"), "Week"),
    case("too few indexes", acting("gain += demand[item]"), "demand"),
    case("too many indexes", acting("gain += weight[item, 1]"), "weight"),
    case("indexed scalar", acting("gain += cap[item]"), "cap"),
    case("array as a number", acting("gain += weight"), "weight"),
    case("set as a number", acting("gain += Item"), "Item"),
    case("whole array assigned", acting("bins = 0"), "bins"),
    case("loop over a number", acting("for k in cap:  # <-; >gain += 1"), "cap"),
    case("len of a number", acting("gain += len(cap)")),
    case("sum of a number", acting("gain += sum(cap)")),
    case("abs of two values", acting("gain += abs(n, 1)"), "abs"),
    case("argmin over two sets", acting("let best = argmin(t for t in Day for i in Item)")),
    case("table of the wrong depth", declared("visible param extra[Way]: int = [[1], [2]]")),
    case("table for a scalar", declared("visible param extra: int = [1, 2]")),
]

ROLES = [
    case("param assigned", acting("cap = 1"), "cap"),
    case("let assigned", acting("let one = 1; one += 1"), "one"),
    case("argument assigned", acting("item = last(Item)"), "item"),
    case("loop variable assigned", acting("for day in Day:; >day = 1"), "day"),
    case("var array", acting("var many[Day]: int = 0")),
    case("total assigned", acting("gain = n"), "gain"),
    case("total read by an update", acting("fuel = gain"), "gain"),
    case("total read by itself", acting("gain += gain"), "gain"),
    case("total read by a condition", acting("if gain > 1:  # <-; >stock = 1"), "gain"),
    case("total read by a require", acting('require gain < 9 "no"'), "gain"),
    case("total read by a default", defaulting("go(on = gain > 1)", "on: bool"), "gain"),
    case("total squared", aiming("maximize gain * gain")),
    case("total through a kink", aiming("maximize min(gain, 5)")),
    case("total as a divisor", aiming("minimize 1 / gain")),
    case("total weighted by state", aiming("maximize stock * gain")),
    case("second objective", spec(goal="maximize gain; minimize gain  # <-")),
    case("param reads state", declared("visible param extra: int = stock"), "stock"),
    case("admit reads state", spec(rest="admit stock > 0  # <-"), "stock"),
    case("gap outside admit", acting("gain += gap"), "gap"),
    case("optimum outside admit", aiming("maximize gain - optimum"), "optimum"),
    case("draw in play", acting("gain += uniform(0, 1)"), "uniform"),
    case("draw in state", declared("visible state extra: int = randint(0, 1)"), "randint"),
    case("draw in the objective", aiming("maximize gain + normal(0, 1)"), "normal"),
    case("draw in turns", spec(turns="turns randint(5, 9)  # <-"), "randint"),
    case("draw in a default", defaulting("go(n = randint(0, 3))"), "randint"),
    case("probe changes state", probing("reveal weight[item]; stock += 1")),
    case("probe changes a total", probing("reveal weight[item]; gain -= 1")),
    case("probe requires", probing('reveal weight[item]; require cap > 1 "no"')),
    case("probe stops", probing("reveal weight[item]; stop")),
]

ENDING = '; require stock == 0 "no"  # <-'
DECISIONS = [
    case("no default", spec("action go():  # <-; >gain += 1"), "default"),
    case(
        "only a conditional default",
        spec("action go():  # <-; >gain += 1; default go() if cap > 1  # <-"),
        "default",
    ),
    case("default after the last", spec(IDLE + "  # <-; default go(n = 1) if cap > 1  # <-")),
    case("default without an action", spec("default go()  # <-")),
    case("or without an action", spec("or action go():  # <-; >gain += 1; default go()")),
    case("default names no action", defaulting("fly(n = 0)"), "fly"),
    case(
        "default names another decision's action",
        spec(IDLE + "; action more():; >gain += 1; default go(n = 0)  # <-"),
    ),
    case("default lacks an argument", defaulting("go()", "amount: int in 0..3"), "amount"),
    case("default has an extra argument", defaulting("go(n = 0, extra = 1)"), "extra"),
    case("default of the wrong type", defaulting("go(n = 0.5)")),
    case("default reads an argument", defaulting("go(n = n)")),
    case("default over the wrong set", defaulting("go(q = [true for t in Day])", "q[Item]: bool")),
    case("int without bounds", signature("n: int", "n = 0")),
    case("real without bounds", signature("x: real", "x = 0")),
    case("nested action", acting("action inner():  # <-; >gain += 1; default inner()")),
    case(
        "one name in one decision",
        spec("action go():; >gain += 1; or action go():  # <-; >gain += 2; default go()"),
    ),
    case(
        "one name in two decisions", spec(IDLE + "; action go():  # <-; >gain += 2; default go()")
    ),
    case("break outside a loop", acting("break"), "break"),
    case("stop skips the last require", spec(IDLE.replace("gain += n", "stop  # <-") + ENDING)),
    case(
        "stop outside an action skips the last require",
        spec(IDLE + "; if stock > 1:; >stop  # <-" + ENDING),
        "stop",
    ),
    case(
        "stop skips the last require of a branch",
        spec('if cap > 1:; >action go():; >>stop  # <-; >default go(); >require stock == 0 "no"'),
        "stop",
    ),
]

UNSOLVABLE = [
    case("real times real", with_reals("gain += x * y")),
    case("through a let", with_reals("let more = x + 1; gain += more * y")),
    case("through state", with_reals("fuel += x; gain += fuel * y")),
    case(
        "through state in a later round",
        spec(
            "repeat 2:; >action go(x: real in 0..3):; >>gain += fuel * x  # <-; >>fuel += x"
            "; >default go(x = 0)"
        ),
    ),
    case("real divisor", with_reals("gain += 1 / y")),
    case("real exponent", with_reals("gain += 2 ** x")),
    case("cube", with_reals("gain -= x ** 3")),
    *(
        case(f"{name} of a real", with_reals(f"gain += {name}(y)"), name)
        for name in ("sqrt", "exp", "log", "floor", "ceil", "round")
    ),
    case("square in a require", with_reals('gain += x; require x ** 2 <= 2 "no"')),
    case("convex square maximised", with_reals("gain += x ** 2  # <-", goal="maximize gain  # <-")),
    case(
        "concave square minimised", with_reals("gain -= x ** 2  # <-", goal="minimize gain  # <-")
    ),
    case("square beside a kink", with_reals("gain -= x ** 2  # <-; gain -= abs(y - x)  # <-")),
    case("square beside a branch", with_reals("gain -= x ** 2  # <-; if y > x:  # <-; >gain += 1")),
    case("square beside a bool", with_reals("gain += on - x ** 2", ", on: bool", ", on = true")),
]


def refuse(source):
    with pytest.raises(vhd.CompileError) as caught:
        vhd.loads(source)
    return caught.value


@pytest.mark.parametrize(
    ("source", "word"), [*SYNTAX, *NAMES, *TYPES, *ROLES, *DECISIONS, *UNSOLVABLE]
)
def test_refused_at_the_marked_line(source, word):
    lines = source.splitlines()
    first = refuse(source).diagnostics[0]
    assert first.line in [n for n, line in enumerate(lines, 1) if line.endswith("# <-")]
    assert 1 <= first.column <= len(lines[first.line - 1]) + 1
    # Not the rendered report, which quotes the source line and so holds every name on it.
    assert word in f"{first.message} {first.hint}"


@pytest.mark.parametrize(
    "source",
    [
        spec(),
        acting("gain += n * weight[item]"),
        acting("for k in Week:; >gain += bins[k + 0]"),
        acting("gain += sum(cap for cap in Day) + sum(weight[item] for item in Item)"),
        acting("stock = round(rate) + floor(rate) + ceil(rate) + (n > 1)"),
        with_reals("gain += rate * x - y ** 2"),
        with_reals("gain += x * exp(n) / cap", ", n: int in 0..3", ", n = 0"),
        signature("n: int in 0..cap", "n = 0"),
        defaulting("go(q = [1 for t in Day])", "q[Day]: int in 0..1"),
        aiming("maximize rate * gain - abs(stock)"),
        probing("let twice = 2 * weight[item]; reveal twice; cost rate; limit cap"),
        spec(given='level big: late = 2; set Hue = 2 "{late}"; visible param late: int = 1'),
        spec("repeat 2:; >action go():; >>break; >default go()" + ENDING),
        spec(IDLE + '; if stock > 1:; >stop; else:; >require stock == 0 "no"'),
        spec("action go(): gain += 1; or action rest(): stop; default go()"),
        spec(rest="probe peek(): reveal cap"),
    ],
    ids=range(16),
)
def test_look_alikes_compile(source):
    """Also shows that the helpers above add no error of their own."""
    vhd.loads(source)


@pytest.mark.parametrize(
    ("source", "word"),
    [
        case("objective", spec(goal=""), "maximize"),
        case("turns", spec(turns=""), "turns"),
        case("play", spec().split("play:")[0], "play"),
        case("everything", ""),
    ],
)
def test_a_missing_part_is_named(source, word):
    assert word in str(refuse(source))


def test_the_report_points_at_the_name_and_suggests_another():
    source = acting("gain += 2 * stokc")
    error = refuse(source)
    first = error.diagnostics[0]
    line = source.splitlines()[first.line - 1]
    assert first.column == line.index("stokc") + 1
    assert "stock" in f"{first.message} {first.hint}"
    assert f"{first.line}:{first.column}: error: {first.message}" in str(error)
    assert line.strip() in str(error)


HABITS = {
    "stock *= 2": "x = x * 2",
    "while stock < 3:; >stock += 1": "repeat",
    "for k in range(3):; >stock += 1": "ordered set",
    "for k in Item if n > 1:; >stock += 1": "no filter",
    "if n > 1:; >stock = 1; else if n > 0:; >stock = 2": "elif",
    "if n > 1; >stock = 1": "end the line with `:`",
    "if n = 1:; >stock = 1": "==",
    "if n in [1, 2]:; >stock = 1": "any(",
    "if n ≤ 1:; >stock = 1": "<=",
    'if item == "a":; >stock = 1': "name members",
    "gain += 2n": "write *",
    "gain += 1,000": "separators",
    "gain += n +": "inside brackets",
    "gain += n if n > 1": "else",
    "gain += demand[item][1]": "one pair",
    "gain += sum(bins[1:2])": "`:` for all",
    "gain += weight[k] for k in Item": "sum(EXPR",
    "gain += sum([weight[k] for k in Item if n > 1])": "drop the [ ]",
    "gain += int(rate)": "floor",
    "gain += len(weight)": "Item",
    "let whole: int = n": "takes its type",
    "reveal sum(weight)": "`let`",
    "// a note": "#",
}


@pytest.mark.parametrize(("body", "advice"), HABITS.items(), ids=list(HABITS))
def test_a_habit_from_another_language_gets_its_own_hint(body, advice):
    (only,) = refuse(acting(body)).diagnostics
    assert advice in only.hint


@pytest.mark.parametrize(
    ("source", "advice"),
    [
        (spec(turns="turns = 9"), "turns EXPR"),
        (spec('action go(): “Sell.”; >"More."; default go()'), "plain"),
        (declared("visible total extra: real"), "no type"),
        (declared("visible param extra[Item]: int = weight[i]"), "[i in Item]"),
        (declared("visible param extra[i in Item, i in Item]: int = weight[i]"), "rename"),
        (declared("level big: cap = 2 * cap"), "replaces the expression"),
        (spec(given="level big: cap = late; visible param late: int = cap"), "replaces"),
    ],
    ids=range(7),
)
def test_a_slip_in_a_declaration_is_one_error(source, advice):
    (only,) = refuse(source).diagnostics
    assert advice in only.hint
