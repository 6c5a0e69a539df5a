import json

import pytest

from tests.helpers import EXAMPLES
from tests.scripted_model import answer_of, calls_of, python_tool
from vhd import DataError
from vhd.runtime.episode import FORMS

gymnasium = pytest.importorskip("gymnasium")


def make(source, **options):
    return gymnasium.make("vhd.serving.gym:vhd-play-v0", source=source, **options)


def action(name, arguments):
    return json.dumps({"name": name, "arguments": arguments})


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("form", FORMS)
def test_it_passes_check_env(dataset, form):
    from gymnasium.utils.env_checker import check_env

    for source in (dataset.folder, EXAMPLES / "knapsack.vhd"):
        check_env(make(source, form=form).unwrapped)


@pytest.mark.parametrize("player", ["optimal", "random"])
def test_the_same_calls_give_the_same_replies_and_score(dataset, player):
    env = make(dataset)
    for instance in dataset:
        episode, (prompt, info) = instance.play(), env.reset(options={"id": instance.id})
        assert (prompt, info["tools"]) == (episode.prompt, episode.tools)
        for call in [("nothing", {}), *calls_of(instance, player)]:
            observed, reward, terminated, truncated, _ = env.step(action(*call))
            assert observed == episode.call(*call).text
            assert (reward, terminated, truncated) == (episode.reward, episode.done, False)
        assert terminated
        with pytest.raises(gymnasium.error.ResetNeeded):
            env.step("")


def test_the_written_form_takes_python_and_then_an_answer(dataset):
    env, instance = make(dataset, form="written"), dataset[0]
    env.reset(options={"id": instance.id})
    observed, _, terminated, _, _ = env.step(action(python_tool(instance), {"code": "'é)' * 2"}))
    assert "é)é)" in observed and observed in env.observation_space and not terminated
    assert env.step(answer_of(instance))[1:3] == (1, True)


def test_it_can_be_vectorized(dataset):
    envs = gymnasium.make_vec("vhd.serving.gym:vhd-play-v0", 2, source=dataset)
    prompts, _ = envs.reset(seed=0)
    observed, *_, info = envs.step(("no call", "none"))
    assert len(prompts) == 2 and not info["ok"].any() and "Send a call as JSON" in observed[0]


def test_options_that_would_be_ignored_are_refused(dataset):
    with pytest.raises(DataError, match="`level` for a family"):
        make(dataset, level="large")
    with pytest.raises(DataError, match="got seed"):
        make(dataset).reset(options={"seed": 1})
