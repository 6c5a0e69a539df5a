"""Whether what was built from the old version still holds for the new."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from attrs import frozen

from vhd.compiler.compare import Change
from vhd.review.versions import OLD, Versions
from vhd.runtime.datasets.reading import Dataset
from vhd.runtime.datasets.rows import id_of
from vhd.runtime.family import Family
from vhd.runtime.problem import Problem
from vhd.runtime.skins.checks import faults, schema_of, slots_of
from vhd.runtime.skins.skin import open_skins

RETOLD = ("constraint", "transition", "objective", "visibility", "budget")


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


def skins_hold(versions: Versions, changes: Sequence[Change], folder: Path | None) -> Holding:
    """Tries each skin that fits the old version, or without any, compares what a skin must name."""
    old, new = versions.families
    if skins := open_skins(old, folder):
        misfits = [found[0] for skin in skins if (found := faults(skin.content, new, stored=True))]
        if old.name != new.name:
            misfits = ["skins are filed under the family's name"] * len(skins)
        if misfits:
            return Holding(False, f"{len(misfits)} of {len(skins)} no longer fit: {misfits[0]}.")
        why = f"All {len(skins)} pass their checks against the new version."
    elif _bindings(old) != _bindings(new):
        return Holding(
            False, "The names, or the goal's sense, that a skin is bound to have changed."
        )
    else:
        why = "The names that a skin is bound to are the same."
    if any(change.kind in RETOLD for change in changes):
        why += " The compiler restates the rules, but a skin's own story may describe the old ones."
    return Holding(True, why)


def _bindings(family: Family) -> object:
    parts = schema_of(family)["properties"]
    named = [_keys(parts[part]) for part in ("sets", "values", "tools")]
    return family.name, family.sense, named, set(slots_of(family)["placeholders"])


def _keys(schema: Mapping[str, Any]) -> object:
    return {key: _keys(each) for key, each in schema.get("properties", {}).items()}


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
