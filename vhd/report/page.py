"""Gathers what the page shows, and fills its template."""

import base64
import hashlib
import math
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing
from importlib.resources import files
from typing import Any, NamedTuple

from attrs import evolve

from vhd.report.steps import View, episode_view
from vhd.runtime.datasets.reading import Dataset
from vhd.runtime.evaluation.comparison import compare
from vhd.runtime.evaluation.evaluate import Progress
from vhd.runtime.evaluation.jobs import Job, environments
from vhd.runtime.evaluation.records import Record
from vhd.runtime.evaluation.reference_player import ReferencePlayer
from vhd.runtime.evaluation.runs import Run
from vhd.runtime.evaluation.scores import (
    FamilyScores,
    Score,
    by_form,
    family_scores,
    grouped,
    score,
    usage_of,
)
from vhd.runtime.players import HONEST
from vhd.runtime.workers import in_order

EPISODES = 60  # of each run in the viewer, where every move costs a solve
REFERENCES = 300  # environments of each dataset that the reference players play

Tick = Callable[[], None]


class Section(NamedTuple):
    """Rows of the table of scores that share their environments."""

    family: str | None  # None for all of them
    detail: str
    runs: list[tuple[int, FamilyScores]]  # by the run's position
    references: dict[str, Score | None]


def report_page(
    played: Sequence[tuple[Run, Dataset]],
    episodes: int = EPISODES,
    references: int = REFERENCES,
    ids: Collection[str] = (),
    workers: int = 1,
    progress: Progress = lambda done, total: None,
) -> str:
    """With `ids`, the viewer holds the episodes of those environments."""
    runs = [run for run, _ in played]
    samples = list(_reference_samples(played, references))
    shown = [_spread([r for r in run.records if not ids or r.id in ids], episodes) for run in runs]
    total, done = len(HONEST) * sum(len(jobs) for _, jobs in samples) + sum(map(len, shown)), 0

    def tick() -> None:
        nonlocal done
        progress(done := done + 1, total)

    reference = {name: _reference_records(name, samples, workers, tick) for name in HONEST}
    return _render(
        runs=runs,
        forms=list(by_form(record for run in runs for record in run.records)),
        sections=list(_sections(runs, reference if references else {})),
        comparisons=list(_comparisons(runs)),
        usages=[{f: usage_of(group) for f, group in by_form(run.records).items()} for run in runs],
        episodes=list(_views(played, shown, workers, tick)),
    )


def _group(record: Record) -> tuple[str, str, str]:
    return record.family, record.level or "", record.split


def _spread(records: Sequence[Record], count: int) -> list[Record]:
    """Evenly over families and forms, and within each from the worst to the best."""
    ordered = sorted(records, key=lambda r: (r.family, r.form, r.reward or 0, r.key))
    count = min(count, len(ordered))
    return [ordered[k * (len(ordered) - 1) // max(1, count - 1)] for k in range(count)]


def _reference_samples(
    played: Sequence[tuple[Run, Dataset]], budget: int
) -> Iterator[tuple[Dataset, list[Job]]]:
    """The same share of each group's played environments, so that overall means weigh alike."""
    datasets = {run.manifest.dataset_sha256: dataset for run, dataset in played}
    for sha256, dataset in datasets.items():
        alike = (run for run, _ in played if run.manifest.dataset_sha256 == sha256)
        records = {record.id: record for run in alike for record in run.records}
        chosen = {
            record.id
            for group in grouped(records.values(), _group).values()
            for record in group[: math.ceil(len(group) * budget / len(records))]
        }
        yield dataset, [Job(e, "agentic", 0) for e in environments(dataset) if e.id in chosen]


def _reference_records(
    name: str, samples: Sequence[tuple[Dataset, list[Job]]], workers: int, tick: Tick
) -> list[Record]:
    records = []
    for number, (dataset, jobs) in enumerate(samples):
        for row in ReferencePlayer(name, workers=workers).rows(dataset, jobs):
            records.append(evolve(Record.of(row), id=f"{number}/{row['id']}"))  # ids recur
            tick()
    return records


def _sections(runs: Sequence[Run], reference: dict[str, list[Record]]) -> Iterator[Section]:
    def section(family: str | None, detail: str, holds: Callable[[Record], bool]) -> Section:
        parts = enumerate(list(filter(holds, run.records)) for run in runs)
        scores = [(number, family_scores(family, part)) for number, part in parts if part]
        others = {name: score(filter(holds, records)) for name, records in reference.items()}
        return Section(family, detail, scores, others)

    groups = sorted({_group(record) for run in runs for record in run.records})
    several_splits = len({split for _, _, split in groups}) > 1
    if groups[1:]:
        yield section(None, "", lambda record: True)
    for group in groups:
        family, level, split = group
        detail = f"{level or 'default'} level" + f", {split}" * several_splits
        yield section(family, detail, lambda record: _group(record) == group)  # noqa: B023


def _comparisons(runs: Sequence[Run]) -> Iterator[tuple[int, int, Any]]:
    """Each run against the first on its dataset."""
    first: dict[str, int] = {}
    for number, run in enumerate(runs):
        base = first.setdefault(run.manifest.dataset_sha256, number)
        if base != number and (changes := compare(runs[base], run)):
            yield base, number, changes


def _views(
    played: Sequence[tuple[Run, Dataset]], shown: Sequence[list[Record]], workers: int, tick: Tick
) -> Iterator[View]:
    for number, ((run, dataset), records) in enumerate(zip(played, shown)):
        keys = {record.key for record in records}
        work = ((dataset, *episode) for episode in run.episodes() if episode[0].key in keys)
        with closing(in_order(episode_view, work, workers)) as views:
            for view in views:
                yield view | {"run": number}
                tick()


def _render(**content: object) -> str:
    from jinja2 import Environment, StrictUndefined

    template, style, script = (
        files(__package__).joinpath(name).read_text(encoding="utf-8")
        for name in ("page.html.jinja", "page.css", "viewer.js")
    )
    jinja = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    jinja.filters["as"] = lambda value, style: "–" if value is None else format(value, style)
    # The page's policy lets this one script run, whatever a model or a setter wrote.
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    page = jinja.from_string(template).render(content, style=style, script=script, digest=digest)
    return page.encode(errors="replace").decode()  # a lone surrogate cannot be saved
