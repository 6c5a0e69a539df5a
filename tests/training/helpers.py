import json
import re

import pytest

torch = pytest.importorskip("torch")
pytest.importorskip("trl")

from accelerate import PartialState  # noqa: E402
from safetensors.torch import load_file  # noqa: E402
from trl import GRPOTrainer  # noqa: E402

from vhd.runtime.journal import read_journal  # noqa: E402
from vhd.training.recipe import Recipe, checked  # noqa: E402
from vhd.training.run import Run  # noqa: E402

torch.set_num_threads(1)

GROUP = 4
GRPO = {
    "use_cpu": True,
    "max_steps": 2,
    "learning_rate": 1e-3,
    "num_generations": GROUP,
    "generation_batch_size": 24,
    "per_device_train_batch_size": 12,
    "activation_checkpointing": False,
    "disable_tqdm": True,
}


def recipe_for(dataset, model, output, grpo=None, play=None, **sections):
    content = {
        "dataset": dataset.folder,
        "output": output,
        "model": {"name": model} if isinstance(model, str) else model,
        "play": {"turn_tokens": 12, "context_tokens": 300} | (play or {}),
        "grpo": GRPO | (grpo or {}),
    }
    return checked(Recipe, content | sections, "test")


def started(recipe):
    return Run(recipe).starting_model(PartialState())


def weights(folder, name="model.safetensors"):
    return load_file(f"{folder}/{name}")


def logged(output, key):
    return [row[key] for row in read_journal(output / "metrics.jsonl") if key in row]


def spy(monkeypatch, method):
    """The list that gets the trainer's mode, the arguments and the result of each call."""
    original, seen = getattr(GRPOTrainer, method), []

    def watched(trainer, *arguments, **keywords):
        result = original(trainer, *arguments, **keywords)
        seen.append((trainer.model.training, arguments, result))
        return result

    monkeypatch.setattr(GRPOTrainer, method, watched)
    return seen


def rows(batch):
    """Each rollout as TRL holds it for the loss: its prompt, its completion and its mask."""
    for row in range(len(batch["prompt_ids"])):
        real = batch["completion_mask"][row].bool()
        yield (
            batch["prompt_ids"][row][batch["prompt_mask"][row].bool()].tolist(),
            batch["completion_ids"][row][real].tolist(),
            batch["tool_mask"][row][real].tolist(),
        )


def turns(ids, mask):
    """Each stretch of the model's own tokens, and where it starts."""
    found = re.finditer("1+", "".join(map(str, mask)))
    return [(stretch.start(), ids[stretch.start() : stretch.end()]) for stretch in found]


def replayed(instance, texts):
    """Plays a model's turns again from their text alone. Gives the episode and its replies."""
    episode, replies = instance.play(), []
    for text in texts:
        bodies = re.findall(r"<tool_call>(.*?)(?:</tool_call>|$)", text, re.DOTALL)
        try:
            calls = [json.loads(body) for body in bodies] if text.endswith("<|im_end|>") else []
            calls = [(call["name"], call.get("arguments")) for call in calls]
        except (ValueError, LookupError, TypeError):
            calls = []
        replies.append([episode.call(*call).text for call in calls])
    return episode, replies
