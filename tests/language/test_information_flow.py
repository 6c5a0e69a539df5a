"""Hidden data must not reach the player, except by `reveal`, `say` or visible state.

Each case is a template around `@`. With the hidden param in its place, a leak must be refused at a
line marked `# <-`; with a visible one it must compile, which shows that the leak is its only fault.
"""

import pytest

import vhd
from tests.language.leak_oracle import verdicts
from tests.language.writing import block

WORLD = """
ordered set Day = 3
hidden param secret: int = randint(1, 3)
visible param plain: int = 2
hidden param hidden_row[Day]: int = randint(1, 3)
visible param row[Day]: int = [3, 1, 2]
"""
STATE = """
hidden state mood: int = 0
visible state stock: int = 0
visible state other: int = 0
visible state bins[Day]: int = 0
visible total gain
"""
CHECK = 'require n <= 2 "no"'


def inside(head, body):
    return f"{head}; >" + body.removesuffix("; ").replace("; ", "; >")


def decide(body="", name="go", bounds="0..3", default="0"):
    action = inside(f"action {name}(n: int in {bounds}):", f"gain += n; {body}")
    return f"{action}; default {name}(n = {default})"


def spec(play=None, given="", turns="turns 20", rest=""):
    head = f'family sample; >"A test."; {WORLD}; {given}; {STATE}; maximize gain; {turns}; {rest}'
    return block(head) + "play:\n" + block(play or decide(), 1)


def acting(body, after=""):
    return spec(f"{decide(body)}; {after}")


def daily(body, before="", after=""):
    lines = [part for part in (before, decide(body), after) if part]
    return spec(inside("for t in Day:", "; ".join(lines)))


def probing(line):
    return spec(rest=f'probe peek(day: Day):; >"Look."; >reveal hidden_row[day]; >{line}')


def at_most(name):
    return f'require {name} <= 2 "no"  # <-'


def cases(table):
    return pytest.mark.parametrize("source", table.values(), ids=list(table))


