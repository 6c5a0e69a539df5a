"""Supervised training on the probing planner's transcripts.

The optimal plan would be no teacher, since it acts on values that it has not looked at.
"""

import shutil
from collections.abc import Iterator
from itertools import chain, cycle, islice, zip_longest
from pathlib import Path
from typing import Any

import datasets
from attrs import evolve
from peft import PeftModel
from trl import SFTTrainer
from trl.trainer.utils import create_model_from_path

from vhd.compiler.errors import DataError
from vhd.runtime.instance import Instance
from vhd.runtime.players import player_steps
from vhd.runtime.problem import Step
from vhd.training.chat import Chat
from vhd.training.environments import Environments
from vhd.training.loading import loaded, save_whole
from vhd.training.recipe import Play
from vhd.training.rollout import Rollout, opening

IGNORED = -100  # the label of a token that takes no loss

Lesson = tuple[Instance, list[Step]]


def lessons(environments: Environments, count: int) -> Iterator[Lesson]:
    """The planner's steps on training environments, from each family in turn."""
    by_family: dict[str, list[str]] = {}
    for key, part in environments.training.items():
        by_family.setdefault(part.family, []).append(key)
    keys = filter(None, chain.from_iterable(zip_longest(*by_family.values())))
    for number, key in enumerate(islice(cycle(keys), count)):
        instance, part = environments.dataset[key], environments.training[key]
        if instance.layout:  # the planner makes no look-ups, so it is shown all that is visible
            instance = instance.dressed(instance.skin, evolve(instance.layout, access="prompt"))
        yield instance, player_steps("probing", instance, number, part.level, part.overrides)


def transcript(lesson: Lesson, chat: Chat, play: Play) -> Rollout:
    """The lesson played as a model's turns would be, so that its tokens are a rollout's."""
    instance, steps = lesson
    rollout = Rollout(instance.play(play.form), opening(instance, chat, play), chat, play)
    for call in (call for step in steps for call in rollout.episode.calls_for(step)):
        turn = chat.turn(call)
        rollout.take(turn, stops=turn[-1:])
        if rollout.ending:
            break
    return rollout


def examples(taught: list[Lesson], chat: Chat, play: Play) -> datasets.Dataset:
    rows = []
    for rollout in (transcript(lesson, chat, play) for lesson in taught):
        if rollout.ending == "finished":
            labels = [token if own else IGNORED for token, own in zip(rollout.ids, rollout.mask)]
            unlabelled = [IGNORED] * len(rollout.prompt)
            rows.append({"input_ids": rollout.prompt + rollout.ids, "labels": unlabelled + labels})
    if not rows:
        raise DataError(
            "the planner finished no episode of the warm start: raise play.context_tokens or "
            "play.turn_tokens, or generate a smaller level"
        )
    return datasets.Dataset.from_list(rows)


def warm_start(model: str, tokenizer: Any, rows: datasets.Dataset, config: Any, lora: Any) -> None:
    """Saves whole weights, with any adapter merged in, since vLLM loads the model from there."""
    trainer = loaded(
        SFTTrainer,
        model,
        args=config,
        train_dataset=rows,
        processing_class=tokenizer,
        peft_config=lora,
    )
    trainer.train()
    folder = Path(config.output_dir)
    adapter = folder / "adapter"
    save_whole(trainer, adapter if lora else folder)
    trainer.accelerator.free_memory()
    if lora and trainer.is_world_process_zero():
        options = {**(config.model_init_kwargs or {}), "device_map": None}
        base = create_model_from_path(model, trust_remote_code=config.trust_remote_code, **options)
        PeftModel.from_pretrained(base, adapter).merge_and_unload().save_pretrained(folder)
        tokenizer.save_pretrained(folder)
        shutil.rmtree(adapter)
