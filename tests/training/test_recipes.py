import pytest

import vhd.training
from tests.helpers import ROOT, run
from tests.training.helpers import logged
from vhd.runtime.datasets.writing import Request, write_dataset
from vhd.training import configs
from vhd.training import run as running
from vhd.training.recipe import Heldout, read_recipe
from vhd.training.splits import split


def built(name):
    recipe = read_recipe(ROOT / "recipes" / f"{name}.toml")
    return recipe, configs.grpo_config(recipe, evaluates=True)


def test_the_paper_recipe_has_the_papers_settings():
    recipe, config = built("paper")
    assert (config.max_steps, config.generation_batch_size // config.num_generations) == (34, 64)
    assert (config.num_generations, recipe.play.spare_rollouts) == (16, 2)
    assert (config.learning_rate, config.epsilon, config.beta) == (2e-6, 4e-3, 0)
    assert (config.scale_rewards, config.num_iterations) == ("none", 1)
    assert config.gradient_accumulation_steps == config.steps_per_generation
    assert (config.lr_scheduler_type, config.warmup_steps) == ("constant_with_warmup", 0)
    assert (recipe.play.turn_tokens, recipe.play.context_tokens) == (16384, 65536)
    assert (config.use_vllm, config.vllm_mode) == (True, "server")
    assert config.vllm_importance_sampling_mode == "token_truncate"


def test_the_one_gpu_recipe_colocates_vllm_and_its_families_have_its_levels():
    recipe, config = built("one-gpu")
    assert (config.use_vllm, config.vllm_mode) == (True, "colocate")
    assert config.vllm_max_model_length == 16384 + 2048
    assert configs.lora_config(recipe).r == 32
    for name in ("inventory", "routing", "negotiation"):
        assert set(recipe.curriculum.levels) <= {*vhd.load(name).levels, "default"}


@pytest.mark.parametrize("name", ["cpu", "learning-curve"])
def test_the_cpu_recipes_build(name, tmp_path):
    recipe, config = built(name)
    for each in (config, configs.sft_config(recipe, tmp_path)):
        assert each.use_cpu and not each.bf16


def test_a_path_may_start_at_the_home_folder(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    recipe = read_recipe(ROOT / "recipes" / "cpu.toml", output="~/run", model={"name": "~/m"})
    assert (recipe.output, recipe.model.name) == (tmp_path / "run", str(tmp_path / "m"))


@pytest.fixture
def train(plain, model, tmp_path):
    def train(more="", *options, model=f"name = '{model}'", save=str):
        text = (
            f"dataset = '{plain.folder}'\noutput = '{tmp_path / 'run'}'\n[model]\n{model}\n"
            f"[play]\nturn_tokens = 12\ncontext_tokens = 300\n{more}\n"
        )
        (tmp_path / "recipe.toml").write_bytes(save(text).encode())
        return run("train", tmp_path / "recipe.toml", *options)

    return train


def test_the_command_trains_from_a_recipe_as_windows_saves_it(train, tmp_path):
    grpo = "[grpo]\nuse_cpu = true\nmax_steps = 1\nlearning_rate = '1e-3'"
    result = train(grpo, save=lambda text: "\ufeff" + text.replace("\n", "  \r\n"))
    assert result.exit_code == 0
    assert "36 environments to train on, and 4 held out" in result.output
    assert "Gain over step 0" in result.output
    assert logged(tmp_path / "run", "learning_rate") == [1e-3]
    assert (tmp_path / "run" / "final" / "chat_template.jinja").is_file()


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ("[grpo", "not TOML"),
        ("[gpro]", "unknown key `gpro`; did you mean grpo?"),
        ("remiders = 1", "unknown key `play.remiders`; did you mean reminders?"),
        ("reward = 'regret'", "`play.reward`: it should be 'score' or 'dense'"),
        ("reminders = true", "`play.reminders`: it should be a valid integer"),
        ("[warm_start]", "`warm_start.episodes` is missing"),
        ("[warm_start]\nepisode = 3", "did you mean episodes?"),
        ("[warm_start]\nepisodes = 3\nsft.lr = 1", "unknown key `warm_start.sft.lr`"),
        ("form = 'written'\n[warm_start]\nepisodes = 3", "the written form"),
        ("[model.lora]\nrank = 4", "unknown key `model.lora.rank`"),
        ("[model.tiny]", "[model]: give either"),
        ("[grpo]\nlearning_rat = 1", "did you mean learning_rate?"),
        ("[grpo]\nlearning_rate = 'fast'", "`grpo.learning_rate`: it should be a valid number"),
        ("[grpo]\nlearning_rate = nan", "`grpo.learning_rate` cannot be nan"),
        ("[grpo]\nlearning_rate = -1e-5", "`grpo.learning_rate` must be above 0"),
        ("[grpo]\nper_device_train_batch_size = 0", "must be above 0"),
        ("[grpo]\nloss_type = 'ppo'", "choose from dapo"),
        ("[grpo]\nreport_to = 'tensorbored'", "tensorbored"),
        ("[grpo]\nnum_generations = 5", "must be divisible"),
        ("[grpo]\noutput_dir = 'x'", "set `output`"),
        ("[grpo]\ngeneration_batch_size = 800", "there are 36 to train on"),
        ("[grpo]\ngeneration_kwargs.seed = 1", "`seed` in generation_kwargs"),
        ("[grpo]\nuse_transformers_continuous_batching = true", "training mode"),
        ("[heldout]\ncount = 20", "leaves none of crates's 20"),
        ("[heldout]\nsplits = ['test']", "no held-out split 'test'"),
        ("[heldout]\ncount = 0\n[grpo]\neval_on_start = true", "nothing is held out"),
        ("[curriculum]\nlevels = ['two']", "crates has no level 'two'"),
        ("[curriculum]\nlevels.door = ['two']", "did you mean doors?"),
        ("[curriculum]\nlevels = 'two'", "`curriculum.levels`"),
    ],
)
def test_a_bad_recipe_is_reported_before_a_model_loads(train, tmp_path, monkeypatch, more, message):
    monkeypatch.delattr(running.Run, "train")
    result = train(more)
    assert result.exit_code == 1
    assert message in result.output
    assert not (tmp_path / "run").exists()


