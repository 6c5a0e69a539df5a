"""An episode and its chat messages. Models, reference players, MCP and replay all play this way."""

import asyncio
import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from attrs import asdict

from vhd.compiler.errors import OptimumBeaten
from vhd.runtime.episode import Reply
from vhd.runtime.evaluation.jobs import Job
from vhd.runtime.evaluation.records import Record
from vhd.runtime.instance import Instance
from vhd.runtime.journal import Row
from vhd.runtime.messages import Message


def text_message(text: str) -> Message:
    return {"role": "assistant", "content": text}


class Exchange(NamedTuple):
    call: dict[str, Any] | None  # None for the answer of the written form
    reply: Reply


class Transcript:
    def __init__(self, instance: Instance, form: str, replaying: bool = False) -> None:
        self.episode, self._replaying = instance.play(form), replaying
        self.python_tool = instance.presentation.name_of("python")
        self.messages: list[Message] = [{"role": "user", "content": self.episode.prompt}]
        self.turns = self.calls = self.failed_calls = self.cut_short = 0
        self.prompt_tokens: int | None = None
        self.completion_tokens: int | None = None
        self._ending: str | None = None  # where it was not the episode that ended play
        self._error: str | None = None

    @property
    def ending(self) -> str | None:
        return self._ending or self.episode.ending

    @property
    def reward(self) -> float | None:
        return None if self._error else self.episode.reward

    def stop(self, ending: str, error: str | None = None) -> None:
        """Ends play from outside. It then scores 0, or with an error has no score."""
        if not self.ending:
            self._ending, self._error = ending, error
            self.episode.close()

    def message_for(self, name: str, arguments: object) -> Message:
        """The assistant's message that makes one call."""
        function = {"name": name, "arguments": json.dumps(arguments, ensure_ascii=False)}
        call = {"id": f"call_{self.calls}", "type": "function", "function": function}
        return text_message("") | {"tool_calls": [call]}

    def take_turn(self, message: Message) -> list[Exchange]:
        return list(self.exchanges(message))

    async def take_turn_async(self, message: Message) -> list[Exchange]:
        """Python can run for seconds, so a turn that calls it is kept off the event loop."""
        names = (call["function"]["name"].strip() for call in message.get("tool_calls") or ())
        if self.python_tool in names:
            return await asyncio.to_thread(self.take_turn, message)
        return self.take_turn(message)

    def exchanges(self, message: Message) -> Iterator[Exchange]:
        """Plays an assistant's message, one call at a time and in the order written."""
        self.messages.append(message)
        self.turns += 1
        for call in message.get("tool_calls") or ():
            reply = self._reply(call["function"]["name"], call["function"]["arguments"])
            self.calls += 1
            self.failed_calls += not reply.ok
            self.messages.append(
                {"role": "tool", "tool_call_id": call["id"], "content": reply.text}
            )
            yield Exchange(call, reply)
        if self.episode.form == "written" and not message.get("tool_calls"):
            yield Exchange(None, self._reply(None, message["content"]))

    def _reply(self, tool: str | None, sent: str) -> Reply:
        if self._replaying and tool and tool.strip() == self.python_tool:
            sent = "{}"  # Python cannot touch the score, so the call is counted and runs no code
        try:
            return self.episode.answer(sent) if tool is None else self.episode.call(tool, sent)
        except OptimumBeaten as alarm:
            # The alarm quotes the optimum, so only the host is told it.
            self._ending, self._error = "optimum_beaten", str(alarm)
            self.episode.close()
            return Reply(False, {"error": "The environment has failed.", "done": True})

    def row(self, job: Job) -> Row:
        episode, environment = self.episode, job.environment
        assert self.ending
        record = Record(
            id=environment.id,
            family=environment.family,
            split=environment.split,
            level=environment.level,
            form=job.form,
            rollout=job.rollout,
            reward=self.reward,
            unclipped=episode.unclipped,
            objective=episode.objective,
            ending=self.ending,
            error=self._error or (str(episode.error) if episode.error else None),
            turns=self.turns,
            calls=self.calls,
            failed_calls=self.failed_calls,
            probes=episode.probes.total(),
            python_calls=episode.python_calls,
            cut_short=self.cut_short,
            prompt_tokens=self.prompt_tokens,
            completion_tokens=self.completion_tokens,
        )
        return asdict(record) | {"transcript": self.messages}
