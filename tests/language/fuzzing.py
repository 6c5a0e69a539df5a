"""Fuzzes the front end and the emitters: python -m tests.language.fuzzing FIRST_SEED COUNT

Each text must give a diagnostic or compile, and if it parses, format to one that means the same.
"""

import os
import random
import re
import signal
import sys
import tempfile
import traceback
from collections import Counter, defaultdict
from contextlib import suppress
from functools import cache

import vhd
from tests.differential.campaign import source_for
from tests.helpers import EXAMPLES, ROOT
from vhd.compiler.check import analyse
from vhd.compiler.check.advice.explanation import explain
from vhd.compiler.emit import emit
from vhd.compiler.syntax.formatter import format_source
from vhd.compiler.syntax.tokens import grammar
from vhd.lsp.document import Document
from vhd.lsp.vocabulary import FUNCTIONS, KEYWORDS
from vhd.runtime.family import shipped
from vhd.runtime.problem import Problem

CPU_SECONDS = 20
PIECE = re.compile(r'"(?:\\.|[^"\\\n])*"|#.*|\d+\.\d+|\w+|[-+<>=!]=|\*\*|//|\.\.|\S')
AWKWARD_NAMES = [
    "data",
    "dp",
    "m",
    "np",
    "shown",
    "range",
    "Stop",
    "None",
    "lambda",
    "self",
    "_",
    "_action",
    "__class__",
    "def",
    "entry",
]
OPERATOR_RULES = [
    "expr",
    "disjunction",
    "conjunction",
    "negation",
    "comparison",
    "sum",
    "product",
    "signed",
    "power",
]
SPELLINGS = {
    "INT": ["0", "1", "2", "3", "007", "9" * 19, "9" * 300],
    "REAL": ["0.0", "0.5", "2.0", "1e308", "1e-320", "1e999"],
    "STRING": ['""', '"a"', '"{t} {{x}} {"', r'"\"\"\" \\"', '"{{ 1 }}{% x %}"', '"\0\x1b\u2028"'],
    "COMPARE": ["<", "<=", ">", ">=", "==", "!="],
    "DIVIDE": ["/", "//", "%"],
}
WELL_TYPED = [
    "sum(N for P in S if N > 1 for t in S)",
    "sum(N for k in S if P > 0 for P in S)",
    "max(N for S in S for k in S if N < N, default = N)",
    "argmin(N for k in S if N > 0) == last(S)",
    "all(N < N <= N for k in S) + any([true, N != N])",
    "min([N, N, len(S)]) if N >= N else round(N, N)",
    "N // N + N % N + N ** N",
    "0 < randint(N, N) < poisson(N)",
    "choice(S, [N for k in S]) != first(S)",
]
HEADERS = ["if N > N:", "repeat N:", "for k in S:", "if false:"]
LINES = [
    ["level odd: S = N, P = N", "level odd: P = len(S)", "admit gap > N", "probe odd(): reveal P"],
    ["stop", "break", "reveal P", 'say "{P}"', 'require N >= N "{P}"', "let odd[k in S] = N"],
]
STRAYS = [*"\t\n\r\f\0 ()[]{}\"'\\#:,;é\xa0\u2028\ufeff", "\n    ", "\n\n", "  # note\n"]


@cache
def productions():
    rules = defaultdict(list)
    for rule in grammar().rules:
        rules[str(rule.origin.name)].append(rule.expansion)
    return rules


@cache
def heights():
    """For each rule, the height of its shortest derivation."""
    found = {}
    for _ in range(30):
        for name, expansions in productions().items():
            found[name] = min(height(expansion, found) for expansion in expansions)
    return found


def height(expansion, known):
    return 1 + max((known.get(s.name, 99) for s in expansion if not s.is_term), default=0)


def derived(rng, rule, names, fuel):
    """A random sentence of a rule of the grammar. With no fuel left, one of the shortest."""
    options = productions()[rule]
    if rule in OPERATOR_RULES and rng.random() < 0.75:
        options = [option for option in options if len(option) == 1]
    if fuel[0] <= 0:
        options = [
            each for each in productions()[rule] if height(each, heights()) == heights()[rule]
        ]
    expansion, words = rng.choice(options), []
    fuel[0] -= len(expansion) > 1
    for symbol in expansion:
        if not symbol.is_term:
            words.append(derived(rng, symbol.name, names, fuel))
        elif symbol.name == "NAME":
            calls = rule == "atom" and rng.random() < 0.9
            words.append(rng.choice(list(FUNCTIONS) if calls else names))
        elif symbol.name.endswith("_ITEM"):
            words.append(rng.choice(SPELLINGS[symbol.name.removesuffix("_ITEM")]))
        else:
            written = grammar().get_terminal(symbol.name).pattern.value
            words.append(rng.choice(SPELLINGS.get(symbol.name, [written])))
    return " ".join(word for word in words if word)


def filled(rng, pattern, source):
    """With a set for each `S`, a scalar param for each `P`, and a number for each `N`."""
    options = {
        "S": re.findall(r"set (\w+)", source) or ["S"],
        "P": re.findall(r"param (\w+):", source) or ["P"],
        "N": ["0", "1", "2", "-1", *re.findall(r"(?:param|state) (\w+): [ir]", source)],
    }
    return re.sub(r"\b[SPN]\b", lambda found: rng.choice(options[found[0]]), pattern)


