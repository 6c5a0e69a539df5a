"""The audit's figures, gathered from its trials."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from statistics import median, quantiles
from typing import Any, Literal

from attrs import asdict, define, field, frozen

from vhd.runtime.audit.agreement import Agreement
from vhd.runtime.audit.trial import HABIT, Measures, Trial
from vhd.runtime.family import Family
from vhd.runtime.statistics import Interval, mean_interval, paired_interval

VERSION = 1


@frozen
class Finding:
    severity: Literal["unsound", "weak"]
    check: str
    message: str


@frozen
class Scores:
    score: Interval
    finished: float  # the share of episodes
    turns: float
    probes: float


@frozen
class Spread:
    mean: Interval
    least: float
    quartiles: list[float]
    greatest: float


@define
class Report:
    family: str
    level: str | None
    overrides: dict[str, object]
    seed: int
    count: int
    engines: Agreement
    has_hidden: bool
    measured: int = 0  # instances that no error cut short; the figures below are theirs
    twins: int = 0
    redraws: dict[str, Interval] = field(factory=dict)  # for each instance, by cause
    admitted: float | None = None  # the share of draws
    gap: Spread | None = None
    spare_turns: int | None = None  # the fewest, beyond the longest play
    sample_seconds: float | None = None  # the median CPU time to sample, solve and admit
    players: dict[str, Scores] = field(factory=dict)
    probing_gain: Interval | None = None  # over the blind planner, on the same instances
    findings: list[Finding] = field(factory=list)

    @property
    def sound(self) -> bool:
        return all(finding.severity != "unsound" for finding in self.findings)

    @property
    def best_habit(self) -> str:
        """The best of the players that always make one move."""
        habits = (player for player in self.players if player.startswith(HABIT))
        return max(habits, key=lambda player: self.players[player].score.mean, default="")

    def to_json(self) -> dict[str, Any]:
        def plain(owner: object, attribute: object, value: object) -> object:
            return value._asdict() if isinstance(value, Interval) else value

        return {"version": VERSION, "sound": self.sound, **asdict(self, value_serializer=plain)}


def summarize(
    family: Family,
    seeds: range,
    level: str | None,
    overrides: Mapping[str, object],
    trials: Iterable[Trial],
    agreement: Agreement,
) -> Report:
    has_hidden = not all(about["visible"] for about in family.interface["params"].values())
    report = Report(
        family.name, level, dict(overrides), seeds[0], len(seeds), agreement, has_hidden
    )
    if measures := [trial.measures for trial in trials if trial.measures]:
        _add_soundness(report, measures)
        _add_difficulty(report, measures)
    return report


def _add_soundness(report: Report, measures: Sequence[Measures]) -> None:
    report.measured, report.twins = len(measures), sum(each.twins for each in measures)
    causes = sum((Counter(each.redraws) for each in measures), Counter[str]())
    report.redraws = {
        cause: mean_interval(each.redraws.get(cause, 0) for each in measures)
        for cause, _ in causes.most_common()
    }
    report.admitted = len(measures) / (len(measures) + causes.total())
    gaps = [float(each.gap) for each in measures]
    quartiles = quantiles(gaps, method="inclusive") if gaps[1:] else gaps * 3
    report.gap = Spread(mean_interval(gaps), min(gaps), quartiles, max(gaps))
    report.spare_turns = min(each.spare_turns for each in measures)
    report.sample_seconds = median(each.seconds for each in measures)


def _add_difficulty(report: Report, measures: Sequence[Measures]) -> None:
    scores = {}
    for player in measures[0].plays:
        scores[player], *others = zip(*(each.plays[player] for each in measures))
        means = (sum(column) / len(column) for column in others)
        report.players[player] = Scores(mean_interval(scores[player]), *means)
    if "probing" in scores:
        report.probing_gain = paired_interval(scores["probing"], scores["blind"])
