"""Plays groups of rollouts to their end, turn by turn, with a trainer's own way of generating."""

from collections.abc import Sequence
from typing import Any

from accelerate.utils import gather_object

from vhd.training.rollout import Rollout


def play_groups(
    trainer: Any, groups: Sequence[Sequence[Rollout]], spare: int = 0
) -> list[list[Rollout]]:
    """Of each group, all but the `spare` rollouts that end last. Those are not waited for."""
    ended: list[list[Rollout]] = [[] for _ in groups]
    while True:
        live = [
            (rollout, kept)
            for group, kept in zip(groups, ended)
            if len(kept) < len(group) - spare
            for rollout in group
            if not rollout.ending
        ]
        # Generating is collective under vLLM or sharding, so every process stays until all end.
        room = max(gather_object([max((rollout.room for rollout, _ in live), default=0)]))
        if not room:
            return [kept[: len(group) - spare] for group, kept in zip(groups, ended)]
        turns, logprobs = _generate(trainer, [rollout.context for rollout, _ in live], room)
        for number, (rollout, kept) in enumerate(live):
            rollout.take(turns[number], trainer.eos_token_ids, logprobs[number] if logprobs else ())
            if rollout.ending:
                kept.append(rollout)


def _generate(
    trainer: Any, contexts: list[list[int]], most: int
) -> tuple[list[list[int]], list[list[float | None]] | None]:
    if trainer.use_vllm:
        trainer.vllm_generation.max_completion_length = most
    else:
        trainer.generation_config.max_new_tokens = most
        trainer.generation_kwargs["max_new_tokens"] = most
        contexts = contexts or [trainer.eos_token_ids[:1]]  # transformers takes no empty batch
    turns, logprobs, _ = trainer._generate_single_turn(contexts, None, num_generations=1)
    return [list(turn) for turn in turns], logprobs
