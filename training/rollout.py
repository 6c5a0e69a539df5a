"""One episode as one sequence of tokens, which only ever grows."""

from collections import Counter
from collections.abc import Sequence

from vhd.compiler.errors import DataError
from vhd.runtime.episode import Episode
from vhd.runtime.instance import Instance
from vhd.training.chat import Call, Chat
from vhd.training.recipe import Play

ENDINGS = ("finished", "out_of_turns", "out_of_calls", "out_of_tokens", "abandoned", "bad_answer")
REMINDER = "No tool call could be read. The episode is not over: call a tool."


def opening(instance: Instance, chat: Chat, play: Play) -> list[int]:
    """The prompt's ids, which all rollouts of an instance share."""
    episode = instance.play(play.form)
    ids = chat.prompt(play.system, episode.prompt, episode.tools)
    if len(ids) >= play.context_tokens:
        raise DataError(
            f"the prompt of {instance.id or instance.family} takes {len(ids):,} tokens, which "
            f"leaves no room to play: raise play.context_tokens from {play.context_tokens:,}"
        )
    return ids


class Rollout:
    def __init__(
        self, episode: Episode, prompt: list[int], chat: Chat, play: Play, most: int | None = None
    ) -> None:
        """`most` limits the tokens after the prompt, the model's and the environment's together."""
        self.episode, self.prompt = episode, prompt
        self._chat, self._play = chat, play
        self._limit = min(play.context_tokens - len(prompt), most or play.context_tokens)
        self.ids: list[int] = []
        self.mask: list[int] = []  # 1 on the model's own tokens
        self.logprobs: list[float | None] = []
        self.counts = Counter[str]()
        self.ending: str | None = None
        self._replies: list[int] = []  # joined with the next turn, so that none ends a sequence
        self._silences = 0

    @property
    def context(self) -> list[int]:
        return self.prompt + self.ids + self._replies

    @property
    def room(self) -> int:
        """The most tokens that the next turn may take."""
        return min(self._play.turn_tokens, self._limit - len(self.ids) - len(self._replies))

    def take(
        self, turn: list[int], stops: Sequence[int], logprobs: Sequence[float | None] = ()
    ) -> None:
        """Plays one turn of the model's. It is whole if it ends in one of `stops`."""
        turn = turn[: self.room]
        self.ids += self._replies + turn
        self.mask += [0] * len(self._replies) + [1] * len(turn)
        self.logprobs += [*[0.0] * len(self._replies), *logprobs[: len(turn)]]
        self._replies = []
        self.counts["turns"] += 1
        if not turn or turn[-1] not in stops:
            return self._end("out_of_tokens")
        episode = self.episode
        text, calls = self._chat.read(turn, episode.tools)
        replies = [(call[0], self._call(call)) for call in calls if not episode.done]
        self._silences = 0 if calls else self._silences + 1
        if not calls and episode.form == "written":
            episode.answer(text)
        elif not calls:
            self.counts["unreadable_turns"] += 1
            if self._silences > self._play.reminders:
                episode.close()
            replies = [("error", REMINDER)]
        if episode.error:
            raise episode.error
        if episode.ending:
            return self._end(episode.ending)
        self._replies = self._chat.replies(replies, turn[-1])
        if self.room <= 0:
            self._end("out_of_tokens")

    def _call(self, call: Call) -> str:
        turns_left = self.episode.turns_left
        reply = self.episode.call(*call)
        if not reply.ok:
            spent = self.episode.turns_left < turns_left
            self.counts["refused_calls" if spent else "malformed_calls"] += 1
        return reply.text

    def _end(self, ending: str) -> None:
        self.ending = ending
        self.episode.close()

    def measures(self) -> dict[str, float]:
        episode = self.episode
        score = episode.reward or 0.0
        counted = ("turns", "refused_calls", "malformed_calls", "unreadable_turns")
        return {
            "score": score,
            f"score/{episode.instance.family}": score,
            "episodes/probes": episode.probes.total(),
            **{f"episodes/{name}": self.counts[name] for name in counted},
            **{f"endings/{ending}": float(ending == self.ending) for ending in ENDINGS},
        }
