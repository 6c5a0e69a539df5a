"""Tells an author whether a family is sound, and whether it is worth training on."""

from collections.abc import Callable, Mapping
from os import PathLike

from vhd.compiler.errors import DataError
from vhd.compiler.support.values import quoted
from vhd.runtime.audit.agreement import compare_engines
from vhd.runtime.audit.findings import findings
from vhd.runtime.audit.report import Finding, Report, summarize
from vhd.runtime.audit.trial import run_trial
from vhd.runtime.family import Family, checked_seed, load
from vhd.runtime.workers import Workers, in_order

__all__ = ["COUNT", "Finding", "Report", "audit"]

COUNT = 30


def audit(
    spec: Family | str | PathLike[str],
    count: int = COUNT,
    seed: int = 0,
    level: str | None = None,
    overrides: Mapping[str, object] | None = None,
    workers: Workers = 1,
    progress: Callable[[int], object] | None = None,
) -> Report:
    """Audits the instances with seeds `seed` to `seed + count - 1`."""
    family = spec if isinstance(spec, Family) else load(spec)
    if not isinstance(count, int) or count < 2:
        raise DataError(f"an audit needs 2 or more instances, not {quoted(count)}")
    seeds = range(checked_seed(seed), seed + count)
    given = dict(family.checked_overrides(overrides))
    trials = []
    for trial in in_order(run_trial, ((family, each, level, given) for each in seeds), workers):
        trials.append(trial)
        if progress:
            progress(1)
    drawn = [trial.seed for trial in trials if trial.measures]
    agreement = compare_engines(family, drawn, level, given)
    report = summarize(family, seeds, level, given, trials, agreement)
    report.findings = findings(report, trials)
    return report
