"""Whether what was built from the old version still holds for the new."""

from collections.abc import Iterator, Sequence

from attrs import frozen

from vhd.compiler.compare import Change
from vhd.review.versions import OLD, Versions
from vhd.runtime.datasets.reading import Dataset
from vhd.runtime.datasets.rows import id_of
from vhd.runtime.problem import Problem


@frozen
class Holding:
    hold: bool
    why: str


def datasets_hold(changes: Sequence[Change]) -> Holding:
    """A dataset carries its own copy of the spec, so it always opens, and plays by those rules."""
    kinds = {change.kind for change in changes}
    if not kinds - {"wording"}:
        return Holding(True, "Their prompts keep the text that they were generated with.")
    if kinds <= {"wording", "distribution", "admission"}:
        effect = "Their rows play as before, but are not what the new version would draw and admit"
    elif kinds.isdisjoint({"constraint", "transition", "objective", "default"}):
        effect = "Their rows keep the old version's tools, observations and budgets"
    else:
        effect = "Their rows keep the old rules, and the optima and baselines that go with them"
    return Holding(False, f"{effect}: generate them again.")


def stored_pairs(
    versions: Versions, dataset: Dataset | None
) -> Iterator[tuple[Problem, Problem]] | None:
    """The family's rows in a dataset, each under both versions, or None if it has no such rows."""
    family = versions.families[OLD]
    parts = (
        [part for part in dataset.manifest.parts if part.family == family.name] if dataset else []
    )
    if dataset is None or not parts:
        return None

    def pairs() -> Iterator[tuple[Problem, Problem]]:
        for part in parts:
            for number in range(part.count):
                row = dataset[id_of(part, number)]
                old = Problem(family, row.data, row.seed, None)
                yield old, versions.with_same_data(old)

    return pairs()
