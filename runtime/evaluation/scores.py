"""A run's means. Rollouts of one environment are not independent, so environments are resampled."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from statistics import fmean
from typing import TypeVar

from attrs import frozen

from vhd.runtime.evaluation.records import Record
from vhd.runtime.evaluation.runs import Run
from vhd.runtime.statistics import Interval, mean_interval, paired_interval

FORM_ORDER = ("written", "informed", "agentic")  # the paper's, from the most shown to the least

Label = TypeVar("Label", bound=Hashable)


@frozen
class Score:
    mean: float
    low: float
    high: float
    environments: int

    def __format__(self, style: str) -> str:
        return format(Interval(self.mean, self.low, self.high), style)


@frozen
class FamilyScores:
    family: str | None  # None for all of them together
    forms: dict[str, Score]
    shortfall: Score | None  # written less agentic, on the environments that have both


@frozen
class Usage:
    """How the episodes of one form went. Means are over those that have a score."""

    episodes: int
    unscored: int
    endings: dict[str, int]
    turns: float | None
    completion_tokens: float | None
    python_share: float | None


@frozen
class Summary:
    player: str
    episodes: int
    missing: int
    scores: list[FamilyScores]
    usage: dict[str, Usage]


def summarize(run: Run) -> Summary:
    scores = [family_scores(*group) for group in by_family(run.records).items()]
    usage = {form: usage_of(records) for form, records in by_form(run.records).items()}
    return Summary(run.manifest.player, len(run.records), run.missing, scores, usage)


def grouped(records: Iterable[Record], by: Callable[[Record], Label]) -> dict[Label, list[Record]]:
    groups: dict[Label, list[Record]] = defaultdict(list)
    for record in records:
        groups[by(record)].append(record)
    return dict(groups)


def by_family(records: Sequence[Record]) -> dict[str | None, Sequence[Record]]:
    return {**dict(sorted(grouped(records, lambda record: record.family).items())), None: records}


def by_form(records: Iterable[Record]) -> dict[str, list[Record]]:
    groups = grouped(records, lambda record: record.form)
    return {form: groups[form] for form in FORM_ORDER if form in groups}


def scored(records: Iterable[Record]) -> list[Record]:
    return [record for record in records if record.reward is not None]


def environment_means(records: Iterable[Record]) -> dict[str, float]:
    groups = grouped(scored(records), lambda record: record.id)
    return {key: fmean(r.reward or 0 for r in rollouts) for key, rollouts in groups.items()}


def score(records: Iterable[Record]) -> Score | None:
    means = environment_means(records)
    return Score(*mean_interval(means.values()), len(means)) if means else None


def difference(first: Iterable[Record], second: Iterable[Record]) -> Score | None:
    """`first` less `second`, paired on the environments that both have a score for."""
    these, those = environment_means(first), environment_means(second)
    both = these.keys() & those.keys()
    if not both:
        return None
    return Score(
        *paired_interval(map(these.__getitem__, both), map(those.__getitem__, both)), len(both)
    )


def family_scores(family: str | None, records: Iterable[Record]) -> FamilyScores:
    groups = by_form(records)
    forms = {form: found for form, group in groups.items() if (found := score(group))}
    shortfall = difference(groups.get("written", ()), groups.get("agentic", ()))
    return FamilyScores(family, forms, shortfall)


def usage_of(records: Sequence[Record]) -> Usage:
    played = scored(records)

    def mean(values: Iterable[float | None]) -> float | None:
        known = [value for value in values if value is not None]
        return fmean(known) if known else None

    return Usage(
        episodes=len(records),
        unscored=len(records) - len(played),
        endings=dict(Counter(record.ending for record in records).most_common()),
        turns=mean(record.turns for record in played),
        completion_tokens=mean(record.completion_tokens for record in played),
        python_share=mean(record.python_calls > 0 for record in played),
    )
