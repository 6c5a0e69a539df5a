"""The episodes that a server holds. Only its host opens them; a player is given one id."""

import asyncio
import secrets
import time
from collections import Counter
from collections.abc import Callable

from attrs import define, field

from vhd.compiler.errors import VhdError
from vhd.runtime.datasets.reading import Dataset
from vhd.runtime.episode import Reply
from vhd.runtime.evaluation.jobs import Job, environments
from vhd.runtime.evaluation.transcripts import Transcript
from vhd.runtime.evaluation.writing import RunWriter
from vhd.runtime.journal import Row
from vhd.runtime.messages import Message

MAX_EPISODES = 1024
IDLE_SECONDS = 1800.0


class Full(VhdError):
    """As many episodes are open as the server allows."""


class Gone(VhdError):
    """No such episode is held."""


@define
class Session:
    id: str
    job: Job
    transcript: Transcript
    last_used: float
    turn: asyncio.Lock = field(factory=asyncio.Lock)  # calls sent together run in order


class Sessions:
    def __init__(
        self,
        dataset: Dataset,
        form: str = "agentic",
        max_episodes: int = MAX_EPISODES,
        idle_seconds: float = IDLE_SECONDS,
        run: RunWriter | None = None,
        on_end: Callable[[Row], None] = lambda row: None,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self.dataset, self.form = dataset, form
        self.environments = {environment.id: environment for environment in environments(dataset)}
        self.max_episodes, self.idle_seconds = max_episodes, idle_seconds
        self._run, self._on_end, self._clock = run, on_end, clock
        self._open: dict[str, Session] = {}
        self._ended: dict[str, Session] = {}  # the latest, kept for their results
        self._rollouts = Counter[tuple[str, str]]()
        for key, played_form, rollout in sorted(run.done if run else ()):
            self._rollouts[key, played_form] = rollout + 1

    def open(self, key: str | None = None, form: str | None = None) -> Session:
        """With no key, the first of the environments that have been played least."""
        self.expire()
        if len(self._open) >= self.max_episodes:
            raise Full(f"{self.max_episodes} episodes are open: finish or delete some")
        form = form or self.form
        if key is None:
            key = min(self.environments, key=lambda each: self._rollouts[each, form])
        transcript = Transcript(self.dataset[key], form)
        job = Job(self.environments[key], form, self._rollouts[key, form])
        self._rollouts[key, form] += 1
        session = Session(secrets.token_urlsafe(24), job, transcript, self._clock())
        self._open[session.id] = session
        return session

    def __getitem__(self, session_id: str) -> Session:
        session = self._open.get(session_id) or self._ended.get(session_id)
        if session is None:
            raise Gone("there is no such episode, or it has expired")
        self._expire(session)
        return session

    async def play(self, session: Session, message: Callable[[], Message]) -> Reply:
        """One call or answer. The message is made once the calls before it have run."""
        # A client may cancel. Python would run on in its thread, and race with the next call.
        return await asyncio.shield(self._play(session, message))

    async def _play(self, session: Session, message: Callable[[], Message]) -> Reply:
        async with session.turn:
            transcript = session.transcript
            if transcript.ending:
                return transcript.episode.call("")  # which says that the episode is over
            [(_, reply)] = await transcript.take_turn_async(message())
            session.last_used = self._clock()
            if transcript.ending:
                self.end(session)
            return reply

    async def close(self, session: Session) -> None:
        """Ends an episode once the calls that were sent have run."""
        async with session.turn:
            self.end(session)

    def expire(self) -> None:
        for session in list(self._open.values()):
            self._expire(session)

    def _expire(self, session: Session) -> None:
        if self._clock() - session.last_used > self.idle_seconds and not session.turn.locked():
            self.end(session)

    def end(self, session: Session) -> None:
        """An episode that was not finished scores 0."""
        if not self._open.pop(session.id, None):
            return
        session.transcript.stop("abandoned")
        self._ended[session.id] = session
        if len(self._ended) > self.max_episodes:
            del self._ended[next(iter(self._ended))]
        if session.transcript.turns:  # a client that only looked has not played
            row = session.transcript.row(session.job)
            self._on_end(row)
            if self._run:
                self._run.add(row)
