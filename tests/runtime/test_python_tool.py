import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.helpers import example, played
from vhd.runtime import sandbox


@pytest.fixture(scope="module")
def instance():
    return example("inventory").sample(seed=1)


def python(episode, code):
    return episode.call("python", {"code": code})


@pytest.mark.parametrize("form", ["agentic", "informed", "written"])
def test_python_is_free_and_keeps_its_variables(instance, form):
    episode = instance.play(form)
    turns = episode.turns_left
    assert python(episode, "x = 6\ndef f(y): return x * y\nprint('a')").data["output"] == "a\n"
    assert "ZeroDivisionError" in python(episode, "1 / 0").data["error"]
    assert "SyntaxError" in python(episode, "1 +").data["error"]
    assert python(episode, "f(7)").data["output"] == "42\n"
    assert python(episode, "```python\nclass A: pass\nA()\n```").ok
    assert (episode.turns_left, episode.python_calls) == (turns, 5)
    assert "NameError" in python(instance.play(form), "x").text
    assert played(episode, instance.plan).reward == 1


def test_python_reaches_neither_the_episode_nor_files(instance, tmp_path):
    path = tmp_path / "mine.txt"
    path.write_text("private")
    for code in ["demand", "order([1, 1, 1])", "import vhd", "import socket"]:
        assert not python(instance.play(), code).ok
    for code in [f"open({str(path)!r}).read()", f"open({str(path)!r}, 'w').write('x')"]:
        assert "PermissionError" in python(instance.play(), code).text
    assert path.read_text() == "private"


def test_time_memory_and_output_are_limited(instance, monkeypatch):
    monkeypatch.setattr(sandbox, "SECONDS", 0.3)
    episode = instance.play()
    python(episode, "x = 5")
    assert "TimeoutError" in python(episode, "x = 6\nwhile True: pass").text
    assert "MemoryError" in python(episode, "a = [0] * 10**9").text
    assert not python(episode, "a = [0]\nfor _ in range(60): a = [a, a]\na").ok
    assert len(python(episode, "print('x' * 10**6)").text) < sandbox.MAX_OUTPUT + 200
    assert "too large" in python(episode, "big = list(range(10**6))").text
    assert python(episode, "x").data["output"] == "5\n"


def test_the_description_is_true(instance):
    has, lacks = re.search(r"it has (.*), but no (.*), no `", sandbox.DESCRIPTION).groups()
    episode = instance.play()
    for listed, works in ((has, True), (lacks, False)):
        for module in re.split(", | and | or ", listed):
            assert python(episode, f"import {module}").ok == works
    for code in ["def f(): yield 1", "d = {1: 2}\ndel d[1]", "max(d := {1: 2}, key=d.get)"]:
        assert not python(episode, code).ok


def test_episodes_in_threads_do_not_meet_and_repeat_themselves(instance):
    def play(number):
        episode = instance.play()
        python(episode, f"import random\nmine = {number}")
        return python(episode, "print(mine, random.random())").data["output"].split()

    with ThreadPoolExecutor(8) as pool:
        numbers, draws = zip(*pool.map(play, range(24)))
    assert list(map(int, numbers)) == list(range(24))
    assert len(set(draws)) == 1
