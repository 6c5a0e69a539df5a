"""Asks a server for each open job's skin, and sends a faulty one back with its reasons."""

import asyncio
from collections.abc import Callable
from zlib import crc32

from vhd.runtime.model_server import ContextOverflow, ModelServer, ServerError, ServerUnusable
from vhd.runtime.setter.jobs import Job
from vhd.runtime.setter.workshop import Workshop
from vhd.runtime.skins.checks import schema_of

MAX_TOKENS = 4096
FAILURES_IN_A_ROW = 5  # after which the server is taken to be down


async def ask_server(
    workshop: Workshop,
    server: ModelServer,
    max_tokens: int,
    constrained: bool,
    progress: Callable[[int], None],
) -> list[str]:
    """The server's failures. They count against no job, which stays open for the next run."""
    waiting = filter(workshop.is_open, workshop.jobs)
    failures: list[str] = []
    in_a_row = 0

    async def ask(job: Job) -> None:
        messages, schema = workshop.messages(job), schema_of(job.family) if constrained else None
        seed = crc32(f"{job.id}/{len(workshop.history(job))}".encode()) // 2
        try:
            reply = await server.complete(messages, max_tokens=max_tokens, schema=schema, seed=seed)
        except ContextOverflow:  # with no room for the last reply, start afresh
            if len(messages) == 2:
                raise
            reply = await server.complete(
                messages[:2], max_tokens=max_tokens, schema=schema, seed=seed
            )
        workshop.submit(job, reply.text, reply.completion_tokens, reply.cut_short)

    async def work() -> None:
        nonlocal in_a_row
        while in_a_row < FAILURES_IN_A_ROW and (job := next(waiting, None)):
            try:
                while workshop.is_open(job):
                    await ask(job)
                    in_a_row = 0
            except (ServerError, ContextOverflow) as error:
                failures.append(str(error))
                in_a_row += FAILURES_IN_A_ROW if isinstance(error, ServerUnusable) else 1
            progress(1)

    async with server:
        await asyncio.gather(*(work() for _ in range(server.concurrency)))
    return failures
