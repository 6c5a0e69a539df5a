"""Names what is wrong with a family, and what its author might do about it."""

from collections.abc import Iterator, Sequence

from vhd.compiler.support.numbers import ABSOLUTE_TOLERANCE
from vhd.runtime.audit.report import Finding, Report
from vhd.runtime.audit.trial import Trial

MAX_RANDOM_SCORE = 0.15
MAX_HABIT_SCORE = 0.25  # it is the best of several, each played once
MIN_PROBING_GAIN = 0.2
MIN_BEST_SCORE = 0.5
MAX_BLIND_SCORE = 0.9
MIN_ADMITTED = 0.2
MIN_GAP = 1000 * ABSOLUTE_TOLERANCE
MAX_GAP_RATIO = 20  # of the median gap to the least


def findings(report: Report, trials: Sequence[Trial]) -> list[Finding]:
    return [
        *(Finding("unsound", *each) for each in _unsound(report, trials)),
        *(Finding("weak", *each) for each in (*_weak_draws(report), *_weak_play(report))),
    ]


def _unsound(report: Report, trials: Sequence[Trial]) -> Iterator[tuple[str, str]]:
    by_check: dict[str, dict[int, str]] = {}
    for trial in trials:
        for check, fault in trial.faults:
            by_check.setdefault(check, {}).setdefault(trial.seed, fault)
    for check, faults in by_check.items():
        seed, fault = next(iter(faults.items()))
        yield check, f"{fault} (seed {seed}; {len(faults)} of {report.count} instances fail)"
    for seed, fault in list(report.engines.disagreements.items())[:1]:
        level = f", level {report.engines.level}" * bool(report.engines.level)
        yield "engines", f"the engines disagree: {fault} (seed {seed}{level})"
    free = [trial.measures.given_away for trial in trials if trial.measures]
    for name, place in free[0].items() if free else ():
        if all(name in each for each in free):
            advice = "Add noise to it, or declare the param visible"
            yield "leaks", f"the hidden param `{name}` can be read off {place}. {advice}"
    if report.gap and report.gap.least < MIN_GAP:
        yield (
            "gap",
            f"a gap of {report.gap.least:.3g} is too near the tolerance of reals to scale a score "
            "by. Use larger units, or add `admit gap >= …`",
        )


def _weak_draws(report: Report) -> Iterator[tuple[str, str]]:
    if report.admitted and report.admitted < MIN_ADMITTED:
        yield (
            "redraws",
            f"only {report.admitted:.0%} of draws are admitted, so instances do not follow the "
            f"written priors. Most are redrawn for {next(iter(report.redraws))}",
        )
    if (gap := report.gap) and gap.quartiles[1] > MAX_GAP_RATIO * gap.least:
        yield (
            "gap",
            f"some gaps are tiny ({gap.least:.3g}, where the median is {gap.quartiles[1]:.3g}), "
            "so one slip there costs the whole score. Add `admit gap >= …`",
        )
    if report.spare_turns == 0:
        yield "turns", "the longest play leaves no turn for a probe or a mistake. Raise `turns`"


def _weak_play(report: Report) -> Iterator[tuple[str, str]]:
    if not report.players:
        return
    scores = {player: each.score for player, each in report.players.items()}
    if scores["random"].mean >= MAX_RANDOM_SCORE:
        yield (
            "random",
            f"random play scores well: {scores['random']:.2f}. Give the default policy more sense, "
            "or make poor moves cost more",
        )
    if (habit := report.best_habit) and scores[habit].mean >= MAX_HABIT_SCORE:
        yield (
            "habit",
            f"doing next to nothing scores well: {scores[habit]:.2f} for `{habit}`, with the least "
            "arguments. Give the default policy more sense",
        )
    if (gain := report.probing_gain) and gain.mean < MIN_PROBING_GAIN:
        advice = "Let the hidden params decide more, or make the forecasts worse"
        if not report.players["probing"].probes:
            advice = "No probe was worth a spare turn and its cost"
        how_much = "little" if gain.low > 0 else "nothing"
        yield "probing", f"probing adds {how_much}: {gain:+.2f} over blind play. {advice}"
    elif not gain and report.has_hidden and scores["blind"].mean > MAX_BLIND_SCORE:
        yield "blind", f"the hidden params hardly matter: blind play scores {scores['blind']:.2f}"
    best = max(scores, key=lambda player: scores[player].mean)
    if scores[best].mean < MIN_BEST_SCORE:
        yield (
            "ceiling",
            f"no honest player gets near the optimum: the best, {best}, scores {scores[best]:.2f}. "
            "Let the player learn more of what is hidden",
        )
