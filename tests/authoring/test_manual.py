"""Runs the examples in the language reference and the tutorial."""

import re
import shlex
import subprocess
from pathlib import Path

import pytest

import vhd
from tests.helpers import ROOT, run

REFERENCE = (ROOT / "docs" / "language.md").read_text()
TUTORIAL = (ROOT / "docs" / "tutorial.md").read_text()
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
SPECS = [text for language, text in BLOCK.findall(REFERENCE) if language == "vhd"]
VALUES = re.findall(r"^\| `([^`]+)` \| (-?[\d.]+) \|", REFERENCE, re.MULTILINE)


@pytest.mark.parametrize("source", SPECS, ids=lambda source: source.split()[1])
def test_a_spec_does_what_its_comment_says(source):
    if error := re.search(r"# error: (.*)", source):
        with pytest.raises(vhd.CompileError) as caught:
            vhd.loads(source)
        [found] = caught.value.diagnostics
        assert error[1] in found.message
        assert error[0] in source.split("\n")[found.line - 1]
    else:
        stated = re.search(r"# optimum (\S+), baseline (\S+)", source).groups()
        instance = vhd.loads(source).solve({})
        assert [instance.optimum, instance.baseline] == pytest.approx([*map(float, stated)])


def test_each_expression_has_the_value_beside_it():
    params = "".join(f"visible param v{k}: real = {text}\n" for k, (text, _) in enumerate(VALUES))
    family = vhd.loads(
        f"family values\nordered set Day = 3\nvisible param d[Day]: int = [4, 9, 4]\n{params}"
        'maximize 0\nturns 1\nplay:\n  action go(): "Go."\n  default go()\n'
    )
    data = family.solve({}).data
    assert len(VALUES) > 10
    found = {text: data[f"v{k}"] for k, (text, _) in enumerate(VALUES)}
    assert found == pytest.approx({text: float(value) for text, value in VALUES})


def edit(path, diff):
    old, new = (
        "".join(row[1:] for row in diff.splitlines(keepends=True) if row[0] in f" {sign}")
        for sign in "-+"
    )
    assert path.read_text().count(old) == 1
    path.write_text(path.read_text().replace(old, new))


def follow(command, rows):
    program, *arguments = shlex.split(command)
    if program == "git":
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
        subprocess.run([program, *identity, *arguments], check=True)
        return
    result = run(*arguments, typed="".join(row[2:] + "\n" for row in rows if row.startswith("> ")))
    shown = [row for row in rows if not row.startswith("> ")]
    pattern = ".*".join(re.escape(piece) for row in shown for piece in row.split("…") if piece)
    assert re.search(pattern, result.output, re.DOTALL), f"{command}\n{result.output}"
    assert "unfinished" not in result.output
    assert result.exit_code == (arguments[0] == "diff" or ": error: " in "".join(shown))


def test_the_tutorial(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for language, text in BLOCK.findall(TUTORIAL):
        if language == "diff":
            edit(Path("shop.vhd"), text)
            continue
        for step in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]:
            command, *rows = step.splitlines()
            follow(command, rows)
    assert len(vhd.open_dataset("envs")) == 20
