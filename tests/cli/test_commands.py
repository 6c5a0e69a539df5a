import json
import os
import subprocess
import sys

import pytest

from tests.helpers import EXAMPLES, example, run
from vhd.cli.terminal import call_text

INVENTORY = EXAMPLES / "inventory.vhd"


def test_solve_gives_json_whose_data_solves_alike(tmp_path):
    drawn = json.loads(run("solve", INVENTORY, "--seed", 7, "--set", "Day=4", "--json").stdout)
    assert drawn["data"] == example("inventory").sample(7, overrides={"Day": 4}).data
    (tmp_path / "data.json").write_text(json.dumps(drawn["data"]), encoding="utf-8-sig")
    again = run("solve", INVENTORY, "--data", tmp_path / "data.json", "--engine", "milp", "--json")
    found = json.loads(again.stdout)
    assert (found["engine"], found["baseline"]) == ("milp", drawn["baseline"])
    assert found["optimum"] == pytest.approx(drawn["optimum"])


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["solve", "inventry"], "did you mean inventory?"),
        (["solve", "missing.vhd"], "cannot read missing.vhd"),
        (["solve", INVENTORY, "--level", "larg"], "did you mean large?"),
        (["solve", INVENTORY, "--set", "Day"], "NAME=VALUE"),
        (["solve", INVENTORY, "--set", "margin=3"], "is an array"),
        (["solve", INVENTORY, "--data", INVENTORY], "not JSON"),
        (["check", "a" * 300], "File name too long"),
        (["play", "envs/inventory.train.jsonl"], "a dataset's folder"),
        (["play", EXAMPLES], "is not a dataset"),
        (["solve", INVENTORY, "--time-limit", "nan"], "--time-limit"),
    ],
)
def test_bad_options_are_named(arguments, named):
    result = run(*arguments)
    assert result.exit_code != 0
    assert named in result.stderr


def test_a_person_plays_and_is_scored():
    plan = example("inventory").sample(3).plan
    lines = ["help", "audit product_1", "order 9 9", *(call_text(*step.values()) for step in plan)]
    result = run("play", INVENTORY, "--seed", 3, typed="\n".join(lines))
    assert "demand[product_1, 6]" in result.stdout
    assert "a list of 3" in result.stdout
    assert "score      1.000" in result.stdout
    assert "score      0.000" in run("play", INVENTORY, "--seed", 3, typed="quit").stdout


def test_compile_keeps_files_that_it_did_not_write(tmp_path):
    (tmp_path / "model.py").write_text("mine")
    assert run("compile", INVENTORY, "-o", tmp_path).exit_code == 1
    assert (tmp_path / "model.py").read_text() == "mine"
    assert [run("compile", INVENTORY, "-o", tmp_path / "out").exit_code for _ in "12"] == [0, 0]
    other = "compile", EXAMPLES / "routing.vhd", "-o", tmp_path / "out"
    assert [run(*other).exit_code, run(*other, "--overwrite").exit_code] == [1, 0]


def test_compile_writes_every_file_though_the_pipe_is_closed(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "vhd", "compile", INVENTORY, "-o", tmp_path]
    result = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, check=False)
    os.close(writer)
    assert not result.stderr
    assert {path.name for path in tmp_path.iterdir()} == set(example("inventory").artifacts.files)


def test_an_import_that_finds_no_reply_says_so(tmp_path):
    (tmp_path / "inventory-agriculture.json").write_text("{}")
    options = "--model", "m", "-o", tmp_path / "skins", "--import-replies", tmp_path
    assert "ID.reply.json" in run("dress", INVENTORY, "-n", 1, *options).stderr
