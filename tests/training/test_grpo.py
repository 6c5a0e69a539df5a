"""Real TRL steps, watched from the trainer's side."""

import json
import shutil
from statistics import fmean
from types import SimpleNamespace

import pytest

from tests.training.helpers import (
    GROUP,
    GRPOTrainer,
    Run,
    logged,
    recipe_for,
    replayed,
    rows,
    spy,
    torch,
    turns,
    weights,
)
from vhd import DataError, SpecError
from vhd.runtime.episode import Episode
from vhd.runtime.regret import dense_return
from vhd.training import Environments
from vhd.training.loading import save_whole


def watched(recipe):
    run = Run(recipe)
    with pytest.MonkeyPatch.context() as patch:
        generated = spy(patch, "_generate_single_turn")
        scored = spy(patch, "_generate_and_score_completions")
        rewarded = spy(patch, "_calculate_rewards")
        curve = run.train()
    sampled = {
        (tuple(context), tuple(turn))
        for _, (contexts, _), (made, _, _) in generated
        for context, turn in zip(contexts, made)
    }
    batches = [
        [
            SimpleNamespace(
                key=row["prompt"][0]["content"],
                episode=row["episode"],
                prompt=prompt,
                ids=ids,
                mask=mask,
                reward=reward.item(),
                advantage=advantage.item(),
                texts=[run.tokenizer.decode(turn) for _, turn in turns(ids, mask)],
            )
            for row, (prompt, ids, mask), reward, advantage in zip(
                inputs, rows(batch), rewards, batch["advantages"], strict=True
            )
        ]
        for (training, (inputs,), batch), (_, _, rewards) in zip(scored, rewarded)
        if training
    ]
    rollouts = [rollout for batch in batches for rollout in batch]
    return SimpleNamespace(
        run=run, curve=curve, sampled=sampled, batches=batches, rollouts=rollouts
    )


@pytest.fixture(scope="module")
def seen(plain, model, tmp_path_factory):
    return watched(recipe_for(plain, model, tmp_path_factory.mktemp("run")))


def test_the_ids_that_take_loss_are_the_ids_sampled_from_the_same_context(seen):
    assert len(seen.rollouts) == 48
    for each in seen.rollouts:
        assert each.mask[0] == each.mask[-1] == 1
        for start, turn in turns(each.ids, each.mask):
            assert (tuple(each.prompt + each.ids[:start]), tuple(turn)) in seen.sampled
    assert max(len(each.texts) for each in seen.rollouts) >= 3


def test_replies_are_masked_and_rewards_equal_an_independent_replay(seen, plain):
    for each in seen.rollouts:
        episode, replies = replayed(plain[each.key], each.texts)
        assert each.reward == pytest.approx(episode.reward)
        between = turns(each.ids, [1 - own for own in each.mask])
        assert len(between) == len(replies) - 1
        for (_, ids), texts in zip(between, replies):
            shown = seen.run.tokenizer.decode(ids)
            assert shown.startswith("\n<|im_start|>user\n<tool_response>")
            assert shown.endswith("</tool_response><|im_end|>\n<|im_start|>assistant\n")
            assert all(text in shown for text in texts)
    assert {0.0, 1.0} <= {each.reward for each in seen.rollouts}


def test_a_group_plays_one_instance_with_its_own_tools_and_a_batch_mixes_families(seen, plain):
    for batch in seen.batches:
        assert {plain[each.key].family for each in batch} == {"crates", "doors"}
        for start in range(0, len(batch), GROUP):
            group = batch[start : start + GROUP]
            instance = plain[group[0].key]
            assert all(each.episode.instance.data == instance.data for each in group)
            assert len({id(each.episode) for each in group}) == GROUP
            [prompt] = {seen.run.tokenizer.decode(each.prompt) for each in group}
            listed = prompt.split("<tools>\n")[1].split("\n</tools>")[0].splitlines()
            assert [json.loads(line) for line in listed] == instance.play().tools
            assert instance.play().prompt in prompt
            assert sum(each.advantage for each in group) == pytest.approx(0, abs=1e-4)


def test_weights_move(seen, model):
    before, after = weights(model), weights(seen.run.folder.final)
    assert all(not torch.equal(before[name], after[name]) for name in before)


