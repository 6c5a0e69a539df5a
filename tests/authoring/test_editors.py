"""What editors are told of the language keeps up with the compiler."""

import json
import re

import pytest

from tests.helpers import ROOT
from vhd.compiler.check import calls
from vhd.compiler.support.draws import SIGNATURES
from vhd.compiler.syntax.tokens import RESERVED, grammar
from vhd.lsp.vocabulary import FUNCTIONS, KEYWORDS

FOLDER = ROOT / "editors" / "vscode"
TEXTMATE = json.loads((FOLDER / "vhd.tmLanguage.json").read_text())
WORDS = {t.pattern.value for t in grammar().terminals if t.pattern.value.isalpha()}
CALLABLE = {*calls.FUNCTIONS, *calls.REDUCTIONS, *calls.SET_FACTS, *SIGNATURES}


def scopes(line):
    """Each word's scope, by TextMate's rule: the leftmost match wins, and then the first."""
    rules = [rule for rule in TEXTMATE["patterns"] if "match" in rule]
    found, at = {}, 0
    while hits := [(m, r) for r in rules if (m := re.compile(r["match"]).search(line, at))]:
        match, rule = min(hits, key=lambda hit: hit[0].start())
        for group, about in rule.get("captures", {"0": rule}).items():
            found[match[int(group)]] = about["name"].removesuffix(".vhd-play")
        at = match.end()
    return found


def test_every_word_has_help():
    assert set(FUNCTIONS) == CALLABLE | {"choice"}
    assert set(KEYWORDS) >= WORDS - RESERVED


def test_every_word_is_highlighted():
    patterns = " ".join(rule.get("match", "") for rule in TEXTMATE["patterns"])
    assert WORDS | set(FUNCTIONS) <= set(re.findall(r"(?<=[(:|])[a-z]+(?=[|)])", patterns))


@pytest.mark.parametrize(
    ("line", "word", "scope"),
    [
        ("hidden param cost[Item]: real = 1", "hidden", "storage.modifier"),
        ("hidden param cost[Item]: real = 1", "cost", "variable.other.declaration"),
        ("    cost 2 * fee", "cost", "keyword.control"),
        ("    cost += fee", "cost", None),
        ("    let a = limit + 1", "limit", None),
        ("    if late: stop", "stop", "keyword.control"),
        ("play:", "play", "keyword.control"),
        ("    or action rest():", "rest", "entity.name.function"),
        ("    action go(n: int in 0..5):", "0", "constant.numeric"),
        ("    action go(n: int in 0..5):", "..", "keyword.operator"),
        ("turns 5  # sum(x)", "sum", None),
    ],
)
def test_scopes(line, word, scope):
    assert scopes(line).get(word) == scope


def test_the_extension_names_its_own_files():
    package = json.loads((FOLDER / "package.json").read_text())
    [language], [highlighting] = (package["contributes"][k] for k in ("languages", "grammars"))
    assert highlighting["scopeName"] == TEXTMATE["scopeName"]
    for name in (package["main"], language["configuration"], highlighting["path"]):
        assert (FOLDER / name).is_file()
