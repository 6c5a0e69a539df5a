"""A dataset of environments, in the form that TRL's `GRPOTrainer` takes."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import groupby
from os import PathLike
from typing import Any

import datasets
from accelerate.utils import gather_object

from vhd.compiler.errors import DataError
from vhd.runtime.datasets.reading import Dataset, open_dataset
from vhd.runtime.episode import Episode
from vhd.runtime.instance import Instance
from vhd.runtime.regret import dense_return
from vhd.training.chat import Chat
from vhd.training.curriculum import Ladders
from vhd.training.recipe import Curriculum, Heldout, Play, checked
from vhd.training.rollout import Rollout, opening
from vhd.training.sampling import play_groups
from vhd.training.splits import split

_SAMPLING = {"seed", "n", "max_tokens", "temperature", "top_p", "top_k", "min_p"}


class Environments:
    """Pass `**environments.trainer_arguments()` to a `GRPOTrainer`.

    `heldout`, `curriculum` and the other keywords are those of a recipe's [heldout], [curriculum]
    and [play].
    """

    def __init__(
        self,
        dataset: Dataset | str | PathLike[str],
        *,
        heldout: Heldout | Mapping[str, Any] | None = None,
        curriculum: Curriculum | Mapping[str, Any] | None = None,
        **play: Any,
    ) -> None:
        self.dataset = dataset if isinstance(dataset, Dataset) else open_dataset(dataset)
        self.play = checked(Play, play, "Environments")
        held = checked(Heldout, dict(heldout or {}), "heldout")
        self.training, self.heldout = split(self.dataset, held)
        self.ladders: Ladders | None = None
        if curriculum is not None:
            names = dict.fromkeys(part.family for part in self.training.values())
            families = {name: self.dataset.family(name) for name in names}
            self.ladders = Ladders(checked(Curriculum, dict(curriculum), "curriculum"), families)
        self.heldout_scores: dict[str, list[float]] = {}  # by id, of the split evaluated last
        self._chat: Chat | None = None

    def trainer_arguments(self) -> dict[str, Any]:
        evaluation = {name: _rows(ids) for name, ids in self.heldout.items()}
        return {
            "train_dataset": _rows(list(self.training)),
            "eval_dataset": evaluation or None,
            "rollout_func": self.roll_out,
            "reward_funcs": [dense if self.play.reward == "dense" else score],
        }

    def check(self, config: Any) -> None:
        """Refuses a `GRPOConfig` under which training would be wrong, or would not take place."""
        size, spare = config.num_generations, self.play.spare_rollouts
        if (prompts := config.generation_batch_size // size) > len(self.training):
            raise DataError(
                f"a batch takes {prompts} environments, and there are {len(self.training)} to "
                "train on: generate more, or lower generation_batch_size"
            )
        if spare and (own := config.generation_batch_size // config.world_size) % size:
            raise DataError(
                f"spare_rollouts needs whole groups in each process, which has {own} rollouts "
                f"in groups of {size}: change generation_batch_size or the number of processes"
            )
        if config.use_transformers_continuous_batching:
            raise DataError(
                "use_transformers_continuous_batching leaves the model in training mode, so "
                "held-out environments would be taken for training ones: leave it out"
            )
        if taken := sorted(_SAMPLING & set(config.generation_kwargs or ())):
            raise DataError(
                f"`{taken[0]}` in generation_kwargs would change sampling behind the trainer's "
                "back: leave it out, or use the setting of its own"
            )
        filtered = config.top_p < 1 or config.top_k > 0 or config.min_p
        if config.use_vllm and config.vllm_importance_sampling_correction and filtered:
            raise DataError("top_p, top_k and min_p bias vLLM's importance ratios: leave them out")

    def fresh(self, key: str, level: str | None, salt: object) -> Instance:
        """A new draw in a training environment's family and skin, the same in every process."""
        part = self.training[key]
        text = f"{self.dataset.manifest.seed}/fresh/{key}/{salt}"
        seed = int.from_bytes(hashlib.sha256(text.encode()).digest()[:16])
        instance = self.dataset.family(part.family).sample(seed, level, part.overrides)
        return instance if part.plain else instance.dressed(self.dataset[key].skin)

    def roll_out(self, prompts: Sequence[Any], trainer: Any) -> dict[str, Any]:
        """TRL's `rollout_func`. Each prompt holds an id, once for each rollout of its group."""
        if self._chat is None:
            self.check(trainer.args)
            self._chat = Chat(trainer.processing_class, trainer.args.chat_template_kwargs)
        chat, training = self._chat, trainer.model.training
        spare = self.play.spare_rollouts if training else 0
        size = trainer.num_generations if training else trainer.num_generations_eval
        keys = [prompt[-1]["content"] for prompt in prompts]
        first = trainer.accelerator.process_index * len(keys)
        groups = []
        for _, members in groupby(enumerate(keys, first), lambda row: row[0] // size):
            (_, key), *others = members
            instance = self._instance(key, trainer) if training else self.dataset[key]
            prompt, most = opening(instance, chat, self.play), trainer.max_completion_length
            episodes = (instance.play(self.play.form) for _ in range(1 + len(others) + spare))
            groups.append([Rollout(episode, prompt, chat, self.play, most) for episode in episodes])
        rollouts = [rollout for group in play_groups(trainer, groups, spare) for rollout in group]
        self._record(trainer, keys, rollouts)
        return {
            "prompt_ids": [rollout.prompt for rollout in rollouts],
            "completion_ids": [rollout.ids for rollout in rollouts],
            "env_mask": [rollout.mask for rollout in rollouts],
            "logprobs": [rollout.logprobs for rollout in rollouts] if trainer.use_vllm else None,
            "episode": [rollout.episode for rollout in rollouts],
        }

    def _instance(self, key: str, trainer: Any) -> Instance:
        family, state = self.training[key].family, trainer.state
        if self.ladders is None or family not in self.ladders.levels:
            return self.dataset[key]
        level = self.ladders.level(state, family)
        return self.fresh(key, level, (trainer.args.seed, state.global_step))

    def _record(self, trainer: Any, keys: list[str], rollouts: list[Rollout]) -> None:
        state, training = trainer.state, trainer.model.training
        played = gather_object([(key, rollout.measures()) for key, rollout in zip(keys, rollouts)])
        # Not `log_metric`, whose mean of batch means is off when batches differ in their families.
        metrics = trainer._metrics["train" if training else "eval"]
        if not training:
            if "score" not in metrics:  # an evaluation has begun
                self.heldout_scores = {}
            played = self._first_evaluated(played, trainer.num_generations_eval)
        columns: defaultdict[str, list[float]] = defaultdict(list)
        for _, measures in played:
            for name, value in measures.items():
                columns[name].append(value)
        if training and self.ladders:
            for family in self.ladders.levels:
                columns[f"level/{family}"].append(self.ladders.rung(state, family))
                self.ladders.record(state, family, columns.get(f"score/{family}", ()))
        for name, values in columns.items():
            metrics[name].extend(values)

    def _first_evaluated(
        self, played: list[tuple[str, dict[str, float]]], size: int
    ) -> list[tuple[str, dict[str, float]]]:
        """Leaves out the repeats with which several processes fill up their last batch."""
        fresh = []
        for key, measures in played:
            if len(scores := self.heldout_scores.setdefault(key, [])) < size:
                scores.append(measures["score"])
                fresh.append((key, measures))
        return fresh


def score(episode: list[Episode], **_: Any) -> list[float | None]:
    return [each.reward for each in episode]


def dense(episode: list[Episode], **_: Any) -> list[float | None]:
    return [dense_return(each) for each in episode]


def _rows(ids: list[str]) -> datasets.Dataset:
    # A conversation, since TRL only then stops generating at the end of a turn.
    return datasets.Dataset.from_dict({"prompt": [[{"role": "user", "content": i}] for i in ids]})
