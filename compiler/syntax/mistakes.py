"""Says what is wrong with text that does not parse, and what its author may have meant."""

import re

from lark import Token

from vhd.compiler.errors import Report, did_you_mean
from vhd.compiler.syntax.tokens import RESERVED, SHAPES, span_of

UPDATE = "an update has the form NAME = EXPR, with =, += or -="
CONTINUED = "a line continues only inside brackets: put the expression in ( )"
STRAYS = {
    '"': "close the string on the line where it opens",
    **dict.fromkeys("'“”‘’", 'write strings in plain double quotes: "text"'),
    **{sign: f"write {plain}=" for sign, plain in zip("≤≥≠", "<>!")},
    **{sign: f"write {plain}" for sign, plain in zip("−–×÷", "--*/")},
    ".": "a real has digits on both sides of its point, as in 0.5",
    "^": "write ** for a power",
    "&": "write `and`",
    "|": "write `or`",
    "!": "write `not`, or != to compare",
    "?": "write `a if COND else b`",
    ";": "a line holds one statement, and needs no `;`",
    "\\": CONTINUED,
    "\xa0": "this is a no-break space; type a plain one",
}
FOREIGN_LINES = {
    "while": "every loop has a bound: write `repeat N:`, and `break` out of it",
    "continue": "put the rest of the round under an `if`",
    "return": "`stop` ends the episode, and `break` leaves a loop",
    "pass": "an action's block may be only a description; any other needs a statement",
    "print": f"write {SHAPES['say']}",
    **dict.fromkeys(["public", "private"], "write `visible` or `hidden`"),
    "objective": "write `maximize EXPR` or `minimize EXPR`",
    "def": "there are no functions: name a value with `let`, or as a param",
    **dict.fromkeys(["assert", "constraint"], f"write {SHAPES['require']}"),
    "const": "write `let` in play, and `visible param` above it",
}
# Habits from other languages. A pattern is searched for in the line's tokens, joined by spaces,
# with each string as "" and with § before the one that does not fit.
HEADER = r"^(if|elif|else|for|repeat|action|or action|probe|play)\b"
HABITS = {
    r"^§ (//|/ \*|- -)": "a comment starts with #",
    r"§ (\*|\*\*|/|//|%) =": "only += and -= are short forms: write x = x * 2",
    r"§ = [<>]|< § >": "the comparisons are < <= > >= == and !=",
    r"^(if|elif|require|admit) .*§ = |§ is ": "compare with == or !=",
    r"^else § if": "write `elif`",
    r"for \w+ in (range § \(|§ \d)": "name a set, as from `ordered set Day = 3`, or use `repeat`",
    r"^for .*§ (,|for |if )": "a loop has one variable and no filter: nest a `for` or an `if`",
    r"^level .*: § $": f"its values stand on this line, as in {SHAPES['level']}",
    r"([-+*/%<>=]|\b(and|or|not)) § $": CONTINUED,
    rf"{HEADER}[^:]*(\(.*\) )?§ $": "end the line with `:`",
    r"^reveal .*§ ,": "write one `reveal` for each value",
    r"^reveal .*§ if ": "put the `reveal` under an `if`",
    r"^reveal \w.*§ [-+*/(<>=!]": "name the value with `let`, and reveal that name",
    r"^(?!default ).* if (?!.* else ).*§ $": "a choice of values needs both: `a if COND else b`",
    r"\] § \[": "one pair of brackets holds every index, as in d[p, t]",
    r"\[ [^]]*(§ :|: § )": "an index is one member, or `:` for all; a generator's `if` picks some",
    r"§ (for|where) ": "a generator is written sum(EXPR for i in Item if COND)",
    r"^(?!action|or |probe|visible|hidden|let|var|set).* § in ": "test with ==, or with any(…)",
    r"\d § (_\d|, \d{3}\b)": "write a number without separators",
    r"\d § (\(|(?!then |else |not )[A-Za-z])": "write * to multiply",
    r"(=|\{|, |\() ?§ \"\"": "a string is no value: name members, as in set Way = {north, south}",
    r"^(let|var|cost|limit) .*§ \"\"": "this line takes no description: use a # comment",
    r"^let .*§ :": "a `let` takes its type from its value: let NAME = EXPR",
    r"^\w+ total \w+ §": "a total is one number, from 0: it has no type, axes or first value",
    r"^(visible|hidden|set|ordered) .*= .*§ \.\.": "give one value, or draw it: randint(lo, hi)",
    r"^(visible|hidden) .*(= § \{|= \( .*§ ,)": "a table is written in square brackets: [1, 2, 3]",
    rf"^(let|var|set|\w+ (param|state|total|set)) § ({'|'.join(sorted(RESERVED))}) ": (
        "this word is reserved: choose another name"
    ),
}
MAX_SEARCHED = 60  # tokens of a line, so that no search takes long

_FAMILY = r"(?m)^[ \t]*family[ \t]+\w+[ \t]*(?:$|[\"#])"
_VHDL = (
    r"(?mi)^[ \t]*(?:library[ \t]+\w+[ \t]*[;,]|use[ \t]+\w+\.\w|architecture[ \t]+\w+[ \t]+of\b"
    r"|(?:entity|context|package(?:[ \t]+body)?)[ \t]+\w+\s+is\b)"
)


def is_vhdl(source: str) -> bool:
    return not re.search(_FAMILY, source) and bool(re.search(_VHDL, source))


def explain(token: Token, tokens: list[Token], report: Report) -> None:
    """Reports the token at which a line stops making sense."""
    first, at, ended = str(tokens[0]), span_of(token), token.type == "$END"
    k = len(tokens) if ended else [each.start_pos for each in tokens].index(token.start_pos)
    message = "the line ends too soon" if ended else f"unexpected `{token}`"
    hint = _habit(tokens, k)
    if token.type == "STRAY":
        message = f"unexpected character {token[0]!r}"
        hint = STRAYS.get(token[0], "outside strings, use ASCII names and Python's operators")
        if token == "." and k and tokens[k - 1].type == "NAME":
            hint = "a name has no parts: write a member or a function by itself"
    elif first in ("param", "state", "total") and k == 1 and not hint:
        at, message = span_of(tokens[0]), f"a {first} must say whether the player sees it"
        hint = f"write `visible {first}` or `hidden {first}`"
    elif first in SHAPES:
        hint = hint or f"the form is: {SHAPES[first]}"
    elif k == 1 and not hint and (ended or token in ("(", ":") or re.match(r'[\w"]', token)):
        at, message = span_of(tokens[0]), f"no line starts with `{first}`"
        hint = FOREIGN_LINES.get(first) or did_you_mean(first, SHAPES, UPDATE)
    report.error(at, message, hint or UPDATE)


def _habit(tokens: list[Token], k: int) -> str:
    words = ['""' if token.type == "STRING" else token[:20] for token in tokens]
    before = words[: min(k, 3)] + words[max(3, k - MAX_SEARCHED) : k]
    text = " ".join([*before, "§", *words[k : k + 3], ""])
    return next((hint for pattern, hint in HABITS.items() if re.search(pattern, text)), "")