LEAKS = {
    # What a `require` reads.
    "directly": acting('require n <= @ "no"  # <-'),
    "in an index": acting('require n <= row[@] "no"  # <-'),
    "in a filter": acting('require n <= sum(1 for k in Day if k <= @) "no"  # <-'),
    "in a conditional": acting('require n <= (1 if @ > 1 else 2) "no"  # <-'),
    "behind a lazy or": acting('require n == 0 or @ > 1 "no"  # <-'),
    "in an argmax": acting('require n <= argmax(-abs(k - @) for k in Day) "no"  # <-'),
    "through lets": acting("let a = @ + n; let b = 2 * a; " + at_most("b")),
    "through a let array": acting("let a[k in Day] = k * @; " + at_most("a[1]")),
    "through a var": acting("var a: int = n; a += @; " + at_most("a")),
    "through a var set under a condition": acting(
        "var a: int = 0; if @ > n:; >a = 5; " + at_most("a")
    ),
    "through a var set in an else": acting(
        "var a: int = 0; if @ > n:; >gain += 1; else:; >a = 5; " + at_most("a")
    ),
    "through a var set in an earlier round": acting(
        f"var a: int = 0; repeat 2:; >{at_most('a')}; >a = @ + n"
    ),
    "through a var that counts rounds": acting(
        "var a: int = n; for k in Day:; >if k > @:; >>break; >a += 1; " + at_most("a")
    ),
    "through a let from before the decision": daily(at_most("n + a"), before="let a = @"),
    "through a var from an earlier call": spec(
        "var a: int = 0; " + inside("repeat 2:", decide(at_most("n + a") + "; a = @"))
    ),
    # Visible state that hidden data has changed during the same call.
    "state": acting("stock += @ + n; " + at_most("stock")),
    "state set under a condition": acting("if @ > n:; >stock = 5; " + at_most("stock")),
    "state set on one branch": acting("if n > 1:; >stock = @; " + at_most("stock")),
    "state copied": acting("stock = @ + n; other = stock; " + at_most("other")),
    "state copied to a let": acting("stock = @ + n; let a = stock; stock = 0; " + at_most("a")),
    "state at a hidden index": acting("bins[@] = 5; " + at_most("bins[1]")),
    "another cell overwritten": acting("bins[1] = @ + n; bins[2] = 0; " + at_most("bins[1]")),
    "state overwritten on one branch only": acting(
        "stock = @ + n; if n > 1:; >stock = 0; " + at_most("stock")
    ),
    "state read after the decision": daily("stock += @ * n", after=at_most("stock")),
    "state read before the next decision": daily("stock += @ * n", before=at_most("stock")),
    "state read at the end of play": acting("stock += @ * n", at_most("stock")),
    "state changed by the other action": spec(
        "action a():; >stock = 1; or action b():; >stock = @; default a(); " + at_most("stock")
    ),
    "state carried past a decision that may be skipped": acting(
        "stock += @; other = n",
        inside("if other > 1:", decide(name="more")) + "; " + at_most("stock"),
    ),
    # A local that outlives what the player could have worked it out from.
    "a copy of state that is then taken back": daily(
        at_most("n + a"), before="stock += @; let a = stock; stock -= a"
    ),
    "a copy of state that is then added to": daily(
        at_most("n + a"), before="stock += @; let a = stock; stock += @ * t"
    ),
    "a copy of an initial value": spec(
        "let a = start; start = 0; " + decide(at_most("n + a")),
        given="visible state start: int = @",
    ),
    "a test of state that the other arm overwrites": spec(
        "stock = @; var a: int = 0; if stock > 1:; >a = 1; else:; >stock = 2; "
        + decide(at_most("n + a"))
    ),
    "a test of state that the same arm overwrites": spec(
        "stock = @; var a: int = 0; if stock > 1:; >stock = 1; >a = 1; " + decide(at_most("n + a"))
    ),
    "a count of rounds that were skipped": spec(
        "var a: int = 0; repeat 3:; >a += 1; >"
        + inside("if @ < a:", decide(at_most("n + a"))).replace("; ", "; >")
    ),
    "a count of the rounds before a break": spec(
        "var a: int = 0; for t in Day:; >if @ == t:; >>break; >a += 1; >"
        + inside("if t == 3:", decide()).replace("; ", "; >")
        + "; "
        + decide(at_most("n + a"), "more")
    ),
    "a count that a break restarts": spec(
        inside(
            "repeat 2:",
            "var a: int = 0; "
            + inside("repeat 3:", decide(at_most("n + a") + "; a += 1; if @ > n:; >break")),
        )
    ),
    # The conditions that lead to a `require`.
    "if": acting(f"if @ > 1:  # <-; >{CHECK}  # <-"),
    "elif": acting(f"if @ > 1:  # <-; >gain += 1; elif n > 0:; >{CHECK}  # <-"),
    "else": acting(f"if @ > 1:  # <-; >gain += 1; else:; >{CHECK}  # <-"),
    "outer if": acting(f"if @ > 1:  # <-; >for k in Day:; >>if n > k:; >>>{CHECK}  # <-"),
    "if on changed state": acting(f"stock = @; if stock > 1:  # <-; >{CHECK}  # <-"),
    "stop before it": acting(f"if @ > 1:  # <-; >stop  # <-; {CHECK}  # <-"),
    "break before it": daily(f"if @ > 1:  # <-; >break  # <-; {CHECK}  # <-"),
    "break in an earlier round": acting(
        'for k in Day:; >require n != k "no"  # <-; >if k == @:  # <-; >>break  # <-'
    ),
    "break before one after the decision": daily(
        "stock = n; if @ > 1:  # <-; >break  # <-", after=at_most("stock")
    ),
    "break that leads to one after the loop": spec(
        inside("for t in Day:", decide("stock = n; if @ > 1:  # <-; >break  # <-"))
        + f"; {at_most('stock')}"
    ),
    "a decision that may stand in its way": acting(
        "stock = n", inside("if @ > 1:  # <-", decide(name="more")) + "; " + at_most("stock")
    ),
    # Strings.
    "message": acting('require n <= 2 "it is {@}"  # <-'),
    "message through a let": acting('let a = @; require n <= 2 "it is {a}"  # <-'),
    "message with changed state": acting('stock = @; require n <= 2 "it is {stock}"  # <-'),
    "say": acting('say "it is {@}"  # <-'),
    "description": spec(given='set Hue = 2 "about {@}"  # <-'),
    "description of an action": spec('action go():  # <-; >"About {@}."  # <-; default go()'),
    # The shape of the episode.
    "size": spec(given="set Hue = @  # <-"),
    "turns": spec(turns="turns 20 + @  # <-"),
    "cost": probing("cost @  # <-"),
    "limit": probing("limit @  # <-"),
    "repeat count": acting("repeat @:  # <-; >gain += 1"),
    "upper bound": spec("action go(n: int in 0..@):  # <-; >gain += n; default go(n = 0)"),
    "lower bound": spec("action go(x: real in @..9):  # <-; >gain += x; default go(x = 9)"),
    "bound of a cell": spec(
        "action go(q[k in Day]: int in 0..k * @):  # <-; >gain += sum(q)"
        "; default go(q = [0 for k in Day])"
    ),
    "bound in a probe": spec(rest='probe peek(n: int in 0..@):  # <-; >"Look."; >reveal secret'),
    # The default policy.
    "default": spec(decide(default="@") + "  # <-"),
    "default through a let": spec("let a = @; " + decide(default="a") + "  # <-"),
    "default through a var": spec(
        "var a: int = 0; if @ > 1:; >a = 1; " + decide(default="a") + "  # <-"
    ),
    "default of what was revealed": spec("reveal @; " + decide(default="@") + "  # <-"),
    "condition of a default": spec(decide(default="1") + " if @ > 1  # <-; default go(n = 0)"),
}

