"""Runs a function over many jobs, locally or on Ray, and streams the results in order."""

import logging
import os
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import Any, TypeVar

from vhd.compiler.errors import VhdError

Result = TypeVar("Result")
Workers = int | str  # a number of local processes, or the address of a Ray cluster
Batch = list[Sequence[Any]]
Outcome = tuple[list[Any], VhdError | None, float]  # results, what ended them early, and seconds
Submit = Callable[[Callable[..., Any], Batch], Callable[[], Outcome]]

BATCH_SECONDS = 0.1  # long enough to hide the cost of sending, short enough for smooth progress


def workers_for(jobs: int, least_each: int) -> int:
    """Up to one for each core that this process may use, while each has jobs to repay its start."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
    return min(cores or 1, 1 + jobs // least_each)


def in_order(
    function: Callable[..., Result], jobs: Iterable[Sequence[Any]], workers: Workers
) -> Generator[Result, None, None]:
    """`function(*job)` for each job. Few are in flight, so memory does not grow with them."""
    if isinstance(workers, int) and workers <= 1:
        yield from (function(*job) for job in jobs)
        return
    waiting, size = iter(jobs), 1
    flying: deque[Callable[[], Outcome]] = deque()
    with (
        _on_ray(workers) if isinstance(workers, str) else _on_processes(workers) as (submit, cores)
    ):
        while True:
            while len(flying) < 4 * cores and (batch := list(islice(waiting, size))):
                flying.append(submit(function, batch))
            if not flying:
                return
            results, error, seconds = flying.popleft()()
            yield from results
            if error:
                raise error
            size = max(1, min(2 * size, int(BATCH_SECONDS * len(results) / seconds)))


def _run_batch(function: Callable[..., Any], batch: Batch) -> Outcome:
    results, start = [], time.perf_counter()
    try:
        for job in batch:
            results.append(function(*job))
    except VhdError as error:
        return results, error, 0.0
    return results, None, time.perf_counter() - start + 1e-9


@contextmanager
def _on_processes(count: int) -> Iterator[tuple[Submit, int]]:
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
    from multiprocessing import get_context

    # Spawned, since a child forked after HiGHS has started its threads hangs.
    pool = ProcessPoolExecutor(count, get_context("spawn"), _start_process)

    def submit(function: Callable[..., Any], batch: Batch) -> Callable[[], Outcome]:
        # A worker that this starts inherits the hold, so Ctrl-C cannot break into its imports.
        _hold_interrupts(True)
        try:
            return pool.submit(_run_batch, function, batch).result
        finally:
            _hold_interrupts(False)

    try:
        yield submit, count
    except BrokenProcessPool:
        raise VhdError("a worker process died, perhaps for lack of memory") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _hold_interrupts(hold: bool) -> None:
    if sys.platform != "win32":
        signal.pthread_sigmask(signal.SIG_BLOCK if hold else signal.SIG_UNBLOCK, {signal.SIGINT})


def _start_process() -> None:
    from multiprocessing import parent_process

    def leave_with_parent() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    _hold_interrupts(False)
    threading.Thread(target=leave_with_parent, daemon=True).start()


@contextmanager
def _on_ray(address: str) -> Iterator[tuple[Submit, int]]:
    try:
        import ray
        from ray.exceptions import RayError
    except ImportError:
        raise VhdError("--ray-address needs the extra `ray`: pip install '.[ray]'") from None

    def submit(function: Callable[..., Any], batch: Batch) -> Callable[[], Outcome]:
        reference = task.remote(function, batch)  # Ray runs it again if its worker dies
        return lambda: ray.get(reference)

    is_ours = not ray.is_initialized()
    try:
        if is_ours:
            ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (ConnectionError, ValueError) as error:
        raise VhdError(f"cannot connect to Ray at {address}: {error}") from None
    try:
        task = ray.remote(_run_batch)
        yield submit, max(1, int(ray.cluster_resources().get("CPU", 1)))
    except RayError as error:
        cause = str(error).strip().split("\n")[-1]
        raise VhdError(f"Ray failed (each node needs this release of vhd-play): {cause}") from None
    finally:
        if is_ours:
            ray.shutdown()
