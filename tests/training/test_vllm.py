"""TRL's own vLLM code, over a stand-in engine that holds its own copy of the model.

The stand-in keeps the rules read in vLLM 0.23 and 0.35: a stop token ends a completion and stays in
it, and the server refuses a request whose prompt and `max_tokens` together pass its length.
"""

from types import SimpleNamespace

import pytest

from tests.training.helpers import Run, logged, recipe_for, torch, weights
from vhd import DataError
from vhd.training import run, vllm_server

LENGTH = 312
SERVED = {"max_model_len": LENGTH, "logprobs_mode": "processed_logprobs"}


class Engine:
    def __init__(self, folder):
        from transformers import AutoModelForCausalLM

        self.model, self.loads = AutoModelForCausalLM.from_pretrained(folder), 0

    def load(self, named):
        self.model.load_state_dict({name: value.data for name, value in named})
        self.loads += 1

    @torch.no_grad()
    def complete(self, prompt, most, stops):
        assert len(prompt) + most <= LENGTH
        ids, logprobs = [], []
        while len(ids) < most and not (ids and ids[-1] in stops):
            scores = self.model(torch.tensor([prompt + ids])).logits[0, -1].log_softmax(-1)
            ids.append(torch.multinomial(scores.exp(), 1).item())
            logprobs.append(scores[ids[-1]].item())
        return ids, logprobs


def server(engine, served):
    def generate(prompts, n, max_tokens, generation_kwargs, **_):
        assert n == 1
        stops = generation_kwargs["stop_token_ids"]
        made = [engine.complete(prompt, max_tokens, stops) for prompt in prompts]
        return {
            "prompt_ids": prompts,
            "completion_ids": [ids for ids, _ in made],
            "logprobs": [[[each] for each in logprobs] for _, logprobs in made],
        }

    return SimpleNamespace(
        generate=generate,
        get_server_info=lambda: {"model_config": served},
        init_communicator=lambda device: None,
        update_named_params=lambda metadata, named: engine.load(named),
        reset_prefix_cache=lambda: None,
        reset_encoder_cache=lambda: None,
    )


def colocated(engine):
    def output(prompt, options):
        ids, logprobs = engine.complete(prompt, options["max_tokens"], options["stop_token_ids"])
        ranked = [{t: SimpleNamespace(logprob=p, rank=1)} for t, p in zip(ids, logprobs)]
        outputs = [SimpleNamespace(token_ids=tuple(ids), logprobs=ranked)]
        return SimpleNamespace(prompt_token_ids=prompt, outputs=outputs)

    def generate(prompts, sampling_params, use_tqdm):
        return [output(prompt["prompt_token_ids"], sampling_params) for prompt in prompts]

    runner = SimpleNamespace(
        reload_weights=lambda weights_iterator, **_: engine.load(weights_iterator)
    )
    executor = SimpleNamespace(driver_worker=SimpleNamespace(model_runner=runner))
    return SimpleNamespace(
        generate=generate,
        reset_prefix_cache=lambda: None,
        llm_engine=SimpleNamespace(model_executor=executor, reset_encoder_cache=lambda: None),
    )


@pytest.fixture
def stand_in(model, monkeypatch):
    from trl.generation import vllm_generation as module

    engine, served = Engine(model), dict(SERVED)

    def llm(max_model_len, **_):
        assert max_model_len == LENGTH
        return colocated(engine)

    monkeypatch.setattr(run, "require", lambda extra: None)
    monkeypatch.setattr(module, "is_vllm_available", lambda min_version=None: not min_version)
    monkeypatch.setattr(module, "LLM", llm, raising=False)
    monkeypatch.setattr(module, "SamplingParams", dict, raising=False)
    monkeypatch.setattr(module, "os", SimpleNamespace(path=module.os.path, environ={}))
    monkeypatch.setattr(module, "ensure_master_addr_port", lambda: None)
    for user in (module, vllm_server):
        monkeypatch.setattr(user, "VLLMClient", lambda **_: server(engine, served))
    return engine, served


@pytest.mark.parametrize("mode", ["server", "colocate"])
def test_sampled_log_probabilities_line_up_with_the_trainers(
    plain, model, tmp_path, stand_in, mode
):
    engine, _ = stand_in
    grpo = {"use_vllm": True, "vllm_mode": mode, "generation_batch_size": 12, "learning_rate": 0.01}
    Run(recipe_for(plain, model, tmp_path, grpo)).train()
    assert min(logged(tmp_path, "episodes/turns")) > 1.5
    assert logged(tmp_path, "sampling/sampling_logp_difference/max") == pytest.approx(
        [0, 0], abs=1e-3
    )
    assert engine.loads == 3
    held = engine.model.state_dict()
    assert all(torch.equal(held[name], last) for name, last in weights(tmp_path / "final").items())


@pytest.mark.parametrize(
    ("setting", "fault"),
    [
        ({"max_model_len": LENGTH - 1}, "takes only 311 tokens"),
        ({"logprobs_mode": "raw_logprobs"}, "raw log-probabilities"),
    ],
)
def test_an_unfit_server_is_reported_with_the_command(
    plain, model, tmp_path, stand_in, setting, fault
):
    stand_in[1].update(setting)
    recipe = recipe_for(plain, model, tmp_path / "run", {"use_vllm": True, "vllm_mode": "server"})
    with pytest.raises(DataError, match=rf"{fault}.*\n.*vllm serve .* --max-model-len {LENGTH} "):
        Run(recipe).train()
    assert not recipe.output.exists()


def test_filtered_sampling_is_refused(plain, model, tmp_path, stand_in):
    with pytest.raises(DataError, match="bias vLLM's importance ratios"):
        Run(recipe_for(plain, model, tmp_path, {"use_vllm": True, "top_k": 20}))
