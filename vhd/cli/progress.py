"""A progress bar on standard error."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TaskID


@contextmanager
def _bar(title: str, total: int | None) -> Iterator[tuple[Progress, TaskID]]:
    errors = Console(stderr=True)
    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    with Progress(*columns, console=errors, transient=errors.is_terminal) as bar:
        yield bar, bar.add_task(title, total=total)


@contextmanager
def counting(title: str, total: int) -> Iterator[Callable[[int], None]]:
    """Gives a function to tell how many more are done."""
    with _bar(title, total) as (bar, task):
        yield partial(bar.advance, task)


@contextmanager
def tracking(title: str) -> Iterator[Callable[[int, int], None]]:
    """Gives a function to tell how many are done, and of how many."""
    with _bar(title, None) as (bar, task):
        yield lambda done, total: bar.update(task, completed=done, total=total)