def test_the_log_describes_the_episodes(seen, plain):
    output = seen.run.folder.path
    for step, batch in enumerate(seen.batches):
        of_doors = [each.reward for each in batch if each.key.startswith("doors")]
        groups = [{each.reward for each in batch[k : k + GROUP]} for k in range(0, 24, GROUP)]
        expected = {
            "score/doors": fmean(of_doors),
            "episodes/turns": fmean(len(each.texts) for each in batch),
            "episodes/probes": fmean(each.episode.probes.total() for each in batch),
            "endings/finished": fmean(each.episode.ending == "finished" for each in batch),
            "frac_reward_zero_std": fmean(len(group) == 1 for group in groups),
        }
        assert {key: logged(output, key)[step] for key in expected} == pytest.approx(expected)


def test_held_out_environments_are_scored_before_and_after_and_never_trained_on(seen):
    held = {f"{family}-train-{number}" for family in ("crates", "doors") for number in (18, 19)}
    assert not held & set(seen.run.environments.training)
    assert set(seen.run.environments.heldout_scores) == held
    first, last = seen.curve
    assert (first.step, first.gain, last.step) == (0, None, 2)
    assert last.gain.mean == pytest.approx(last.score.mean - first.score.mean)
    scores = logged(seen.run.folder.path, "eval_heldout_score")
    assert scores == pytest.approx([first.score.mean, last.score.mean])
    assert not logged(seen.run.folder.path, "eval_heldout_loss")


def test_spare_rollouts_are_dropped_and_the_dense_reward_is_used(plain, model, tmp_path):
    play = {"spare_rollouts": 2, "reward": "dense"}
    seen = watched(recipe_for(plain, model, tmp_path, play=play, heldout={"count": 0}))
    assert len(seen.rollouts) == 48
    for each in seen.rollouts:
        episode, _ = replayed(plain[each.key], each.texts)
        assert each.reward == pytest.approx(dense_return(episode))
    assert any(each.reward > each.episode.reward for each in seen.rollouts)


def test_a_resumed_run_ends_with_the_weights_of_an_unbroken_one(plain, model, tmp_path):
    def train(output, steps):
        curriculum = {"levels": {"doors": ["default", "two"]}, "threshold": 0, "window": 1}
        grpo = {"max_steps": steps, "save_steps": 1}
        return watched(recipe_for(plain, model, output, grpo, curriculum=curriculum))

    whole, broken = tmp_path / "whole", tmp_path / "broken"
    batches = train(whole, 3).batches
    drawn = [[e.episode.instance for e in b if e.key.startswith("doors")] for b in batches]
    assert [{len(each.data["prize"]) for each in batch} for batch in drawn] == [{1}, {2}, {2}]
    assert not {each.seed for batch in drawn for each in batch} & {each.seed for each in plain}

    shutil.copytree(whole, broken, ignore=shutil.ignore_patterns("final", "checkpoint-3"))
    (broken / "checkpoint-2" / "trainer_state.json").write_text('{"global_st')  # killed here
    resumed = train(broken, 3)
    assert len(resumed.batches) == 2
    assert [point.step for point in resumed.curve] == [0, 3]
    assert logged(broken, "level/doors") == logged(whole, "level/doors") == [0, 1, 1]
    ends = weights(whole / "final"), weights(broken / "final")
    assert all(torch.equal(ends[0][name], ends[1][name]) for name in ends[0])

    assert not train(broken, 3).batches
    assert len(train(broken, 4).batches) == 1

    for checkpoint in whole.glob("checkpoint-*"):  # deleted for the room that they take
        shutil.rmtree(checkpoint)
    with pytest.raises(DataError, match="holds a trained model, and no checkpoint"):
        train(whole, 1)
    assert logged(whole, "level/doors") == [0, 1, 1]


def test_a_folder_with_other_work_is_left_alone(seen, plain, model, tmp_path):
    other = recipe_for(plain, model, seen.run.folder.path, {"learning_rate": 0.5})
    with pytest.raises(DataError, match=r"holds a run with another grpo\.learning_rate"):
        Run(other).train()
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(DataError, match="holds other files"):
        Run(recipe_for(plain, model, tmp_path)).train()
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


@pytest.mark.parametrize(
    ("bug", "raised"), [(ZeroDivisionError, SpecError), (KeyError("bug"), KeyError)]
)
def test_a_bug_in_an_environment_stops_the_run(plain, model, tmp_path, monkeypatch, bug, raised):
    def fail(*_):
        raise bug

    run = Run(recipe_for(plain, model, tmp_path, heldout={"count": 0}))
    monkeypatch.setattr(Episode, "_probe", fail)
    with pytest.raises(raised):
        run.train()
    assert not run.folder.final.exists()


