"""A stand-in for a model: it knows a dataset's prompts, and makes a reference player's calls."""

import json

from tests.helpers import EXAMPLES, played
from tests.mock_server import says
from vhd import generate
from vhd.runtime.episode import FORMS
from vhd.runtime.players import player_steps


def small_dataset(folder, count=3, seed=1):
    return generate(
        [EXAMPLES / "knapsack.vhd", EXAMPLES / "inventory.vhd"], count, folder, seed=seed
    )


def calls_of(instance, player="optimal", form="agentic", seed=0):
    episode, calls = instance.play(form), []
    for step in player_steps(player, instance, seed):
        calls += episode.calls_for(step)
        played(episode, [step])
    return calls


def answer_of(instance, player="optimal"):
    plan = [{"action": name, "args": sent} for name, sent in calls_of(instance, player, "written")]
    return f"My plan:\n```json\n{json.dumps(plan)}\n```"


def python_tool(instance):
    return instance.play("written").tools[0]["function"]["name"]


def turn_of(request):
    return sum(message["role"] == "assistant" for message in request["messages"])


class ScriptedModel:
    """Answers a `MockServer`'s requests, with `at_once` calls in each turn."""

    def __init__(self, dataset, player="optimal", at_once=1, forms=FORMS):
        self.instances, self.turns = {}, {}
        for instance in dataset:
            for form in forms:
                prompt = instance.play(form).prompt
                self.instances[prompt] = instance
                if form == "written":
                    self.turns[prompt] = [says(answer_of(instance, player))]
                else:
                    calls = calls_of(instance, player, form)
                    starts = range(0, len(calls), at_once)
                    self.turns[prompt] = [says(calls=calls[k : k + at_once]) for k in starts]

    def instance(self, request):
        return self.instances[request["messages"][0]["content"]]

    def __call__(self, request, turns_spent=0):
        return self.turns[request["messages"][0]["content"]][turn_of(request) - turns_spent]
