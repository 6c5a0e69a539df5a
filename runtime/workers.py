"""Runs a function over many jobs in worker processes, and streams the results in order."""

import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from itertools import islice
from typing import Any, TypeVar

from vhd.compiler.errors import VhdError

Result = TypeVar("Result")

BATCH_SECONDS = 0.1  # long enough to hide the cost of sending, short enough for smooth progress


def in_order(
    function: Callable[..., Result], jobs: Iterable[Sequence[Any]], workers: int
) -> Generator[Result, None, None]:
    """`function(*job)` for each job. Few are in flight, so memory does not grow with them."""
    if workers <= 1:
        yield from (function(*job) for job in jobs)
        return
    from concurrent.futures import Future
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
    from multiprocessing import get_context

    waiting, size = iter(jobs), 1
    flying: deque[Future[tuple[list[Result], VhdError | None, float]]] = deque()
    # Spawned, since a child forked after HiGHS has started its threads hangs.
    pool = ProcessPoolExecutor(workers, get_context("spawn"), _start_worker)
    try:
        while True:
            while len(flying) < 4 * workers and (batch := list(islice(waiting, size))):
                flying.append(pool.submit(_run_batch, function, batch))
            if not flying:
                return
            results, error, seconds = flying.popleft().result()
            yield from results
            if error:
                raise error
            size = max(1, min(2 * size, int(BATCH_SECONDS * len(results) / seconds)))
    except BrokenProcessPool:
        raise VhdError("a worker process died, perhaps for lack of memory") from None
    finally:
        pool.shutdown(wait=not flying, cancel_futures=True)


def _start_worker() -> None:
    from multiprocessing import parent_process

    def leave_with_parent() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=leave_with_parent, daemon=True).start()


def _run_batch(
    function: Callable[..., Result], batch: list[Sequence[Any]]
) -> tuple[list[Result], VhdError | None, float]:
    results, start = list[Result](), time.perf_counter()
    try:
        for job in batch:
            results.append(function(*job))
    except VhdError as error:
        return results, error, 0.0
    return results, None, time.perf_counter() - start + 1e-9
