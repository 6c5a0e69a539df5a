"""The paper's audit: the optimal, default and idle paths, twice each, here in every form."""

import json
from collections.abc import Iterator, Sequence

from vhd.compiler.support.numbers import equal
from vhd.runtime.episode import FORMS, Episode
from vhd.runtime.instance import Instance
from vhd.runtime.players import player_steps
from vhd.runtime.problem import Step


def played(
    instance: Instance, steps: Sequence[Step], form: str = "agentic"
) -> tuple[Episode, list[str]]:
    """The closed episode, and its replies."""
    episode = instance.play(form)
    if form == "written":
        replies = [episode.answer(json.dumps(steps)).text]
    else:
        replies = [episode.call(*call).text for step in steps for call in episode.calls_for(step)]
    episode.close()
    if episode.error:
        raise episode.error
    return episode, replies


def path_faults(instance: Instance) -> Iterator[str]:
    expected = {
        "optimal": (instance.optimum, 1.0),
        "default": (instance.baseline, 0.0),
        "idle": (None, 0.0),
    }
    for path, (objective, reward) in expected.items():
        steps = player_steps(path, instance)
        for form in FORMS:
            (episode, replies), (again, repeated) = (played(instance, steps, form) for _ in "12")
            reached, which = episode.objective, f"in the {form} form, the {path} path"
            alike = (
                reached is objective if None in (reached, objective) else equal(reached, objective)
            )
            if not alike or episode.reward != reward:
                yield (
                    f"{which} ends with objective {reached} and reward {episode.reward}, "
                    f"not {objective} and {reward}"
                )
            elif (replies, episode.prompt, reward) != (repeated, again.prompt, again.reward):
                yield f"{which} does not go the same way twice"
