"""Scores stored transcripts again. Only the assistant's messages are taken on trust."""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from attrs import evolve

from vhd.compiler.errors import DataError
from vhd.compiler.support.numbers import equal
from vhd.runtime.datasets.reading import Dataset
from vhd.runtime.evaluation.evaluate import Progress
from vhd.runtime.evaluation.jobs import Job, environments
from vhd.runtime.evaluation.records import SERVER_ERROR, Record
from vhd.runtime.evaluation.runs import MANIFEST, Run
from vhd.runtime.evaluation.transcripts import Transcript
from vhd.runtime.evaluation.writing import writing_run
from vhd.runtime.journal import Row

# What the server or the Python tool did, which replay has no means to check.
_CARRIED = ("failed_calls", "cut_short", "prompt_tokens", "completion_tokens")
_FROM_OUTSIDE = ("out_of_tokens", "out_of_context", "out_of_messages")


class Mismatch(NamedTuple):
    stored: Record
    replayed: Record


def rescore(
    run: Run,
    dataset: Dataset | None = None,
    folder: Path | None = None,
    overwrite: bool = False,
    progress: Progress = lambda done, total: None,
) -> tuple[Run, list[Mismatch]]:
    """The run with the results of replay, and those that differ. Only `folder` is written to."""
    dataset, pairs = dataset or run.dataset(), []
    if folder and folder.resolve() == run.folder.resolve():
        raise DataError(f"{folder} is the run that is being read: choose another folder")
    if folder and (folder / MANIFEST).exists() and not overwrite:
        raise DataError(f"{folder} holds a run: choose a new folder, or --overwrite")
    with ExitStack() as stack:
        player, settings = run.manifest.player, run.manifest.settings
        keys = (record.key for record in run.records)
        output = folder and stack.enter_context(
            writing_run(folder, dataset, player, settings, keys, overwrite)
        )
        for stored, row in _replayed(run, dataset):
            pairs.append(Mismatch(stored, Record.of(row)))
            if output:
                output.add(row)
            progress(len(pairs), len(run.records))
    replayed = evolve(run, records=[pair.replayed for pair in pairs])
    return replayed, [pair for pair in pairs if not _same_result(*pair)]


def _replayed(run: Run, dataset: Dataset) -> Iterator[tuple[Record, Row]]:
    places = {environment.id: environment for environment in environments(dataset)}
    for record, messages in run.episodes():
        transcript = Transcript(dataset[record.id], record.form, replaying=True)
        for message in messages:
            if message["role"] == "assistant":
                transcript.take_turn(message)
        if record.ending == SERVER_ERROR:
            transcript.stop(SERVER_ERROR, record.error or "the server failed")
        transcript.stop(record.ending if record.ending in _FROM_OUTSIDE else "abandoned")
        row = transcript.row(Job(places[record.id], record.form, record.rollout))
        carried = {name: getattr(record, name) for name in _CARRIED}
        yield record, row | carried | {"transcript": messages}


def _same_result(stored: Record, replayed: Record) -> bool:
    pairs = (
        (getattr(stored, n), getattr(replayed, n)) for n in ("reward", "unclipped", "objective")
    )
    return stored.ending == replayed.ending and all(
        a is b if None in (a, b) else equal(a, b) for a, b in pairs
    )
