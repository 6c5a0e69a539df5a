"""Faults that users of other environment libraries report, and that must not happen here.

The rest are tested beside the code that prevents them:

- ground truth that leaks: `language/test_information_flow.py`, `serving/test_mcp.py`
- a dropped seed: `runtime/test_datasets.py`, `serving/test_gym.py`
- rollouts that corrupt each other or fill a server: `serving/`
- endless retries in a generator: `runtime/test_sampling.py`
- a diff that flags a refactor or misses a break: `review/test_mutation.py`
"""

import json
from itertools import permutations

import pytest

import vhd
from tests.helpers import EXAMPLE_NAMES, example, played, spec, twins
from tests.setter.wardrobe import LAYOUTS, skin_of, written

ERRANDS = """
    family errands
    set Errand = 4
    visible param pay[Errand]: real = [0.1, 0.2, 0.3, 0.05]
    visible state done[Errand]: bool = false
    visible total earned
    maximize earned
    turns 3
    play:
        repeat 3:
            action run(e: Errand):
                require not done[e] "done already"
                done[e] = true
                earned += pay[e]
            default run(e = argmin(pay[k] for k in Errand if not done[k]))
"""


def outcome(instance, form, plan):
    episode = instance.play(form)
    if form == "written":
        episode.answer(json.dumps(plan))
        return episode
    return played(episode, plan)


@pytest.mark.parametrize("form", ["agentic", "informed", "written"])
@pytest.mark.parametrize("engine", ["dp", "milp"])
def test_every_plan_that_ties_the_optimum_scores_1(engine, form):
    instance, sums = spec(ERRANDS).solve({}, engine), set()
    for order in permutations([1, 2, 3, 4], 3):
        plan = [{"action": "run", "args": {"e": f"errand_{k}"}} for k in order]
        episode = outcome(instance, form, plan)
        assert (episode.reward == 1) == (4 not in order)
        sums |= {episode.objective} if episode.reward == 1 else set()
    assert len(sums) > 1  # the ties differ by round-off


@pytest.mark.parametrize(
    ("old", "new", "stated"),
    [
        ("maximize sales - costs", "maximize sales - 37 * costs", "37"),
        ("<= truck", "<= truck + 37", "37"),
    ],
)
@pytest.mark.parametrize("form", ["agentic", "written"])
def test_the_prompt_follows_the_scorer_though_a_models_prose_does_not(old, new, stated, form):
    family = example("inventory")
    edited, skin = vhd.loads(family.source.replace(old, new)), skin_of(family, written())
    data = family.sample(1).data
    for wear in (lambda each: each, lambda each: each.dressed(skin, LAYOUTS[0])):
        before, after = (wear(each.solve(data)).play(form).prompt for each in (family, edited))
        assert after.count(stated) > before.count(stated)


@pytest.mark.parametrize("name", EXAMPLE_NAMES)
def test_doing_nothing_scores_0(name):
    instance = example(name).sample(1)
    for plan in ([], instance.plan[:-1]):
        episode = played(instance.play(), plan)
        episode.close()
        assert (episode.ending, episode.reward) == ("abandoned", 0)


@pytest.mark.parametrize("amount", [-1, 1e15, 1e308, float("nan"), float("inf"), "-inf", "", None])
@pytest.mark.parametrize("name", ["inventory", "lp_allocation", "qp_allocation"])
def test_an_absurd_quantity_is_refused_and_changes_nothing(name, amount):
    instance = example(name).sample(1)
    episode, step = instance.play(), instance.plan[0]
    [(argument, cells)] = step["args"].items()
    before = episode.call("get_status")
    reply = episode.call(step["action"], {argument: [amount, *cells[1:]]})
    assert not reply.ok and f"`{argument}[" in reply.text
    assert episode.call("get_status") == before
    assert played(episode, instance.plan).reward == 1


@pytest.mark.parametrize("sent", ["", "{}", None, '""'])
def test_no_arguments_may_be_sent_as_an_empty_string(sent):
    assert example("inventory").sample(1).play().call("get_status", sent).ok


@pytest.mark.parametrize("name", EXAMPLE_NAMES)
def test_no_schema_in_any_layout_has_a_choice_of_types(name):
    instance = example(name).sample(1)
    for layout in LAYOUTS:
        schemas = json.dumps(instance.dressed(None, layout).play().tools)
        assert not [word for word in ('"anyOf"', '"oneOf"', '"type": [') if word in schemas]


@pytest.mark.parametrize("name", EXAMPLE_NAMES)
def test_no_layout_shows_a_hidden_value_before_a_call_earns_it(name):
    instance, twin = twins(name)

    def free_sights(episode):
        names = [tool["function"]["name"] for tool in episode.tools]
        return episode.prompt, episode.tools, [episode.call(name, "[").text for name in names]

    for layout in LAYOUTS:
        ours, theirs = (free_sights(each.dressed(None, layout).play()) for each in (instance, twin))
        assert ours == theirs