def test_lora_is_merged_after_the_warm_start_and_trained_afresh(plain, model, tmp_path):
    warm_start = {"episodes": 4, "sft": {"learning_rate": 1e-3}}
    recipe = recipe_for(plain, {"name": model, "lora": {"r": 2}}, tmp_path, warm_start=warm_start)
    Run(recipe).train()
    before, warm = weights(model), weights(tmp_path / "warm-start")
    moved = {name for name in before if not torch.equal(before[name], warm[name])}
    assert moved == {name for name in before if "_proj" in name}
    adapter = weights(tmp_path / "final", "adapter_model.safetensors")
    assert all(value.any() for name, value in adapter.items() if "lora_B" in name)


def test_the_papers_kind_of_model_trains_and_can_then_be_served(
    plain, model, tmp_path, monkeypatch
):
    """Qwen3.6 is a mixture of experts that also reads images."""
    import transformers

    tokenizer, source = transformers.AutoTokenizer.from_pretrained(model), tmp_path / "qwen"
    text = {"vocab_size": len(tokenizer), "hidden_size": 16, "num_hidden_layers": 1}
    text |= {"layer_types": ["full_attention"], "num_attention_heads": 2, "head_dim": 64}
    text |= {"num_experts": 2, "num_experts_per_tok": 1, "moe_intermediate_size": 8}
    vision = {"depth": 1, "hidden_size": 16, "intermediate_size": 8, "out_hidden_size": 16}
    config = transformers.Qwen3_5MoeConfig(text_config=text, vision_config=vision)
    transformers.Qwen3_5MoeForConditionalGeneration(config).save_pretrained(source)
    monkeypatch.setattr("vhd.training.run.published_tokenizer", lambda *_: tokenizer)
    (source / "preprocessor_config.json").write_text("{}")

    grpo = {"max_steps": 1, "generation_batch_size": GROUP, "per_device_train_batch_size": 1}
    sections = {"warm_start": {"episodes": 1}, "heldout": {"count": 0}}
    recipe = recipe_for(plain, str(source), tmp_path / "run", grpo, **sections)
    run = Run(recipe)
    run.train()
    assert run.config.ddp_find_unused_parameters
    assert (logged(recipe.output, "loss"), logged(recipe.output, "aux_loss")) == ([0], [])
    for saved in (run.folder.warm_start, run.folder.final):
        assert (saved / "preprocessor_config.json").read_text() == "{}"


def test_a_model_sharded_by_fsdp2_is_saved_whole(model, tmp_path):
    from accelerate import FullyShardedDataParallelPlugin
    from transformers import AutoModelForCausalLM, Trainer, TrainingArguments

    config = TrainingArguments(str(tmp_path), use_cpu=True)
    trainer = Trainer(AutoModelForCausalLM.from_pretrained(model), config)
    # FSDP needs GPUs, so only its settings are real.
    state = SimpleNamespace(fsdp_plugin=FullyShardedDataParallelPlugin(fsdp_version=2))
    trainer.accelerator = SimpleNamespace(state=state, get_state_dict=torch.nn.Module.state_dict)
    trainer.is_fsdp_enabled = True
    save_whole(trainer, tmp_path / "final")
    assert weights(tmp_path / "final").keys() == weights(model).keys()


def test_a_users_own_script_takes_the_environments(plain, model, tmp_path):
    from trl import GRPOConfig

    def probing(episode, **_):
        return [float(each.probes.total()) for each in episode]

    config = GRPOConfig(str(tmp_path), use_cpu=True, bf16=False, max_steps=1, logging_steps=1)
    arguments = Environments(plain.folder, turn_tokens=12).trainer_arguments()
    arguments["reward_funcs"].append(probing)
    with pytest.warns(UserWarning, match="experimental"), pytest.MonkeyPatch.context() as patch:
        patch.delenv("TRL_EXPERIMENTAL_SILENCE", raising=False)
        trainer = GRPOTrainer(model, args=config, **arguments)
    trainer.train()
    log = trainer.state.log_history[0]
    assert log["rewards/probing/mean"] == log["episodes/probes"] > 0
    assert "eval_heldout_score" in trainer.evaluate() | trainer.state.log_history[-1]
