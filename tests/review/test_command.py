"""`vhd diff` as a user runs it: on files, on folders, and in a real repository."""

import json
import os
import subprocess
import sys

import pytest
import yaml

import vhd
from tests.helpers import ROOT, run
from tests.review.edits import edited, shop

OLD = shop('require n < 3 "too many"; gain += n')
TIGHTER = edited(OLD, "n < 3", "n < 2")
REWORDED = edited(OLD, "too many", "over the limit")
LEAKY = edited(OLD, "gain += n", "gain += n * want[j, t]")
QUICK = "--no-impact"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if name.startswith("GIT_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    return tmp_path


@pytest.fixture
def write(folder):
    def write(name, text):
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(text.encode())
        return name

    return write


def git(*arguments):
    identity = "-c", "user.name=test", "-c", "user.email=test@example.com"
    return subprocess.run(
        ["git", *identity, *arguments], check=True, capture_output=True, text=True
    ).stdout


@pytest.fixture
def repository(write):
    git("init", "-q", "-b", "main")
    write("specs/my shop.vhd", OLD)
    write("specs/broken.vhd", "this never compiled\n")
    git("add", ".")
    git("commit", "-qm", "First")


def changes(*arguments):
    result = run("diff", *arguments, "--json", QUICK)
    return result.exit_code, json.loads(result.stdout)["changes"]


@pytest.mark.parametrize(
    ("new", "options", "status"),
    [
        (OLD, [], 0),
        ("\ufeff" + OLD.replace("\n", " \r\n"), [], 0),
        (edited(OLD, "n < 3", "2 >= n"), [], 0),
        (REWORDED, [], 0),
        (REWORDED, ["--fail-on", "wording"], 1),
        (TIGHTER, [QUICK], 1),
        (TIGHTER, [QUICK, "--fail-on", "visibility"], 0),
        (TIGHTER, [QUICK, "--fail-on", "visibility,Constraint"], 1),
        (TIGHTER, ["--fail-on", "constraints"], 2),
        (TIGHTER, ["--level", "huge"], 2),
        (TIGHTER, ["--dataset", "nowhere"], 2),
        (edited(OLD, "n < 3", "m < 3"), [], 2),
    ],
    ids=range(12),
)
def test_the_exit_status(write, new, options, status):
    assert run("diff", write("a.vhd", OLD), write("b.vhd", new), *options).exit_code == status


def test_errors_name_their_cause(write):
    write("a.vhd", OLD)
    for operands, cause in [
        (["a.vhd", "missing.vhd"], "missing.vhd is not a file"),
        (["a.vhd", "."], "one spec with several"),
        (
            ["a.vhd", write("b.vhd", edited(OLD, "n < 3", "m < 3"))],
            "b.vhd:23:21: error: unknown name",
        ),
        (["main"], "not a git repository"),
    ]:
        result = run("diff", *operands)
        assert result.exit_code == 2 and cause in result.stderr


def test_the_json_holds_changes_witnesses_and_impact(write):
    result = run("diff", write("a.vhd", OLD), write("b.vhd", TIGHTER), "--json", "-n", 2)
    report = json.loads(result.stdout)
    ((change,), (spec,)) = report["changes"], report["specs"]
    assert change["kind"] == "constraint" and not report["alike"]
    assert change["new"] == {"path": "b.vhd", "line": 23, "column": 13}
    assert spec["witnesses"][0]["calls"][-1]["args"]["n"] == 2
    assert spec["impact"]["compared"] == 2 and spec["impact"]["plan_illegal"] == 1
    assert not spec["datasets"]["hold"] and spec["skins"]["hold"]


def test_impact_on_a_datasets_own_rows(write):
    assert run("generate", write("a.vhd", OLD), "-n", 3, "-o", "rows").exit_code == 0
    result = run("diff", "a.vhd", write("b.vhd", TIGHTER), "--dataset", "rows", "--json")
    impact = json.loads(result.stdout)["specs"][0]["impact"]
    assert (impact["source"], impact["compared"]) == ("dataset", 3)
    optima = [row.optimum for row in vhd.open_dataset("rows")]
    assert impact["optimum"]["old"] == pytest.approx(sum(optima) / 3)


def test_a_specs_text_stays_text(write):
    hostile = edited(OLD, "too many", "<b>@me [x](y) ``` [red]\x1b[2J")
    operands = "diff", write("a.vhd", OLD), write("b.vhd", hostile)
    terminal, markdown = run(*operands).stdout, run(*operands, "--markdown").stdout
    assert "[red]\\x1b[2J" in terminal and "\x1b" not in terminal + markdown
    prose, fenced = markdown.split("````diff")
    assert r"\<b\>@&#8203;me \[x\](y) \`\`\`" in prose and "\n````\n" in fenced


def test_folders_pair_by_path_or_family_and_a_leak_comes_first(write):
    other, third = (edited(OLD, "family shop", f"family {name}") for name in ("other", "third"))
    write("old/a.vhd", other), write("old/b.vhd", OLD), write("old/gone.vhd", third)
    write("new/a.vhd", edited(other, "n < 3", "n < 2")), write("new/moved.vhd", LEAKY)
    status, found = changes("old", "new")
    assert status == 1 and found[0]["new_route"] and found[0]["new"]["path"].endswith("moved.vhd")
    assert {(c["family"], c["kind"]) for c in found[1:]} == {
        ("shop", "objective"), ("other", "constraint"), ("third", "interface"),
    }  # fmt: skip


def test_revisions(repository, write, monkeypatch):
    assert changes("main") == changes() == (0, [])
    git("switch", "-qc", "work")
    write("specs/my shop.vhd", TIGHTER)
    git("commit", "-qam", "Second")
    forms = [["main"], ["main", "work"], ["main...work"], ["HEAD~1..HEAD"], ["main", "specs"]]
    forms += [["main:specs/my shop.vhd", "specs/my shop.vhd"], ["main:specs", "specs"]]
    for operands in forms:
        status, (change,) = changes(*operands)
        assert (status, change["kind"]) == (1, "constraint"), operands
    write("specs/fresh.vhd", edited(OLD, "family shop", "family fresh"))
    monkeypatch.chdir("specs")
    assert [(c["edit"], c["new"]["path"]) for c in changes()[1]] == [("added", "specs/fresh.vhd")]
    assert changes("my shop.vhd") == (0, [])
    assert "nowhere is not a git revision" in run("diff", "nowhere").stderr


def test_as_a_git_diff_driver(repository, write):
    write(".gitattributes", "*.vhd diff=vhd\n")
    git("config", "diff.vhd.command", f'"{sys.executable}" -m vhd diff --git-driver {QUICK} --')
    write("specs/broken.vhd", "nor does this\n")
    write("specs/my shop.vhd", TIGHTER)
    write("specs/new.vhd", edited(OLD, "family shop", "family fresh"))
    git("add", ".")
    shown = git("diff", "HEAD", "--", "specs")
    assert "Not compared." in shown and "The family `fresh` is added." in shown
    assert "constraint: Calls must now meet `n < 2`, in place of `n < 3`." in shown
    assert "a/specs/my shop.vhd:23 → b/specs/my shop.vhd:23" in shown


def test_the_pre_commit_hooks_run_as_written(repository, write):
    hooks = {h["id"]: h for h in yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())}

    def status(name, source):
        hook, files = hooks[name], [write("specs/my shop.vhd", source)]
        words = hook["entry"].split()[1:] + hook.get("args", [])
        return run(*words, *files * hook.get("pass_filenames", True)).exit_code

    assert (status("vhd-diff", TIGHTER), status("vhd-diff", LEAKY)) == (0, 1)
    assert (status("vhd-check", OLD), status("vhd-check", "family")) == (0, 1)
    assert status("vhd-fmt", edited(OLD, "n < 3", "n<3")) == 1
