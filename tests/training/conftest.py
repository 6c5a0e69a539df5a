import pytest

import vhd
from tests.helpers import ROOT, spec

# Its tools are not those of crates.vhd, it has levels, and a call can be refused.
DOORS = """
    family doors
    ordered set Round = 1
    level two: Round = 2
    level three: Round = 3
    set Door = {left, right}
    hidden param prize[Round, Door]: int = randint(0, 1)
    visible total won
    maximize won
    turns 2 * len(Round) + 1
    probe listen(r: Round):
        reveal prize[r, :]
    play:
        for t in Round:
            action open(door: Door, force: int in 0..1):
                require force == 0 "the door is not locked"
                won += prize[t, door]
            default open(door = left, force = 0)
"""


@pytest.fixture(scope="session")
def families():
    return [vhd.load(ROOT / "recipes" / "crates.vhd"), spec(DOORS)]


@pytest.fixture(scope="session")
def plain(families, tmp_path_factory):
    return vhd.generate(families, 20, tmp_path_factory.mktemp("plain"), seed=1, plain=True)


@pytest.fixture(scope="session")
def dressed(families, tmp_path_factory):
    specs = [*families, "inventory"]
    return vhd.generate(specs, 4, tmp_path_factory.mktemp("dressed"), seed=1)


@pytest.fixture(scope="session")
def model(plain, tmp_path_factory):
    """A tiny model that has had a short warm start, so that it makes good calls and bad ones."""
    from tests.training.helpers import recipe_for, started

    sft = {"max_steps": 60, "learning_rate": 1e-2, "activation_checkpointing": False}
    recipe = recipe_for(
        plain,
        {"tiny": {"layers": 1, "width": 32, "vocabulary": 2000}},
        tmp_path_factory.mktemp("model"),
        warm_start={"episodes": 36, "sft": sft},
    )
    return started(recipe)
