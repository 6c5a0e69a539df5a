"""A model behind a server plays episodes, many at a time."""

from collections.abc import Callable, Iterable
from typing import Any

from attrs import asdict, frozen

from vhd.runtime.datasets.reading import Dataset
from vhd.runtime.evaluation.jobs import Job
from vhd.runtime.evaluation.records import SERVER_ERROR
from vhd.runtime.evaluation.transcripts import Transcript
from vhd.runtime.journal import Row
from vhd.runtime.messages import Completion
from vhd.runtime.model_server import ContextOverflow, ModelServer, ServerError

REMINDER = "The episode is not over. Continue by calling a tool."
REMINDERS = 2  # in a row; at the next message without a call, the model has left


@frozen
class Caps:
    """The paper's."""

    max_turns: int = 1000
    turn_tokens: int = 16_384
    episode_tokens: int = 120_000  # written by the model
    context_tokens: int = 65_536


class ModelPlayer:
    def __init__(
        self, server: ModelServer, caps: Caps | None = None, seed: int | None = None
    ) -> None:
        self.server, self.caps, self.seed = server, caps or Caps(), seed
        self.name = server.model
        self.settings: dict[str, Any] = {**asdict(self.caps), **server.options, "seed": seed}

    def play(self, dataset: Dataset, jobs: Iterable[Job], keep: Callable[[Row], None]) -> None:
        async def play_one(job: Job) -> None:
            transcript = Transcript(dataset[job.environment.id], job.form)
            try:
                await self._converse(job, transcript)
            except ServerError as error:
                transcript.stop(SERVER_ERROR, str(error))
                keep(transcript.row(job))
                raise
            keep(transcript.row(job))

        self.server.work_through(jobs, play_one)

    async def _converse(self, job: Job, transcript: Transcript) -> None:
        caps, context, reminders = self.caps, 0, 0
        while not transcript.ending:
            left = caps.episode_tokens - (transcript.completion_tokens or 0)
            if transcript.turns >= caps.max_turns:
                return transcript.stop("out_of_messages")
            if left <= 0:
                return transcript.stop("out_of_tokens")
            if reminders:
                transcript.messages.append({"role": "user", "content": REMINDER})
            try:
                # The last prompt is part of this one, so the cap never falls below the room left.
                room = max(1, caps.context_tokens - context)
                completion = await self._ask(job, transcript, min(caps.turn_tokens, left, room))
            except ContextOverflow as overflow:
                if transcript.turns:
                    return transcript.stop("out_of_context")
                raise ServerError(f"the opening prompt does not fit: {overflow}") from None
            context, message = completion.prompt_tokens or 0, completion.message
            if context + (completion.completion_tokens or 0) > caps.context_tokens:
                # A server whose context ends at the cap would not have written this turn.
                return transcript.stop("out_of_context")
            await transcript.take_turn_async(message)
            reminders = 0 if "tool_calls" in message else reminders + 1
            if reminders > REMINDERS:
                transcript.stop("out_of_tokens" if completion.cut_short else "abandoned")

    async def _ask(self, job: Job, transcript: Transcript, max_tokens: int) -> Completion:
        completion = await self.server.complete(
            transcript.messages,
            tools=transcript.episode.tools,
            max_tokens=max_tokens,
            seed=None if self.seed is None else job.seed(self.seed, transcript.turns),
        )
        read, written = completion.prompt_tokens, completion.completion_tokens
        transcript.cut_short += completion.cut_short
        if read:
            transcript.prompt_tokens = (transcript.prompt_tokens or 0) + read
        if written:
            transcript.completion_tokens = (transcript.completion_tokens or 0) + written
        if read and read >= self.caps.context_tokens:
            raise ContextOverflow(f"{read:,} tokens, where the cap is {self.caps.context_tokens:,}")
        return completion
