import pytest

import vhd
from tests.audit.specs import doors, trap
from tests.helpers import EXAMPLES, example, run
from vhd.cli.terminal import call_text, typed_call

TOOLS = {
    "go": {"n": "array", "at": "string"},
    "edit": {"qty": "object"},
    "pick": {"items": "array"},
    "say": {"text": "string"},
}


@pytest.mark.parametrize(
    ("line", "arguments"),
    [
        ("go n=[1, 2] at=x", {"n": ["1", "2"], "at": "x"}),
        ("go(at = x, n = [1,2])", {"n": ["1", "2"], "at": "x"}),
        ('go [1 2] "x: y"', {"n": ["1", "2"], "at": "x: y"}),
        ('go {"n": [1, 2], "at": "x"}', {"n": ["1", "2"], "at": "x"}),
        ("edit qty={a: 1, 'b c' = 2}", {"qty": {"a": "1", "b c": "2"}}),
        ("edit {a: 1}", {"qty": {"a": "1"}}),
        ("pick a", {"items": ["a"]}),
        ("pick a b", {"items": ["a", "b"]}),
        ("pick []", {"items": []}),
        ('say print([1, 2], end="")', {"text": 'print([1, 2], end="")'}),
        ("say text=Old Mill", {"text": "Old Mill"}),
    ],
)
def test_a_call_can_be_typed_in_several_ways(line, arguments):
    assert typed_call(line, TOOLS) == (line.replace("(", " ").split()[0], arguments)


@pytest.mark.parametrize("line", ["walk " + "[" * 5000, "walk ]]} = :", "walk {", 'walk "\\', "="])
def test_nonsense_costs_no_turn(tmp_path, line):
    (tmp_path / "trap.vhd").write_text(trap().source)
    assert "turns left: 6" in run("play", tmp_path / "trap.vhd", typed=line).stdout


def test_regrets_are_shown_afterwards(tmp_path):
    (tmp_path / "trap.vhd").write_text(trap().source)

    def last_lines(typed):
        output = run("play", tmp_path / "trap.vhd", typed=typed).stdout
        return [" ".join(line.split()) for line in output.partition("gave up\n")[2].splitlines()]

    assert last_lines("look\nwalk 2\nwalk 2\nwalk 1") == [
        "1 3 walk n=2",
        "best: walk n=1",
        "2 0 walk n=2",
        "3 0 walk n=1",
        "0.5 spent on probes",
    ]
    assert last_lines("walk 0\nwalk 2") == ["1 dead end walk n=0", "best: walk n=1", "2 - walk n=2"]


def test_a_reference_player_can_be_watched():
    output = run("play", EXAMPLES / "inventory.vhd", "--seed", 1, "--watch", "probing").stdout
    assert "> audit p=product_1" in output
    assert "score      1.000" in output


def test_a_watched_player_knows_what_its_form_shows():
    words = "play", EXAMPLES / "inventory.vhd", "--seed", 1, "--watch", "blind"
    assert "score      1.000" not in run(*words).stdout
    assert "score      1.000" in run(*words, "--form", "informed").stdout


def test_a_watched_player_knows_the_level_of_a_dataset(tmp_path):
    more = """hidden param lucky: Door = first(Door)
    level moved: lucky = last(Door)"""
    source = doors(more).source.replace("won += prize[d]", "won += 900 * (d == lucky)")
    vhd.generate([vhd.loads(source)], 1, tmp_path, seed=1, level="moved", plain=True)
    assert "score      1.000" in run("play", tmp_path, "--watch", "blind").stdout


def test_every_dress_of_a_dataset_can_be_played_by_typing(tmp_path):
    names = "inventory", "knapsack", "routing"
    dataset = vhd.generate([example(name).path for name in names], 5, tmp_path, seed=1)
    for instance in dataset:
        assert instance.layout
        episode = instance.play()
        lines = [call_text(*call) for step in instance.plan for call in episode.calls_for(step)]
        result = run("play", tmp_path, "--id", instance.id, typed="\n".join(lines))
        assert "score      1.000" in result.stdout, lines
