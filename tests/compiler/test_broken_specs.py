import re
from pathlib import Path

import pytest

import vhd
from tests.helpers import EXAMPLES, example, run

BROKEN = sorted((Path(__file__).parent / "broken").glob("*.vhd"))
INVENTORY = (EXAMPLES / "inventory.vhd").read_text()


@pytest.mark.parametrize("path", BROKEN, ids=lambda path: path.stem)
def test_the_one_error_is_at_the_expected_line(path):
    lines = path.read_text().split("\n")
    line, word = re.fullmatch(r"# expect line (\d+):? ?(\w*)", lines[0]).groups()
    result = run("check", path)
    first, source, _, hint = result.stderr.splitlines()
    assert result.exit_code == 1
    assert re.match(rf"{re.escape(str(path))}:{line}:\d+: error: .*{word}", first)
    assert source.endswith(lines[int(line) - 1])
    assert hint.split()[0] == "hint:"


def test_errors_of_every_stage_come_at_once():
    edits = {
        "= 2 * len(Product) ": "= 2 * * len(Product) ",
        "margin[p] * sold": "margn[p] * sold",
        "min(2, forecast[p, t])": "min(2, demand[p, t])",
        "stock[p] = on_hand - sold": "stock[p] = on_hand / 2",
    }
    source = INVENTORY
    for old, new in edits.items():
        source = source.replace(old, new)
    with pytest.raises(vhd.CompileError) as raised:
        vhd.loads(source)
    faulty = [k for k, line in enumerate(source.split("\n"), 1) if line not in INVENTORY]
    assert [found.line for found in raised.value.diagnostics] == faulty
    assert "did you mean margin?" in str(raised.value)


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\ufeff" + text,
        lambda text: text.replace("    ", "\t"),
        lambda text: text.replace("    ", "  "),
        lambda text: text.replace("\n", "  \t\n"),
        lambda text: text.rstrip("\n"),
        lambda text: text.replace("stocked products", "在庫 \u2028 товары 🛒"),
    ],
)
def test_a_spec_as_people_save_it(saved, tmp_path):
    (tmp_path / "saved.vhd").write_bytes(saved(INVENTORY).encode())
    found, clean = vhd.load(tmp_path / "saved.vhd").sample(3), example("inventory").sample(3)
    assert (found.data, found.optimum) == (clean.data, clean.optimum)


def test_mixed_indentation_is_named():
    with pytest.raises(vhd.CompileError, match="mixes tabs and spaces") as raised:
        vhd.loads(INVENTORY.replace("            for p in", "\t\t\tfor p in"))
    assert len(raised.value.diagnostics) == 1


def test_a_file_that_is_not_utf8_is_named(tmp_path):
    (tmp_path / "wide.vhd").write_text(INVENTORY, encoding="utf-16")
    with pytest.raises(vhd.DataError, match="not UTF-8"):
        vhd.load(tmp_path / "wide.vhd")


def test_a_cell_in_a_message_is_not_shown_as_braces():
    with pytest.raises(vhd.CompileError, match="not a placeholder"):
        vhd.loads(INVENTORY.replace("{truck} units", "{stock[p]} units"))
