"""`vhd new`, `vhd check` and `vhd fmt`."""

import subprocess
import sys
from pathlib import Path

import pytest

import vhd
from tests.helpers import EXAMPLES, ROOT, played, run

TIDY = (EXAMPLES / "inventory.vhd").read_text()
UNTIDY = TIDY.replace(" = ", "=")
VHDL = "-- A gate\nLIBRARY ieee;\nuse ieee.std_logic_1164.all;\n\nentity gate is\nend gate;\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(name, text):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(text)
    return Path(name)


@pytest.mark.parametrize(
    ("name", "path", "family"),
    [("shop", "shop.vhd", "shop"), ("a/b/my-shop.vhd", "a/b/my-shop.vhd", "my_shop")],
)
def test_a_new_spec_is_tidy_and_can_be_played(name, path, family):
    assert run("new", name).exit_code == 0
    assert run("check", "--strict", path).exit_code == run("fmt", "--check", path).exit_code == 0
    instance = vhd.load(path).sample(1)
    assert vhd.load(path).name == family
    assert played(instance.play(), instance.plan).reward == 1


def test_new_replaces_a_file_only_when_asked():
    mine = saved("shop.vhd", "mine")
    assert "exists already" in run("new", "shop").stderr
    assert mine.read_text() == "mine"
    assert run("new", "shop", "--force").exit_code == 0
    assert mine.read_text().startswith("family shop\n")


@pytest.mark.parametrize("name", ["2d", "if", "café", "a.b", "", "folder/", "x\nturns 1"])
def test_new_refuses_a_bad_name(name):
    result = run("new", name)
    assert result.exit_code == 1 and "cannot name a family" in result.stderr
    assert not list(Path().iterdir())


def test_a_warning_fails_only_a_strict_check():
    saved("a.vhd", TIDY.replace(' "trading days"', ""))
    result = run("check", "a.vhd")
    assert (result.exit_code, result.stdout) == (0, "a.vhd: ok, with 1 warning\n")
    assert result.stderr.startswith("a.vhd:5:13: warning: the set `Day` has no description\n")
    assert run("check", "--strict", "a.vhd").exit_code == 1


def test_check_goes_on_past_a_bad_file():
    saved("specs/a.vhd", "family")
    saved("specs/b.vhd", TIDY)
    saved("specs/.old/c.vhd", "family")
    result = run("check", "missing.vhd", "specs", "--explain")
    assert result.exit_code == 1
    assert result.stdout.startswith("specs/b.vhd: ok\nHow hidden values reach the player\n")
    assert "missing.vhd" in result.stderr and "a.vhd" in result.stderr
    assert "c.vhd" not in result.stderr


@pytest.mark.parametrize("command", ["check", "fmt", "solve"])
def test_vhdl_is_explained_in_one_line(command):
    gate = saved("gate.vhd", VHDL)
    result = run(command, gate)
    [line] = result.stderr.splitlines()
    assert result.exit_code == 1 and "this is VHDL" in line
    assert gate.read_text() == VHDL


def test_fmt_writes_only_when_asked_and_only_what_parses():
    untidy, broken = saved("s/b.vhd", UNTIDY), saved("s/a.vhd", UNTIDY + "turns (")
    assert run("fmt", "--check", untidy).exit_code == 1
    assert "\n+set Product = 3 " in run("fmt", "--diff", untidy).stdout
    assert untidy.read_text() == UNTIDY
    result = run("fmt", "s")
    assert result.exit_code == 1 and "never closed" in result.stderr
    assert (untidy.read_text(), broken.read_text()) == (TIDY, UNTIDY + "turns (")
    assert run("fmt", "--check", untidy).exit_code == 0


def test_fmt_keeps_links_and_permissions():
    real, link = saved("real.vhd", UNTIDY), Path("link.vhd")
    real.chmod(0o600)
    link.symlink_to(real)
    assert run("fmt", link).exit_code == 0
    assert link.is_symlink() and real.read_text() == TIDY
    assert real.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("command", [["check", "--explain"], ["fmt", "--check"]])
def test_nothing_heavy_is_imported(command):
    words = [sys.executable, "-X", "importtime", "-m", "vhd", *command, EXAMPLES / "inventory.vhd"]
    log = subprocess.run(words, cwd=ROOT, capture_output=True, text=True, check=True).stderr
    imported = {line.split("|")[-1].strip() for line in log.splitlines()}
    assert "lark" in imported
    assert not imported & {"jinja2", "numpy", "pyomo", "highspy", "sympy", "rich", "pygls"}
