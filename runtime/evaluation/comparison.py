"""Two runs on one dataset, environment by environment."""

from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from attrs import frozen

from vhd.compiler.errors import DataError
from vhd.runtime.evaluation.records import Record
from vhd.runtime.evaluation.runs import Run
from vhd.runtime.evaluation.scores import (
    Score,
    by_family,
    by_form,
    difference,
    environment_means,
    grouped,
    scored,
)


@frozen
class Change:
    form: str
    family: str | None  # None for all of them together
    before: float
    after: float
    gain: Score
    better: int  # environments
    worse: int
    python_before: float  # the share of episodes that used the Python tool
    python_after: float
    # They sum to the gain. None if one run always used Python and the other never did.
    from_python_use: float | None
    from_better_play: float | None


class _Mix(NamedTuple):
    """A mean as `share * with_python + (1 - share) * without`."""

    share: float
    with_python: float | None
    without: float | None


def check_same_dataset(runs: Sequence[Run]) -> None:
    for run in runs[1:]:
        if run.manifest.dataset_sha256 != runs[0].manifest.dataset_sha256:
            raise DataError(f"{runs[0].folder} and {run.folder} played different datasets")


def compare(before: Run, after: Run) -> list[Change]:
    """For each form and family, over the environments that have a score in both runs."""
    check_same_dataset([before, after])
    old, new = ({(r.id, r.form) for r in scored(run.records)} for run in (before, after))
    shared = old & new
    olds, news = (
        by_form(r for r in scored(run.records) if (r.id, r.form) in shared)
        for run in (before, after)
    )
    return [
        _change(form, family, records, by_family(news[form])[family])
        for form in olds
        for family, records in by_family(olds[form]).items()
    ]


def _change(form: str, family: str | None, old: Sequence[Record], new: Sequence[Record]) -> Change:
    before, after = environment_means(old), environment_means(new)
    gain, mixes = difference(new, old), (_mix(old), _mix(new))
    assert gain
    from_use = _from_python_use(*mixes)
    return Change(
        form=form,
        family=family,
        before=fmean(before.values()),
        after=fmean(after.values()),
        gain=gain,
        better=sum(after[key] > before[key] + 1e-9 for key in before),
        worse=sum(after[key] < before[key] - 1e-9 for key in before),
        python_before=mixes[0].share,
        python_after=mixes[1].share,
        from_python_use=from_use,
        from_better_play=None if from_use is None else gain.mean - from_use,
    )


def _mix(records: Sequence[Record]) -> _Mix:
    rollouts = grouped(records, lambda record: record.id)
    weights, means = [], []
    for used in (True, False):
        group = [record for record in records if (record.python_calls > 0) == used]
        each = [1 / len(rollouts[record.id]) for record in group]  # environments weigh the same
        weights.append(sum(each))
        means.append(fmean([record.reward or 0 for record in group], each) if group else None)
    return _Mix(weights[0] / sum(weights), *means)


def _from_python_use(old: _Mix, new: _Mix) -> float | None:
    """The change in use, times what use is worth: Kitagawa's split, which favours neither run."""
    if old.share == new.share:
        return 0.0
    with_python = [mix.with_python for mix in (old, new) if mix.with_python is not None]
    without = [mix.without for mix in (old, new) if mix.without is not None]
    if len(with_python) == len(without) == 1:
        return None
    return (new.share - old.share) * (fmean(with_python) - fmean(without))
