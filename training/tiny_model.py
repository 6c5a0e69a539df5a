"""A very small model with its own tokenizer, for trying a recipe without a download or a GPU."""

from pathlib import Path
from typing import Any

from tokenizers import Regex, Tokenizer, decoders, models, pre_tokenizers, trainers
from transformers import LlamaConfig, LlamaForCausalLM, PreTrainedTokenizerFast, set_seed

from vhd.training.chat import Chat, template_named
from vhd.training.recipe import Play, Tiny
from vhd.training.warm_start import Lesson, transcript

PAD, START, END = "<|endoftext|>", "<|im_start|>", "<|im_end|>"
HEAD_WIDTH = 16


def tiny_tokenizer(tiny: Tiny, taught: list[Lesson], play: Play) -> Any:
    """Merges run across words, so that whatever often recurs becomes one token."""
    of_bytes = _trained([], 0)
    chat = Chat(of_bytes)
    roomy = play.model_copy(update={"context_tokens": 10**7, "turn_tokens": 10**7})
    texts = []
    for rollout in (transcript(lesson, chat, roomy) for lesson in taught):
        texts += of_bytes.decode(rollout.context).replace(END, START).split(START)
    return _trained(texts, tiny.vocabulary)


def _trained(texts: list[str], vocabulary: int) -> Any:
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [
            pre_tokenizers.Split(Regex(r"^assistant\n"), "isolated"),
            pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False),
        ]
    )
    tokenizer.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=vocabulary,
        special_tokens=[PAD, START, END],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    tokenizer.train_from_iterator(texts, trainer)
    return PreTrainedTokenizerFast(
        tokenizer_object=tokenizer,
        pad_token=PAD,
        eos_token=END,
        chat_template=template_named("qwen2_5"),
    )


def save_tiny_model(tiny: Tiny, tokenizer: Any, positions: int, seed: int, folder: Path) -> None:
    config = LlamaConfig(
        vocab_size=len(tokenizer),
        hidden_size=tiny.width,
        intermediate_size=2 * tiny.width,
        num_hidden_layers=tiny.layers,
        num_attention_heads=tiny.width // HEAD_WIDTH,
        max_position_embeddings=positions,
        initializer_range=tiny.width**-0.5,  # the usual 0.02 suits far wider models
        bos_token_id=None,
        eos_token_id=tokenizer.eos_token_id,
        pad_token_id=tokenizer.pad_token_id,
    )
    set_seed(seed)
    LlamaForCausalLM(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