def mutated(rng, source):
    pieces, rows = list(PIECE.finditer(source)), source.split("\n")
    names = [piece[0] for piece in pieces if piece[0].isidentifier() and piece[0] not in KEYWORDS]
    if not names:  # an earlier mutation has cut the text short
        return source
    numbers = [piece for piece in pieces if piece[0][0].isdigit()]
    piece, k, other = rng.choice(pieces), rng.randrange(len(rows)), rng.choice(rows)
    indent = re.match(r"\s*", rows[k])[0]

    def put(text, at=piece):
        return source[: at.start()] + text + source[at.end() :]

    match rng.randrange(18):
        case 0:
            return put(rng.choice(["", rng.choice(pieces)[0], f"{piece[0]} {piece[0]}"]))
        case 1:
            return put(rng.choice(STRAYS) + piece[0])
        case 2:
            rows[k : k + 1] = rng.choice([[], [rows[k]] * 2, ["  " + rows[k]], [rows[k][4:]]])
        case 3:
            rows.insert(k, indent + other.lstrip())
        case 4 | 5:
            line = derived(rng, "start", names, [rng.randint(1, 12)])
            rows[k : k + rng.randint(0, 1)] = [indent + line]
        case 6 | 7:
            value = derived(rng, "expr", names, [rng.randint(0, 5)])
            return put(f"({value})", rng.choice(numbers or pieces))
        case 8:
            return put(
                rng.choice(SPELLINGS["INT"] + SPELLINGS["REAL"]), rng.choice(numbers or pieces)
            )
        case 9:
            new = rng.choice([*AWKWARD_NAMES, *KEYWORDS, *FUNCTIONS, "long_" * 12])
            return re.sub(rf"\b{rng.choice(names)}\b", new, source)
        case 10:
            kinds = [list(FUNCTIONS), ["+", "-", "*", "/", "//", "%", "**"], SPELLINGS["COMPARE"]]
            kind = rng.choice([*kinds, ["int", "real", "bool"], ["visible", "hidden"], names])
            return put(rng.choice(kind), rng.choice([p for p in pieces if p[0] in kind] or pieces))
        case 11:
            strings = [piece for piece in pieces if piece[0][0] == '"']
            return put(rng.choice(SPELLINGS["STRING"]), rng.choice(strings or pieces))
        case 12 | 13:
            return put(
                f"({filled(rng, rng.choice(WELL_TYPED), source)})", rng.choice(numbers or pieces)
            )
        case 14:  # one name for another throughout a line, which makes variables shadow
            old = rng.choice(re.findall(r"for (\w+) in", rows[k]) or names)
            rows[k] = re.sub(rf"\b{old}\b", rng.choice(names), rows[k])
        case 15:
            end = next(
                (j for j in range(k + 1, len(rows)) if rows[j][len(indent) :][:1] != " "), k + 1
            )
            header = indent + filled(rng, rng.choice(HEADERS), source)
            rows[k:end] = [header, *(f"    {row}" for row in rows[k:end])]
        case 16:
            rows.insert(k, indent + filled(rng, rng.choice(LINES[bool(indent)]), source))
        case 17:
            return source[: piece.end()] + rng.choice(
                ["", source[piece.end() :].replace("\n", " ", 1)]
            )
    return "\n".join(rows)


@cache
def long_specs():
    return [path.read_text() for path in (*sorted(EXAMPLES.glob("*.vhd")), *shipped().values())]


@cache
def short_specs():
    return re.findall(r"(?s)```vhd\n(.*?)```", (ROOT / "docs" / "language.md").read_text())


def text_for(seed):
    """Most start from a short spec, in which a mutation costs less and meets more."""
    rng = random.Random(seed)
    written = rng.choice(short_specs() if seed % 11 else long_specs())
    source = written if seed % 7 else source_for(seed)
    for _ in range(rng.choice([1, 1, 1, 2, 4])):
        source = mutated(rng, source)
    return source


def try_text(text, thorough):
    """Says how far the text got. Parsing is most of the time, so only `thorough` parses again."""
    document = Document(text)
    source, family, errors = document.source, document.family, document.errors
    assert all(found.render("spec", source) for found in document.diagnostics())
    for line in range(1, len(document.rows) + 1, 7):
        document.hover(line, line % 23 + 1)
        document.completions(line, line % 23 + 1)
    assert errors or list(explain(family))
    if not thorough:
        modules = {} if errors else emit(family)
        assert all(compile(code, name, "exec") for name, code in modules.items() if ".py" in name)
        return "refused" if errors else "compiled"
    try:
        loaded = vhd.loads(text)
    except vhd.CompileError as error:
        assert error.diagnostics == errors
    else:
        assert not errors and loaded.artifacts.dp and loaded.artifacts.model
        with suppress(vhd.VhdError):
            Problem(loaded, {}, 1, None).default_path()
    try:
        formatted = format_source(source, "spec")
    except vhd.CompileError:
        assert errors
        return "refused"
    assert format_source(formatted, "spec") == formatted
    assert bool(analyse(formatted).errors) == bool(errors)
    return "refused and formatted" if errors else "played and formatted"


def main(first, count):
    def hang(*_):
        raise TimeoutError

    signal.signal(signal.SIGVTALRM, hang)
    tally = Counter()
    for seed in range(first, first + count):
        signal.setitimer(signal.ITIMER_VIRTUAL, CPU_SECONDS)
        try:
            tally[try_text(text_for(seed), thorough=seed % 5 == 0)] += 1
        except Exception as error:
            tally["fault"] += 1
            place = traceback.extract_tb(error.__traceback__)[-1]
            print(f"seed {seed}: {error!r:.150} at {place.filename}:{place.lineno}", flush=True)
        if tally.total() % 1000 == 0 or tally.total() == count:
            print(dict(tally), flush=True)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    return tally["fault"] > 0


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as os.environ["VHD_CACHE"]:
        sys.exit(main(*map(int, sys.argv[1:])))
