"""Asks a server for each open job's skin, and sends a faulty one back with its reasons."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from zlib import crc32

from vhd.runtime.model_server import ContextOverflow, ModelServer, ServerError
from vhd.runtime.setter.jobs import Job
from vhd.runtime.setter.workshop import Workshop
from vhd.runtime.skins.checks import schema_of

MAX_TOKENS = 4096


def ask_server(
    workshop: Workshop,
    server: ModelServer,
    max_tokens: int,
    constrained: bool,
    progress: Callable[[int], None],
) -> list[str]:
    """The server's failures. They count against no job, which stays open for the next run."""
    failures: list[str] = []

    async def ask(job: Job) -> None:
        messages, schema = workshop.messages(job), schema_of(job.family) if constrained else None
        seed = crc32(f"{job.id}/{len(workshop.history(job))}".encode()) // 2
        complete = partial(server.complete, max_tokens=max_tokens, schema=schema, seed=seed)
        try:
            reply = await complete(messages)
        except ContextOverflow:  # with no room for the last reply, start afresh
            reply = await complete(messages[:2])
        workshop.submit(job, reply.text, reply.completion_tokens, reply.cut_short)

    async def settle(job: Job) -> None:
        try:
            while workshop.is_open(job):
                await ask(job)
        except ServerError as error:
            failures.append(str(error))
            raise
        finally:
            progress(1)

    with suppress(ServerError):  # it is among the failures
        server.work_through(filter(workshop.is_open, workshop.jobs), settle)
    return failures
