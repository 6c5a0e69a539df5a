"""Carries out a recipe: every check that needs no weights, the warm start, and then GRPO."""

import gc
import os
from contextlib import nullcontext, suppress
from functools import cached_property
from typing import Any

import torch
from accelerate import PartialState

from vhd.compiler.errors import DataError
from vhd.runtime.files import locked
from vhd.training import configs, require
from vhd.training.chat import Chat, template_named
from vhd.training.environments import Environments
from vhd.training.folder import Point, RunFolder, staged
from vhd.training.loading import copy_processor, loaded, published_tokenizer, save_whole
from vhd.training.recipe import Recipe
from vhd.training.rollout import opening
from vhd.training.tiny_model import save_tiny_model, tiny_tokenizer
from vhd.training.trainer import NothingLeft, Recorder, Trainer
from vhd.training.vllm_server import check_server
from vhd.training.warm_start import examples, lessons, warm_start

PROMPTS_CHECKED = 200  # of each split, before the weights load; the rest as they are played
TINY_LESSONS = 300  # the most that a tiny model's tokenizer is made from


class Run:
    """Making one checks the recipe against the dataset and the model, and writes nothing."""

    def __init__(self, recipe: Recipe) -> None:
        self.recipe, self.folder = recipe, RunFolder(recipe.output)
        self.environments = Environments(
            recipe.dataset,
            heldout=recipe.heldout,
            curriculum=recipe.curriculum,
            **dict(recipe.play),
        )
        if recipe.grpo.get("use_vllm"):
            require("vllm")
        self.config = configs.grpo_config(recipe, evaluates=bool(self.environments.heldout))
        self.environments.check(self.config)
        configs.lora_config(recipe)
        if recipe.warm_start:
            configs.sft_config(recipe, self.folder.warm_start)
        self.chat = Chat(self.tokenizer, self.config.chat_template_kwargs)
        self.longest_prompt = self._check_prompts()

    @cached_property
    def tokenizer(self) -> Any:
        model, play = self.recipe.model, self.recipe.play
        if model.tiny:
            count = min(TINY_LESSONS, len(self.environments.training))
            tokenizer = tiny_tokenizer(model.tiny, list(lessons(self.environments, count)), play)
        else:
            tokenizer = published_tokenizer(self.recipe, self.config)
        if model.chat_template:
            tokenizer.chat_template = template_named(model.chat_template)
            tokenizer.response_template = None
        return tokenizer

    def _check_prompts(self) -> int:
        environments = self.environments
        keys = [
            ids[number * len(ids) // PROMPTS_CHECKED]
            for ids in (list(environments.training), *environments.heldout.values())
            for number in range(PROMPTS_CHECKED)
        ]
        instances = [environments.dataset[key] for key in dict.fromkeys(keys)]
        example = {part.family: key for key, part in environments.training.items()}
        for family, levels in environments.ladders.levels.items() if environments.ladders else ():
            instances += [environments.fresh(example[family], level, "") for level in levels]
        return max(len(opening(instance, self.chat, self.recipe.play)) for instance in instances)

    def train(self) -> list[Point]:
        """Trains, or resumes, and returns the held-out scores of the whole run."""
        processes, path, config = PartialState(), self.folder.path, self.config
        if config.n_gpu > 1:
            raise DataError(
                "several GPUs are visible: start with `accelerate launch -m vhd train RECIPE`, or "
                "choose one with CUDA_VISIBLE_DEVICES"
            )
        if config.use_vllm and config.vllm_mode == "server" and processes.is_main_process:
            check_server(self.recipe, config)
        try:
            path.mkdir(parents=True, exist_ok=True)
            with locked(path) if processes.is_main_process else nullcontext():
                if processes.is_main_process:
                    self.folder.claim(self.recipe, self.environments.dataset)
                processes.wait_for_everyone()
                self._reinforce(self.starting_model(processes))
        except OSError as error:
            raise DataError(f"{error}. The same command resumes from the last checkpoint") from None
        return self.folder.curve() if processes.is_main_process else []

    def starting_model(self, processes: Any) -> str:
        """The name or folder of the model that GRPO starts from, which is made if need be."""
        recipe, folder, play = self.recipe, self.folder, self.recipe.play
        if recipe.model.tiny and not folder.tiny.exists():
            with staged(folder.tiny, processes) as scratch:
                if processes.is_main_process:
                    save_tiny_model(
                        recipe.model.tiny, self.tokenizer, play.positions, recipe.seed, scratch
                    )
        model = recipe.model.name or str(folder.tiny)
        if recipe.warm_start and not folder.warm_start.exists():
            taught = list(lessons(self.environments, recipe.warm_start.episodes))
            rows = examples(taught, self.chat, play)
            with staged(folder.warm_start, processes) as scratch:
                config, lora = configs.sft_config(recipe, scratch), configs.lora_config(recipe)
                warm_start(model, self.tokenizer, rows, config, lora)
                if processes.is_main_process:
                    copy_processor(model, config, scratch)
            gc.collect()
            if torch.accelerator.is_available():
                torch.accelerator.empty_cache()  # for vLLM, which measures what is free
        return str(folder.warm_start) if recipe.warm_start else model

    def _reinforce(self, model: str) -> None:
        checkpoint = self.folder.checkpoint()
        if checkpoint:
            self.config.eval_on_start = False
        os.environ.setdefault("TRL_EXPERIMENTAL_SILENCE", "1")
        recorder = Recorder(self.folder, self.environments)
        trainer = loaded(
            Trainer,
            model,
            args=self.config,
            processing_class=self.tokenizer,
            peft_config=configs.lora_config(self.recipe),
            callbacks=[recorder],
            **self.environments.trainer_arguments(),
        )
        with suppress(NothingLeft):
            trainer.train(resume_from_checkpoint=checkpoint and str(checkpoint))
        with staged(self.folder.final, trainer.accelerator) as scratch:
            save_whole(trainer, scratch)
            if trainer.accelerator.is_main_process:
                copy_processor(model, self.config, scratch)
        step = trainer.state.global_step
        if any((split, step) not in recorder.evaluated for split in self.environments.heldout):
            trainer.evaluate()
