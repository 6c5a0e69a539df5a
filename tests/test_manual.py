"""Runs the examples on the pages that have no test of their own, and follows every link."""

import re
import shlex

import pytest

import vhd
from tests.helpers import ROOT, played, run

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    found = re.findall(
        r"^```(\w*)\n(.*?)^```$", (ROOT / page).read_text(), re.MULTILINE | re.DOTALL
    )
    return [text for kind, text in found if kind == language]


@pytest.mark.parametrize(
    "page", ["README.md", "docs/python.md", "docs/episodes.md", "docs/audit.md"]
)
def test_python_examples_run(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec("\n".join(blocks(page, "python")), {})
    assert capsys.readouterr().out


@pytest.mark.parametrize("page", ["docs/commands.md", "docs/audit.md"])
def test_command_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for line in "".join(blocks(page, "sh")).splitlines():
        fewer = ["-n", "4"] * line.startswith(("vhd generate", "vhd audit"))  # the last one counts
        result = run(*shlex.split(line)[1:], *fewer, typed="quit")
        assert result.exit_code == 0, f"{line}: {result.output}"


def test_the_readme_family_plays():
    instance = vhd.loads(*blocks("README.md", "")).sample(seed=1)
    assert played(instance.play(), instance.plan).reward == 1


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
