"""Whatever the text, `vhd check` and `vhd.load` agree on it, with no traceback and no hang."""

from collections import Counter

import pytest

import vhd
from tests.helpers import run
from tests.language.fuzzing import text_for, try_text


def test_fuzzed_specs():
    outcomes = Counter(try_text(text_for(seed), thorough=True) for seed in range(120))
    assert set(outcomes) == {"refused", "refused and formatted", "played and formatted"}


def acting(*rows, kind="int"):
    head = "family f\nordered set D = 2\nhidden param h: int = 1\nvisible state a[D]: D = 1\n"
    head += "visible state s: int = 0\nvisible total g\nmaximize g + s\nturns 9\nplay:\n"
    body = "".join(f"  {row}\n" for row in rows)
    return f"{head} action go(n: {kind} in 0..1):\n{body} default go(n = 0)\n"


def nested(pattern, times):
    text = "n"
    for _ in range(times):
        text = pattern.replace("@", text)
    return f"g += {text}"


LOOPS = [f"{' ' * k}{row}" for k in range(14) for row in (f"for i{k} in D:", " if s > h: break")]
DECIDING = "".join(f" {row}\n" for row in [*LOOPS, " " * 14 + "action go(n:"])
SQUARES = [f"let q{k + 1} = q{k} + q{k}" for k in range(400)]

# Each text, and the words of its error if it has one.
EXTREMES = {
    "a long sum": (acting(nested("@ + n", 98)), None),
    "many parentheses": (acting(nested("(@)", 3000)), None),
    "nested loops": (acting(*LOOPS[:16], " " * 8 + "s += h"), None),
    "doubled squares": (acting("let q0 = n ** 2", *SQUARES, "g -= q400", kind="real"), None),
    "nested minima": (acting(nested("min(@, n, n)", 90)), None),
    "a longer sum": (acting(nested("@ + n", 500)), "nests more than"),
    "nested conversions": (acting(nested("a[@ > 0]", 48)), "too deeply"),
    "nested filters": (acting(nested("sum(1 for i in D if @ > 0)", 19)), None),
    "a long chain": (acting(nested("@ < n", 2000)), "more than 30 comparisons"),
    "nested chains": (acting(nested("(0 < @ < 2)", 40)), "middle of a chain"),
    "nested deciding loops": (
        acting("s += n")
        .replace(" action go(n:", DECIDING[:-1])
        .replace("  s += n\n default", f"{' ' * 16}s += n\n{' ' * 15}default"),
        "nests too deeply",
    ),
    "open brackets": (acting(*["g = ("] * 500), "never closed"),
    "open strings": (acting("say " + '"\\' * 50_000), "close the string"),
    "unknown names": (acting(*(f"g += q{k}" for k in range(500))), "stopped at 100 errors"),
    "empty": ("# nothing yet\n", "the spec is empty"),
    "pasted colour codes": (acting("\x1b[32mg += n\x1b[0m"), "unexpected character"),
    "too long": ("#" * 1_000_001, "longer than"),
    "a block after a one-line if": (acting("if n > 0: s += 1", "  s += 2"), "has ended"),
    "a name like a keyword": (acting("var repeat: int = 0", "if n > 0: repeat = 1"), None),
}


@pytest.mark.parametrize(("source", "words"), EXTREMES.values(), ids=list(EXTREMES))
def test_an_extreme(source, words, tmp_path):
    (path := tmp_path / "spec.vhd").write_text(source)
    result = run("check", "--explain", path)
    assert result.exit_code == bool(words), result.stderr[:500]
    assert len(result.stderr) < 100_000
    if words:
        assert words in result.stderr
        with pytest.raises(vhd.CompileError, match=words):
            vhd.load(path)
    else:
        assert vhd.load(path).name == "f"


def test_a_quoted_line_cannot_command_the_terminal():
    with pytest.raises(vhd.CompileError) as caught:
        vhd.loads(acting('say "\x1b[2J {nothing}"'))
    assert "unknown name `nothing`" in str(caught.value) and "\x1b" not in str(caught.value)
