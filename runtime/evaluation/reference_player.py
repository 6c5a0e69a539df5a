"""A reference player plays episodes through the same tools as a model, with no server."""

import json
from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from typing import Any

from vhd.compiler.errors import DataError, did_you_mean
from vhd.runtime.datasets.reading import Dataset
from vhd.runtime.evaluation.jobs import Job
from vhd.runtime.evaluation.transcripts import Transcript, text_message
from vhd.runtime.journal import Row
from vhd.runtime.players import PLAYERS, player_steps
from vhd.runtime.workers import in_order


class ReferencePlayer:
    def __init__(self, name: str, seed: int = 0, workers: int = 1) -> None:
        if name not in PLAYERS:
            hint = did_you_mean(str(name), PLAYERS, f"choose from {', '.join(PLAYERS)}")
            raise DataError(f"unknown player {name!r}; {hint}")
        self.name, self.seed, self.workers = name, seed, workers
        self.settings: dict[str, Any] = {"seed": seed}

    def play(self, dataset: Dataset, jobs: Iterable[Job], keep: Callable[[Row], None]) -> None:
        with closing(self.rows(dataset, jobs)) as rows:
            for row in rows:
                keep(row)

    def rows(self, dataset: Dataset, jobs: Iterable[Job]) -> Generator[Row, None, None]:
        return in_order(_play, ((dataset, job, self.name, self.seed) for job in jobs), self.workers)


def _play(dataset: Dataset, job: Job, name: str, seed: int) -> Row:
    environment = job.environment
    instance = dataset[environment.id]
    choices = job._replace(form="agentic").seed(seed)  # the same luck in each form
    steps = player_steps(
        name, instance, choices, environment.level, environment.overrides, job.form
    )
    transcript = Transcript(instance, job.form)
    episode = transcript.episode
    if job.form != "written":
        for step in steps:
            for call in episode.calls_for(step):
                transcript.take_turn(transcript.message_for(*call))
    else:
        actions = instance.problem.spec.interface["actions"]
        calls = [c for step in steps if step["action"] in actions for c in episode.calls_for(step)]
        plan = [{"action": tool, "args": arguments} for tool, arguments in calls]
        transcript.take_turn(text_message(json.dumps(plan, ensure_ascii=False)))
    transcript.stop("abandoned")
    return transcript.row(job)
