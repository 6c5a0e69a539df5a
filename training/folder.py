"""A run's folder: what it was started with, what it has finished, and its held-out scores."""

import hashlib
import json
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from attrs import asdict

from vhd.compiler.errors import DataError
from vhd.runtime.datasets.reading import Dataset
from vhd.runtime.files import LOCK, read_json, write_text
from vhd.runtime.journal import Journal, drop_rows, read_journal
from vhd.runtime.statistics import Interval, mean_interval, paired_interval
from vhd.runtime.stored import Format
from vhd.training.recipe import Recipe

FORMAT = Format("training", version=1)
# What may change when a run is resumed: how long it lasts, what it reports, and where it runs.
_FREE = (
    "output",
    "play.context_tokens",
    "grpo.max_steps",
    "grpo.num_train_epochs",
    "grpo.report_to",
    "grpo.log",
    "grpo.disable_tqdm",
    "grpo.ddp_timeout",
    "grpo.eval_",
    "grpo.save_",
    "grpo.per_device_eval_batch_size",
    "grpo.vllm_server_",
    "grpo.vllm_gpu_memory_utilization",
)


class Point(NamedTuple):
    """One evaluation of one split."""

    split: str
    step: int
    score: Interval
    gain: Interval | None  # over step 0, paired by environment


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.settings = path / "training.json"
        self.scores = path / "heldout.jsonl"
        self.metrics = path / "metrics.jsonl"
        self.tiny, self.warm_start, self.final = (path / n for n in ("tiny", "warm-start", "final"))

    def claim(self, recipe: Recipe, dataset: Dataset) -> None:
        """Starts a run here, or checks that this is the run that was started here."""
        manifest = json.dumps(asdict(dataset.manifest), sort_keys=True)
        wanted = dict(_flat(recipe.model_dump(mode="json")))
        wanted["dataset"] = hashlib.sha256(manifest.encode()).hexdigest()
        work = [self.scores, self.metrics, self.tiny, self.warm_start, self.final]
        if not self.settings.exists():
            if any(path.name != LOCK for path in self.path.iterdir()):
                raise DataError(f"{self.path} holds other files: choose another with --output")
        elif any(path.exists() for path in work) or self.checkpoint():
            found = self._started_with()
            differing = (key for key in wanted | found if wanted.get(key) != found.get(key))
            if changed := [key for key in differing if not key.startswith(_FREE)]:
                raise DataError(
                    f"{self.path} holds a run with another {', '.join(changed)}: put that back "
                    "to resume it, or choose a new folder with --output"
                )
        steps = self._checkpoints().values()
        if self.final.exists() and not steps:
            raise DataError(
                f"{self.path} holds a trained model, and no checkpoint to go on from: choose a new "
                "folder with --output"
            )
        content = FORMAT.stamped({"recipe": wanted})
        write_text(self.settings, json.dumps(content, indent=2) + "\n")
        # What came after the checkpoint describes weights that are gone, and is done again.
        for log in filter(Path.exists, (self.scores, self.metrics)):
            drop_rows(log, lambda row: row.get("step", 0) > max(steps, default=-1))

    def _started_with(self) -> dict[str, Any]:
        with FORMAT.reading(read_json(self.settings), self.settings) as found:
            return dict(found["recipe"])

    def checkpoint(self) -> Path | None:
        steps = self._checkpoints()
        return max(steps, key=steps.__getitem__, default=None)

    def _checkpoints(self) -> dict[Path, int]:
        """The step of each whole one: it has its trainer state, which is written last."""
        steps = {}
        for path in self.path.glob("checkpoint-*/trainer_state.json"):
            with suppress(DataError):
                steps[path.parent] = read_json(path)["global_step"]
        return steps

    def append(self, path: Path, row: Mapping[str, object]) -> None:
        with Journal(path) as journal:
            journal.append(row)

    def curve(self) -> list[Point]:
        try:
            rows = {(row["split"], row["step"]): row["scores"] for row in read_journal(self.scores)}
            points = []
            for (split, step), scores in sorted(rows.items()):
                gain = None
                if step and (start := rows.get((split, 0))):
                    gain = paired_interval(scores.values(), (start[key] for key in scores))
                points.append(Point(split, step, mean_interval(scores.values()), gain))
        except (AttributeError, LookupError, TypeError, ValueError):
            raise DataError(f"{self.scores} is damaged: mend or delete it") from None
        return points


@contextmanager
def staged(folder: Path, accelerator: Any) -> Iterator[Path]:
    """A scratch folder that all processes fill, and that then becomes `folder` at one stroke."""
    scratch = folder.with_name(f".{folder.name}.tmp")
    if accelerator.is_main_process:
        shutil.rmtree(scratch, ignore_errors=True)
    accelerator.wait_for_everyone()
    yield scratch
    accelerator.wait_for_everyone()
    if accelerator.is_main_process:
        shutil.rmtree(folder, ignore_errors=True)
        scratch.rename(folder)
    accelerator.wait_for_everyone()


def _flat(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        if isinstance(value, dict) and value:
            yield from _flat(value, f"{prefix}{key}.")
        elif value is not None:
            yield f"{prefix}{key}", value
