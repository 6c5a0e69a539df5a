"""A Gymnasium environment whose observations and actions are text."""

import string
from copy import deepcopy
from os import PathLike
from pathlib import Path
from typing import Any

import gymnasium

from vhd.compiler.errors import DataError
from vhd.compiler.support.values import unwrapped
from vhd.runtime.datasets.manifest import MANIFEST
from vhd.runtime.datasets.reading import Dataset, open_dataset
from vhd.runtime.episode import Episode
from vhd.runtime.evaluation.jobs import environments
from vhd.runtime.family import Family, load
from vhd.runtime.instance import Instance
from vhd.runtime.plans import read_plan

ENVIRONMENT_ID = "vhd-play-v0"
HOW_TO_CALL = 'Send a call as JSON: {"name": TOOL, "arguments": {…}}'


class AnyText(gymnasium.Space[str]):
    """Every string. Gymnasium's own `Text` is bound to a length and a set of characters."""

    def sample(self, mask: Any = None, probability: Any = None) -> str:
        return "".join(self.np_random.choice(list(string.printable), 64))

    def contains(self, x: Any) -> bool:
        return isinstance(x, str)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, AnyText)

    @property
    def is_np_flattenable(self) -> bool:
        return False


class EpisodeEnv(gymnasium.Env[str, str]):
    """An action is a tool call as JSON, or a list of them. The reward comes on the last step.

    `source` is a dataset, or a family from which each reset draws a new instance.
    """

    def __init__(
        self,
        source: Dataset | Family | str | PathLike[str],
        form: str = "agentic",
        split: str | None = None,
        level: str | None = None,
    ) -> None:
        if not isinstance(source, Dataset | Family):
            source = open_dataset(source) if (Path(source) / MANIFEST).is_file() else load(source)
        if level if isinstance(source, Dataset) else split:
            raise DataError("`split` is for a dataset, and `level` for a family")
        self._source, self._form, self._level = source, form, level
        if isinstance(source, Dataset):
            self._ids = [each.id for each in environments(source, [split] if split else [])]
        self._episode: Episode | None = None
        self.observation_space, self.action_space = AnyText(), AnyText()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[str, dict[str, Any]]:
        """Gives the prompt, and the tools in `info`. `options={"id": …}` picks from a dataset."""
        super().reset(seed=seed)
        instance = self._instance(dict(options or {}))
        self._episode = episode = instance.play(self._form)
        return episode.prompt, {"id": instance.id, "tools": deepcopy(episode.tools)}

    def step(self, action: str) -> tuple[str, float, bool, bool, dict[str, Any]]:
        episode = self._episode
        if episode is None or episode.done:
            raise gymnasium.error.ResetNeeded("call `reset` to start an episode")
        tools = [tool["function"]["name"] for tool in episode.tools]
        calls = read_plan(unwrapped(action), tools)
        if self._form == "written" and not (calls and all(name in tools for name, _ in calls)):
            replies = [episode.answer(action)]
        else:  # text with no call in it is answered, and counted, as a call of an unknown tool
            replies = [episode.call(*call) for call in calls or [("", None)]]
        texts = [reply.text for reply in replies] + [HOW_TO_CALL] * (not calls and not episode.done)
        if episode.error:
            raise episode.error
        info = {"ok": all(reply.ok for reply in replies), "ending": episode.ending}
        # The turns left are observed, so running out of them ends the task and truncates nothing.
        return "\n".join(texts), episode.reward or 0.0, episode.done, False, info

    def _instance(self, options: dict[str, Any]) -> Instance:
        source = self._source
        if options.keys() - ({"id"} if isinstance(source, Dataset) else set()):
            raise DataError(f"the only option is `id`, for a dataset; got {', '.join(options)}")
        if isinstance(source, Family):
            return source.sample(int.from_bytes(self.np_random.bytes(16)), self._level)
        return source[options.get("id", self._ids[self.np_random.integers(len(self._ids))])]


gymnasium.register(ENVIRONMENT_ID, f"{__name__}:{EpisodeEnv.__name__}")
