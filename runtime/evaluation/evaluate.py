"""Plays what a run still lacks."""

from collections.abc import Callable, Iterable
from os import PathLike
from pathlib import Path
from typing import Any, Protocol

from vhd.compiler.errors import DataError
from vhd.runtime.datasets.reading import Dataset, open_dataset
from vhd.runtime.episode import FORMS
from vhd.runtime.evaluation.jobs import Job, environments, jobs
from vhd.runtime.evaluation.runs import Run, open_run
from vhd.runtime.evaluation.writing import writing_run
from vhd.runtime.journal import Row

Progress = Callable[[int, int], None]  # told how many episodes are done, and of how many


class Player(Protocol):
    name: str
    settings: dict[str, Any]  # a run resumes only with the same ones

    def play(self, dataset: Dataset, jobs: Iterable[Job], keep: Callable[[Row], None]) -> None: ...


def evaluate(
    dataset: Dataset | str | PathLike[str],
    player: Player,
    folder: str | PathLike[str],
    *,
    forms: Iterable[str] = ("agentic",),
    rollouts: int = 1,
    splits: Iterable[str] = (),
    families: Iterable[str] = (),
    limit: int | None = None,
    overwrite: bool = False,
    progress: Progress = lambda done, total: None,
) -> Run:
    """Writes a run to `folder`, or adds to the same player's run that it holds."""
    if not isinstance(dataset, Dataset):
        dataset = open_dataset(dataset)
    forms, splits, families = (
        [names] if isinstance(names, str) else list(names) for names in (forms, splits, families)
    )
    if not forms or set(forms) - set(FORMS):
        raise DataError(f"forms must be one or more of {', '.join(FORMS)}, not {forms}")
    if rollouts < 1 or (limit is not None and limit < 1):
        raise DataError("rollouts and limit must be at least 1")
    wanted = list(jobs(environments(dataset, splits, families, limit), forms, rollouts))
    keys = (job.key for job in wanted)
    with writing_run(Path(folder), dataset, player.name, player.settings, keys, overwrite) as run:
        waiting = [job for job in wanted if job.key not in run.done]
        others = len(run.done) + len(waiting) - len(wanted)

        def keep(row: Row) -> None:
            run.add(row)
            progress(len(run.done) - others, len(wanted))

        progress(len(wanted) - len(waiting), len(wanted))
        player.play(dataset, waiting, keep)
    return open_run(folder)
