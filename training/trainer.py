"""What a recipe's run adds to TRL's trainer: its logs, and evaluation that only plays."""

import math
from statistics import fmean
from typing import Any

from transformers import TrainerCallback
from trl import GRPOTrainer

from vhd.training.environments import Environments
from vhd.training.folder import RunFolder


class Trainer(GRPOTrainer):  # type: ignore[misc]
    def prediction_step(self, model: Any, inputs: Any, *_: Any, **__: Any) -> tuple[None, ...]:
        """TRL would also take the loss, of a whole batch of episodes in one forward pass."""
        self._prepare_inputs(inputs)
        return None, None, None


class NothingLeft(Exception):
    """Resumed at its last step, from where the trainer would take one more."""


class Recorder(TrainerCallback):  # type: ignore[misc]
    """Keeps each log entry and each held-out score, whichever reporters are on."""

    def __init__(self, folder: RunFolder, environments: Environments) -> None:
        self._folder, self._environments = folder, environments
        self.evaluated = {(point.split, point.step) for point in folder.curve()}

    def on_train_begin(self, args: Any, state: Any, control: Any, **given: Any) -> None:
        if state.global_step >= state.max_steps:
            raise NothingLeft

    def on_log(self, args: Any, state: Any, control: Any, **given: Any) -> None:
        if state.is_world_process_zero:
            logs = given["logs"].items()
            row = {k: v for k, v in logs if not isinstance(v, float) or math.isfinite(v)}
            self._folder.append(self._folder.metrics, {"step": state.global_step, **row})

    def on_evaluate(self, args: Any, state: Any, control: Any, **given: Any) -> None:
        scores = {key: fmean(each) for key, each in self._environments.heldout_scores.items()}
        split = next(name for name, ids in self._environments.heldout.items() if ids[0] in scores)
        self.evaluated.add((split, state.global_step))
        if state.is_world_process_zero:
            row = {"step": state.global_step, "split": split, "scores": scores}
            self._folder.append(self._folder.scores, row)
