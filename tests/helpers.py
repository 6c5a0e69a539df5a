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


def twins(name):
    """Two instances of an example that differ only in what has not been shown as play starts."""
    family = example(name)
    instance, other = family.sample(1), family.sample(2).data
    hidden = [key for key, about in family.interface["params"].items() if not about["visible"]]
    if name == "stopping":  # its first offer is shown before any call
        other["offer"][0] = instance.data["offer"][0]
    twin = family.solve(instance.data | {key: other[key] for key in hidden})
    assert twin.optimum != instance.optimum
    return instance, twin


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
