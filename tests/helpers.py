from functools import cache
from pathlib import Path
from textwrap import dedent

from click.testing import CliRunner

import vhd
from vhd.cli import main

ROOT = Path(__file__).parents[1]
EXAMPLES = ROOT / "tests" / "examples"
EXAMPLE_NAMES = sorted(path.stem for path in EXAMPLES.glob("*.vhd"))


@cache
def example(name):
    return vhd.load(EXAMPLES / f"{name}.vhd")


def spec(text):
    return vhd.loads(dedent(text).lstrip("\n"))


def played(episode, plan):
    for step in plan:
        for call in episode.calls_for(step):
            reply = episode.call(*call)
            assert reply.ok, reply.text
    return episode


def run(*arguments, typed=None):
    """Runs the command line in this process. A traceback fails the test."""
    words = [str(argument) for argument in arguments]
    return CliRunner().invoke(main, words, input=typed, catch_exceptions=False)