def test_an_unfit_model_is_reported_before_it_loads(train, model, tmp_path):
    assert "cannot call tools" in train(model=f"name='{model}'\nchat_template='smollm2'").output
    assert "did you mean qwen3?" in train(model=f"name='{model}'\nchat_template='Qwen3'").output
    assert "model.name: cannot open" in train(model=f"name = '{tmp_path}'").output
    assert (
        "takes 312 tokens: lower" in train(save=lambda text: text.replace("= 300", "= 400")).output
    )
    assert train("", "--check").exit_code == 0
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(("missing", "extra"), [("trl", "train"), ("vllm", "vllm")])
def test_a_missing_extra_is_named(train, monkeypatch, missing, extra):
    monkeypatch.setattr(vhd.training, "find_spec", lambda name: None if name == missing else name)
    result = train("[grpo]\nuse_vllm = true")
    assert (result.exit_code, f"pip install '.[{extra}]'" in result.output) == (1, True)


def test_a_datasets_own_splits_are_used_when_it_has_them(families, tmp_path):
    crates, doors = families
    requests = [Request(crates, 10), Request(crates, 3, "test"), Request(doors, 2, "unseen")]
    dataset = write_dataset(requests, tmp_path, 1, None, True, 1, False, None)
    training, held = split(dataset, Heldout())
    assert list(training) == list(dataset.ids("train"))
    assert held == {name: list(dataset.ids(name)) for name in ("test", "unseen")}
    assert split(dataset, Heldout(splits=["test"], count=1))[1] == {"test": ["crates-test-0"]}
