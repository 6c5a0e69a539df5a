"""TRL's own vLLM code, over a stand-in engine that holds its own copy of the model.

The stand-in keeps the rules read in vLLM 0.23 and 0.35: a stop token ends a completion and stays in
it, and the server refuses too many prompts, or a prompt and `max_tokens` that pass its length.
TRL's client talks to it over HTTP, but for the weights, which would go through NCCL.
"""

import json
import shlex
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import pairwise
from types import SimpleNamespace

import pytest

from tests.helpers import ROOT
from tests.training.helpers import Run, logged, recipe_for, torch, weights
from vhd import DataError
from vhd.training import configs, run
from vhd.training.recipe import read_recipe
from vhd.training.vllm_server import MAX_PROMPTS, check_server, serve_command

LENGTH = 312
SERVED = {
    "max_model_len": LENGTH,
    "logprobs_mode": "processed_logprobs",
    "generation_config": "vllm",
    "quantization": None,
    "weight_transfer_config": {"backend": "nccl"},
    "lora_config": None,
    MAX_PROMPTS: 1024,
}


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


class Server(BaseHTTPRequestHandler):
    def do_GET(self):
        served = self.server.served
        info = served and {"vllm_config": served | {"model_config": served}, "vllm_env": served}
        routes = {"/health": {}, "/v1/models": {"data": [{"id": "m"}]}}
        routes["/server_info?config_format=json"] = info
        self.answer(routes.get(self.path))

    def do_POST(self):
        if self.path != "/v1/completions":
            return self.answer({} if self.path.startswith("/reset_") else None)
        asked = json.loads(self.rfile.read(int(self.headers["content-length"])))
        assert asked["n"] == 1 and 0 < len(asked["prompt"]) <= self.server.served[MAX_PROMPTS]
        self.answer({"choices": [self.choice(prompt, asked) for prompt in asked["prompt"]]})

    def choice(self, prompt, asked):
        engine = self.server.engine
        ids, values = engine.complete(prompt, asked["max_tokens"], asked["stop_token_ids"])
        names = [f"token_id:{each}" for each in ids]
        logprobs = {"tokens": names, "token_logprobs": values, "top_logprobs": [None] * len(ids)}
        return {"prompt_token_ids": prompt, "token_ids": ids, "logprobs": logprobs}

    def answer(self, body):
        self.send_response(404 if body is None else 200)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *ignored):
        pass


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
    from trl.generation import vllm_client
    from trl.generation import vllm_generation as module

    server = HTTPServer(("127.0.0.1", 0), Server)
    server.engine = engine = Engine(model)
    server.served = dict(SERVED)
    url = f"http://127.0.0.1:{server.server_port}"
    server.grpo = {"use_vllm": True, "vllm_mode": "server", "vllm_server_base_url": url}
    server.grpo["vllm_server_timeout"] = 0

    def llm(max_model_len, **_):
        assert max_model_len == LENGTH
        return colocated(engine)

    monkeypatch.setattr(run, "require", lambda extra: None)
    monkeypatch.setattr(module, "is_vllm_available", lambda min_version=None: not min_version)
    monkeypatch.setattr(module, "LLM", llm, raising=False)
    monkeypatch.setattr(module, "SamplingParams", dict, raising=False)
    monkeypatch.setattr(module, "os", SimpleNamespace(path=module.os.path, environ={}))
    monkeypatch.setattr(module, "ensure_master_addr_port", lambda: None)
    monkeypatch.setattr(vllm_client, "is_vllm_available", lambda: True)
    monkeypatch.setattr(module.VLLMClient, "init_communicator", lambda client, device: None)
    monkeypatch.setattr(
        module.VLLMClient, "update_named_params", lambda client, metadata, named: engine.load(named)
    )
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()
    with server:
        yield server
        server.shutdown()


@pytest.mark.parametrize("mode", ["server", "colocate"])
def test_sampled_log_probabilities_line_up_with_the_trainers(
    plain, model, tmp_path, stand_in, mode
):
    engine = stand_in.engine
    grpo = stand_in.grpo | {"vllm_mode": mode, "generation_batch_size": 12, "learning_rate": 0.01}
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
        ({"generation_config": "auto"}, "the model's own penalties"),
        ({"weight_transfer_config": None}, "cannot be sent weights"),
        ({"quantization": "fp8"}, "cannot be sent weights"),
        ({MAX_PROMPTS: 23}, "takes only 23 prompts"),
        ({"lora_config": {"max_loras": 2}}, "the adapter without the warm start"),
        (None, "not in development mode"),
    ],
)
def test_an_unfit_server_is_reported_with_the_command(
    plain, model, tmp_path, stand_in, setting, fault
):
    stand_in.served = setting and SERVED | setting
    lora, warm_start = {"name": model, "lora": {}}, {"episodes": 1}
    recipe = recipe_for(plain, lora, tmp_path / "run", stand_in.grpo, warm_start=warm_start)
    with pytest.raises(DataError, match=rf"{fault}.*\n.*vllm serve .* --max-model-len {LENGTH} "):
        Run(recipe).train()
    assert not recipe.output.exists()


@pytest.mark.parametrize("ending", ["/", "/v1"])
def test_an_address_that_trl_would_wait_at_for_ever_is_refused(
    plain, model, tmp_path, stand_in, ending
):
    stand_in.grpo["vllm_server_base_url"] += ending
    with pytest.raises(DataError, match="is not a vLLM server's address"):
        Run(recipe_for(plain, model, tmp_path, stand_in.grpo)).train()


def test_the_papers_command_starts_a_server_that_takes_all_its_rollouts(stand_in):
    recipe = read_recipe(ROOT / "recipes" / "paper.toml")
    recipe.grpo.update(stand_in.grpo)
    config = configs.grpo_config(recipe, evaluates=True)
    words = shlex.split(serve_command(recipe, config))
    flags = dict(pairwise(words))
    assert f"{MAX_PROMPTS}={64 * 18}" in words
    assert (flags["--host"], flags["--port"]) == ("127.0.0.1", str(stand_in.server_port))
    stand_in.served["max_model_len"] = int(flags["--max-model-len"])
    with pytest.raises(DataError, match=r"\d takes only 1,024 prompts at once\."):
        check_server(recipe, config)
    stand_in.served[MAX_PROMPTS] = 64 * 18
    check_server(recipe, config)


def test_filtered_sampling_is_refused(plain, model, tmp_path, stand_in):
    with pytest.raises(DataError, match="bias vLLM's importance ratios"):
        Run(recipe_for(plain, model, tmp_path, {"use_vllm": True, "top_k": 20}))
