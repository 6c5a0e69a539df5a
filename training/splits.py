"""Which environments of a dataset are trained on, and which are held out."""

from vhd.compiler.errors import DataError, did_you_mean
from vhd.runtime.datasets.manifest import Part
from vhd.runtime.datasets.reading import Dataset
from vhd.runtime.datasets.rows import id_of
from vhd.training.recipe import Heldout

TRAIN = "train"
HELDOUT = "heldout"


def split(dataset: Dataset, heldout: Heldout) -> tuple[dict[str, Part], dict[str, list[str]]]:
    """The part of each id to train on, and the ids to evaluate on, by split.

    A dataset that has only a training split gives up the last environments of each family.
    """
    parts = dataset.manifest.parts
    others = list(dict.fromkeys(part.split for part in parts if part.split != TRAIN))
    for name in heldout.splits or ():
        if name not in others:
            hint = did_you_mean(name, others, f"it has {', '.join(others) or 'none'}")
            raise DataError(f"{dataset.folder} has no held-out split {name!r}; {hint}")
    chosen = others if heldout.splits is None else heldout.splits
    training: dict[str, Part] = {}
    evaluation: dict[str, list[str]] = {}
    for part in parts:
        ids = [id_of(part, number) for number in range(part.count)]
        if part.split in chosen:
            evaluation.setdefault(part.split, []).extend(ids[: heldout.count])
        elif part.split == TRAIN:
            held = part.count // 10 if heldout.count is None else heldout.count
            kept = part.count if others or heldout.splits == [] else part.count - held
            if kept < 1:
                raise DataError(
                    f"heldout.count is {held}, which leaves none of {part.family}'s {part.count} "
                    "environments to train on: lower it, or generate more"
                )
            training |= dict.fromkeys(ids[:kept], part)
            if ids[kept:]:
                evaluation.setdefault(HELDOUT, []).extend(ids[kept:])
    if not training:
        raise DataError(f"{dataset.folder} has no split named {TRAIN!r}")
    return training, {name: ids for name, ids in evaluation.items() if ids}
