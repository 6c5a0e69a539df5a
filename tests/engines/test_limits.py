"""Input past a limit is refused, with its line, by a process that has little memory or time."""

import os
import subprocess
import sys

import pytest

from tests.helpers import ROOT

resource = pytest.importorskip("resource")

SPEC = """family big
set Item = {size}
{declaration}
visible state s: int = 3
visible total gain
maximize gain + s
turns 1000000000
play:
    repeat {rounds}:
        action go({argument}):
            gain += 1
            {statement}
        default go({default})
"""
PLAIN = {
    "size": 2,
    "declaration": "",
    "rounds": 1,
    "argument": "n: int in 0..1",
    "statement": "gain += 1",
    "default": "n = 0",
}
WIDE = {"size": 90_000}
EXCESSES = {
    "a set": {"size": "10 ** 9"},
    "a param": WIDE | {"declaration": "visible param p[Item, Item]: int = 1"},
    "a param's work": WIDE | {"declaration": "visible param p[Item]: int = sum(1 for j in Item)"},
    "state": WIDE | {"declaration": "visible state t[Item, Item]: int = 0"},
    "an argument": WIDE | {"argument": "n[Item, Item]: bool", "default": "n = false"},
    "a generator": WIDE | {"statement": "gain += sum(n for i in Item for j in Item)"},
    "a repeat": {"rounds": "10 ** 8"},
    "a product": {"rounds": 60, "statement": "s = s * s"},
    "a product through a local": {"rounds": 60, "statement": "let t = s * s\n            s = t"},
    "a power": {"statement": "s = s ** 10 ** 9"},
}


def confine():
    resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))


@pytest.mark.parametrize("excess", EXCESSES)
def test_it_is_refused_under_a_cap(excess, tmp_path):
    (tmp_path / "big.vhd").write_text(SPEC.format(**PLAIN | EXCESSES[excess]))
    run = subprocess.run(
        [sys.executable, "-m", "vhd", "solve", "big.vhd"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(ROOT), "OPENBLAS_NUM_THREADS": "1"},
        preexec_fn=confine,
        capture_output=True,
        text=True,
    )
    assert run.returncode == 1
    assert run.stderr.startswith("big.vhd:"), run.stderr