# These read something other than the hidden param, so they have no visible twin.
OTHER_LEAKS = {
    "require reads a hidden array": acting(at_most("n + hidden_row[1]")),
    "require reduces a hidden array": acting(at_most("n + min(hidden_row)")),
    "require reads hidden state": acting(at_most("n + mood")),
    "require reads what was revealed": daily(at_most("n + secret"), before="reveal secret"),
    "default reads hidden state": spec(decide(default="mood") + "  # <-"),
    "cost through a let": probing("let a = secret + day; >cost a  # <-"),
    "say reads hidden state": acting('say "it is {mood}"  # <-'),
    # Visible state is not on the list of what the shape of an episode may read.
    "bound reads state": spec(
        "action go(n: int in 0..stock):  # <-; >gain += n; default go(n = 0)"
    ),
    "repeat count reads state": acting("repeat stock:  # <-; >gain += 1"),
    "repeat count reads an argument": acting("repeat n:  # <-; >gain += 1"),
    "turns reads state": spec(turns="turns 20 + stock  # <-"),
    "cost reads state": probing("cost stock  # <-"),
    "limit reads state": probing("limit stock  # <-"),
    "limit reads an argument": probing("limit day  # <-"),
}

FITS = 'require stock + n <= 9 "only {stock}"'
LEGAL = {
    "hidden data feeds a total": acting(f"gain += secret * n; {CHECK}"),
    "hidden data feeds hidden state": acting(f"mood += secret; {CHECK}"),
    "an unused hidden let": acting(f"let a = secret; gain += a; {CHECK}"),
    "a hidden branch has closed": acting(f"if secret > n:; >gain += 1; {CHECK}"),
    "a hidden break has left its loop": acting(
        f"for k in Day:; >if k > secret:; >>break; >gain += 1; {CHECK}"
    ),
    "the require comes before the change": acting(f"{FITS}; stock += secret"),
    "state changed in an earlier call": daily(f"{FITS}; stock += secret"),
    "state changed before the decision": daily(FITS, before="stock += hidden_row[t]"),
    "state changed by an earlier decision": acting("stock += secret", decide(FITS, "more")),
    "state changed by the other action": spec(
        'action a():; >stock = secret; or action b():; >require stock < 2 "no"; default a()'
    ),
    "state changed on the other branch": acting(f"if n > 1:; >stock = secret; else:; >{FITS}"),
    "other state changed": acting(f"other += secret; {FITS}"),
    "state changed by arguments": acting(f"stock += n * plain; {FITS}"),
    "a let taken before the change": acting('let a = stock; stock += secret; require a < 2 "no"'),
    "locals built from what is visible": acting(
        'let a = n + stock; var b: int = 0; if a > plain:; >b = a; require b < 2 "no"'
    ),
    "a hidden stop after the require": daily(f"{CHECK}; if secret > n:; >stop"),
    "a hidden break after the require": daily(f"{CHECK}; if secret > n:; >break"),
    "a count of tries within a day": spec(
        inside(
            "for t in Day:",
            "var a: int = 0; "
            + inside(
                "repeat 3:",
                "a += 1; " + decide('require n <= a "no"; if secret > n:; >break', default="a"),
            ),
        )
    ),
    "a count in the arm that does not stop": spec(
        "var a: int = 0; "
        + inside(
            "repeat 3:",
            decide('require n <= a "no"; if secret > n:; >stop; else:; >a += 1', default="a"),
        )
    ),
    "a sum of cells that the player then sees": daily(
        'require n <= a "no"',
        before="var a: int = 0; for k in Day:; >bins[k] += hidden_row[k]; >a += bins[k]",
    ),
    "a copy of state that a known amount is added to": daily(
        'require n <= a "no"', before="stock += secret; let a = stock; stock += plain"
    ),
    "a local in a round that may be skipped": spec(
        inside(
            "repeat 3:",
            "mood += secret; "
            + inside(
                "if mood > 2:",
                "var a: int = 9; a -= stock; " + decide('require n <= a "no"; stock += n'),
            ),
        )
    ),
    "an initial value that was hidden": spec(
        'require start > 0 "no"; ' + decide('require n <= start "no"'),
        given="visible state start: int = secret",
    ),
    "a visible stop before the require": acting(f"if n == 0:; >stop; {CHECK}"),
    "a visible break before the require": daily(f"if n == 0:; >break; {CHECK}"),
    "a decision under a hidden condition": acting(
        "", inside("if secret > 1:", decide(CHECK, "more"))
    ),
    "a visible param drawn from a hidden one": spec(
        decide('require n <= guess "at most {guess}"', bounds="0..guess", default="guess"),
        given="visible param guess: int = secret + randint(0, 1)",
    ),
    "a generator variable hides the hidden name": acting(
        'require n <= sum(secret for secret in Day) "no"'
    ),
    "a loop variable in a message": daily('require n <= t "at most {t}"'),
    "say under a hidden condition": acting('if secret > n:; >say "Too low."'),
    "say of changed state": acting('stock += secret; say "Now {stock}."'),
    "reveal before a require": acting(f"reveal secret; {CHECK}"),
    "reveal with a hidden filter": acting("reveal row[k] for k in Day if k <= secret"),
    "a default reads state that hidden data changed": spec(
        "stock = secret; " + decide(default="stock")
    ),
    "a default reads visible locals": spec("let a = plain - stock; " + decide(default="a")),
    "shape reads loop variables": spec(
        inside("for t in Day:", inside("repeat t:", decide(bounds="0..row[t] + len(Day)")))
    ),
    "cost reads the probe's argument": probing("cost row[day] + plain"),
    "admit reads a hidden param": spec(rest="admit secret > 1"),
}


def assert_refused(source):
    with pytest.raises(vhd.CompileError) as caught:
        vhd.loads(source)
    marked = [n for n, line in enumerate(source.splitlines(), 1) if line.endswith("# <-")]
    assert caught.value.diagnostics[0].line in marked


@cases(LEAKS)
def test_a_leak_is_refused(source):
    assert_refused(source.replace("@", "secret"))


@cases(LEAKS)
def test_the_same_spec_compiles_with_a_visible_param(source):
    vhd.loads(source.replace("@", "plain"))


@cases(OTHER_LEAKS)
def test_another_leak_is_refused(source):
    assert_refused(source)


@cases(LEGAL)
def test_a_look_alike_compiles(source):
    vhd.loads(source)


def test_no_random_program_that_is_accepted_leaks_in_play():
    found = list(verdicts(range(250)))
    assert [seed for seed, accepted, leaks in found if accepted and leaks] == []
    assert sum(accepted for _, accepted, _ in found) > 100
    assert sum(leaks for _, _, leaks in found) > 10
