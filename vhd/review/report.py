"""One review: for each pair of specs, its changes, their witnesses and their impact."""

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from attrs import asdict, define, field, frozen

from vhd.compiler.compare import Change, compare
from vhd.compiler.errors import START, DataError, Span, VhdError
from vhd.review import impact as impacts
from vhd.review.draws import shared_draws
from vhd.review.holdings import Holding, datasets_hold, skins_hold, stored_pairs
from vhd.review.impact import Impact
from vhd.review.outcomes import Witness
from vhd.review.sources import Pair, Source
from vhd.review.versions import Versions
from vhd.review.witnesses import find_witnesses, unwitnessed
from vhd.runtime.datasets.reading import Dataset
from vhd.runtime.family import Family

VERSION = 1
CROSS_CHECK_SECONDS = 0.1


@frozen
class Options:
    measures: bool = True  # whether to look for witnesses and to measure impact
    draws: int | None = None  # None: as many as take a moment
    seed: int = 0
    level: str | None = None
    dataset: Dataset | None = None
    skins: Path | None = None  # None: the shipped bank


@define
class SpecReview:
    old: Source | None
    new: Source | None
    changes: list[Change] = field(factory=list)
    witnesses: list[Witness] = field(factory=list)
    no_witness_for: Sequence[str] = ()
    impact: Impact | None = None
    datasets: Holding | None = None
    skins: Holding | None = None
    error: VhdError | None = None

    @property
    def family(self) -> str:
        source = self.new or self.old
        assert source
        return source.family or source.label

    @property
    def alike(self) -> bool:
        return not self.error and all(change.kind == "wording" for change in self.changes)

    def to_json(self) -> dict[str, Any]:
        parts = {name: getattr(self, name) for name in ("impact", "datasets", "skins")}
        return {
            "family": self.family,
            "old": self.old and self.old.label,
            "new": self.new and self.new.label,
            "alike": self.alike,
            "error": self.error and str(self.error),
            "witnesses": [asdict(witness) for witness in self.witnesses],
            "no_witness_for": list(self.no_witness_for),
            **{name: part and asdict(part) for name, part in parts.items()},
        }

    def changes_json(self) -> Iterator[dict[str, Any]]:
        def place(source: Source | None, span: Span) -> dict[str, Any] | None:
            return (
                {"path": source.label, "line": span.line, "column": span.column} if source else None
            )

        for change in self.changes:
            yield {
                "kind": change.kind,
                "family": self.family,
                "message": change.message,
                "edit": change.edit,
                "new_route": change.new_route,
                "old": place(self.old, change.old),
                "new": place(self.new, change.new),
            }


def to_json(reviews: Sequence[SpecReview]) -> dict[str, Any]:
    changes = [change for review in reviews for change in review.changes_json()]
    return {
        "version": VERSION,
        "alike": all(review.alike for review in reviews),
        "changes": sorted(changes, key=lambda change: not change["new_route"]),
        "specs": [review.to_json() for review in reviews],
    }


def review_all(pairs: Sequence[Pair], options: Options) -> list[SpecReview]:
    """Those with a new route for hidden data come first."""
    reviews = [review(old, new, options) for old, new in pairs]
    return sorted(reviews, key=lambda each: not any(c.new_route for c in each.changes))


def review(old: Source | None, new: Source | None, options: Options) -> SpecReview:
    result = SpecReview(old, new)
    try:
        if old and new:
            _compare(result, old, new, options)
        elif new:
            message = f"The family `{Family(new.text, new.label).name}` is added."
            result.changes = [Change("interface", message, START, START, "added")]
        else:
            message = f"The family `{result.family}` is removed."
            result.changes = [Change("interface", message, START, START, "removed")]
    except VhdError as error:
        result.error = error
    return result


def _compare(result: SpecReview, old: Source, new: Source, options: Options) -> None:
    versions = Versions(Family(old.text, old.label), Family(new.text, new.label))
    if versions.families[0].source == versions.families[1].source:
        return
    result.changes = compare(versions.pairing)
    for family in versions.families:
        if options.level and options.level not in family.levels:
            raise DataError(f"{family.path} has no level {options.level!r}")
    if not options.measures:
        return
    if result.alike:
        # The proof knows nothing of float noise or of `turns` being too few, so a replay backs it.
        result.witnesses = find_witnesses(versions, result.changes, CROSS_CHECK_SECONDS)
        for witness in result.witnesses:
            message = "The rules are equal on paper, but the versions differ when they are run."
            places = versions.pairing.old.span, versions.pairing.new.span
            result.changes.insert(0, Change(witness.kind, message, *places))
    else:
        result.witnesses = find_witnesses(versions, result.changes)
        result.no_witness_for = unwitnessed(result.changes, result.witnesses)
    if not result.alike:
        stored = stored_pairs(versions, options.dataset)
        pairs = stored or shared_draws(versions, options.level, {}, options.seed)
        chosen = islice(pairs, options.draws) if options.draws else impacts.within_time(pairs)
        result.impact = impacts.measure(versions, chosen, "dataset" if stored else "draws")
    if result.changes:
        result.datasets = datasets_hold(result.changes)
        result.skins = skins_hold(versions, result.changes, options.skins)
