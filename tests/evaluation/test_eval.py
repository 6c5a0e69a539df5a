import asyncio
import json
import threading

import pytest

from tests.helpers import run
from tests.mock_server import DROP, MockServer, fails, says
from tests.scripted_model import ScriptedModel, calls_of, python_tool, turn_of
from vhd import OptimumBeaten
from vhd.runtime.episode import Episode
from vhd.runtime.evaluation.evaluate import evaluate
from vhd.runtime.evaluation.model_player import ModelPlayer
from vhd.runtime.evaluation.runs import open_run
from vhd.runtime.instance import Instance
from vhd.runtime.model_server import ModelServer, ServerError
from vhd.runtime.sandbox import Sandbox

ONE = "--family", "knapsack", "-n", 1


def overall(result):
    return json.loads(result.stdout)["scores"][-1]


def test_optimal_play_scores_1_in_each_form_and_rollout(evaluated, model):
    result = evaluated(model, "--form", "written,informed", "agentic", "--rollouts", 2)
    assert result.exit_code == 0, result.output
    assert len({(r["id"], r["form"], r["rollout"]) for r in result.rows}) == len(result.rows) == 36
    for row in result.rows:
        assert (row["reward"], row["unclipped"], row["ending"]) == (1, 1, "finished")
        assert (row["prompt_tokens"], row["completion_tokens"]) == (
            100 * row["turns"],
            10 * row["turns"],
        )
    assert result.stdout.count("1.000 [1.000, 1.000]") == 9
    assert "Written - agentic" in result.stdout
    assert {request["max_completion_tokens"] for request in result.requests} == {16_384}


def test_parallel_calls_run_in_order(evaluated, dataset):
    result = evaluated(ScriptedModel(dataset, "random", at_once=1000, forms=["agentic"]))
    for row in result.rows:
        episode = dataset[row["id"]].play()
        replies = [episode.call(*call).text for call in calls_of(episode.instance, "random")]
        assert [message["content"] for message in row["transcript"][2:]] == replies
        assert (row["turns"], row["unclipped"]) == (1, episode.unclipped)


@pytest.mark.parametrize("failure", [fails(500), fails(400), DROP])
def test_a_servers_failure_is_no_score_and_is_played_again(evaluated, model, failure):
    def respond(request):
        broken = model.instance(request).id == "knapsack-train-1" and turn_of(request) == 2
        return failure if broken else model(request)

    result = evaluated(respond, "--json")
    [failed] = [row for row in result.rows if row["reward"] != 1]
    assert (failed["reward"], failed["ending"], failed["turns"]) == (None, "server_error", 2)
    assert overall(result)["forms"]["agentic"] == {
        "mean": 1,
        "low": 1,
        "high": 1,
        "environments": 5,
    }
    assert result.exit_code == 1 and "1 of 6 episodes ended in server_error" in result.stderr
    assert run("rescore", result.folder).exit_code == 0

    again = evaluated(model)
    assert again.exit_code == 0 and [row["reward"] for row in again.rows] == [1] * 6
    assert {model.instance(request).id for request in again.requests} == {"knapsack-train-1"}


def test_a_server_that_is_down_stops_the_run_early(evaluated):
    result = evaluated(lambda request: fails(503), "--rollouts", 50, "--concurrency", 2)
    assert result.exit_code == 1 and "failures in a row" in result.stderr
    assert len(result.rows) <= 12


@pytest.mark.parametrize(
    ("status", "said"),
    [(404, "no model m"), (400, '"auto" tool choice requires --enable-auto-tool-choice')],
)
def test_a_run_that_never_began_does_not_block_its_folder(evaluated, model, status, said):
    result = evaluated(lambda request: fails(status, said), "--concurrency", 1)
    assert result.exit_code == 1 and said in result.stderr and len(result.requests) == 1
    assert evaluated(model, "--model", "other").exit_code == 0


def test_a_notebook_evaluates_inside_its_event_loop_and_tries_again(dataset, model, tmp_path):
    async def cell():
        return evaluate(dataset, player, tmp_path)

    with MockServer(lambda request: fails(404)) as mock:
        player = ModelPlayer(ModelServer(mock.url, "m", concurrency=2))
        with pytest.raises(ServerError, match="404"):
            asyncio.run(cell())
        mock.respond = model
        assert [record.reward for record in asyncio.run(cell()).records] == [1] * 6


def test_a_model_that_stops_calling_is_reminded_and_then_scores_0(evaluated, model):
    silent = evaluated(lambda request: says(None), *ONE)
    [row] = silent.rows
    assert "made no tool call" in silent.stderr
    assert (row["reward"], row["ending"], row["turns"]) == (0, "abandoned", 3)
    assert [message["role"] for message in row["transcript"]] == ["user", "assistant"] * 3

    def hesitant(request):
        return model(request, 2) if turn_of(request) >= 2 else says("Let me see.")

    assert evaluated(hesitant, *ONE, name="hesitant").rows[0]["reward"] == 1


def test_broken_calls_are_the_models_fault_and_play_goes_on(evaluated, model):
    def respond(request):
        tool = request["tools"][0]["function"]["name"]
        broken = [(tool, '{"a": [1,'), ("no such\ud800", {}), ("", "")]
        return model(request, 1) if turn_of(request) else says(calls=broken, finish="length")

    [row] = evaluated(respond, *ONE).rows
    assert (row["reward"], row["failed_calls"], row["cut_short"]) == (1, 3, 1)


@pytest.mark.parametrize(
    ("cap", "ending", "asked"),
    [
        (("--max-turns", 2), "out_of_messages", [16_384] * 2),
        (("--episode-tokens", 25, "--turn-tokens", 20), "out_of_tokens", [20, 15, 5]),
        (("--context-tokens", 250), "out_of_context", [250, 150, 50]),
    ],
)
def test_each_cap_ends_the_episode_with_0(evaluated, model, cap, ending, asked):
    def respond(request):
        usage = {"prompt_tokens": 100 * (1 + turn_of(request)), "completion_tokens": 10}
        return model(request)._replace(body=model(request).body | {"usage": usage})

    result = evaluated(respond, *ONE, *cap)
    assert (result.rows[0]["ending"], result.rows[0]["reward"], result.exit_code) == (ending, 0, 0)
    assert [request["max_completion_tokens"] for request in result.requests] == asked
    assert run("rescore", result.folder).exit_code == 0


@pytest.mark.parametrize(
    ("turn", "outcome"), [(0, (None, "server_error")), (2, (0, "out_of_context"))]
)
def test_a_full_context_counts_only_once_the_model_has_played(evaluated, model, turn, outcome):
    full = fails(400, "This model's maximum context length is 4096 tokens")
    [row] = evaluated(lambda r: full if turn_of(r) >= turn else model(r), *ONE).rows
    assert (row["reward"], row["ending"]) == outcome


def test_a_first_reply_that_overruns_the_context_is_the_models_doing(evaluated):
    for cap, reward in [(150, 0), (100, None)]:
        options = *ONE, "--form", "written", "--context-tokens", cap
        [row] = evaluated(lambda r: says("Hm", tokens=(100, 90)), *options, name=str(cap)).rows
        assert row["reward"] == reward


def test_python_runs_while_other_episodes_go_on(evaluated, model, monkeypatch):
    others_done, run_code = threading.Event(), Sandbox.run

    def respond(request):
        instance = model.instance(request)
        if instance.family == "inventory":
            if turn_of(request) == 4:
                others_done.set()
            return model(request)
        code = [(python_tool(instance), {"code": "print(6 * 7)"})]
        return model(request, 1) if turn_of(request) else says(calls=code)

    def slow(sandbox, code):
        assert others_done.wait(60)
        return run_code(sandbox, code)

    monkeypatch.setattr(Sandbox, "run", slow)
    result = evaluated(respond, "-n", 1, "--form", "agentic", "written")
    for row in result.rows:
        used = row["family"] == "knapsack"
        assert (row["reward"], row["python_calls"]) == (1, used)
        assert not used or "42" in row["transcript"][2]["content"]
    monkeypatch.setattr(Sandbox, "run", None)  # replay runs no code
    assert run("rescore", result.folder).exit_code == 0


def test_a_beaten_optimum_is_an_alarm_and_no_score(evaluated, model, monkeypatch):
    def beaten(instance, objective):
        raise OptimumBeaten("beats the optimum 123")

    monkeypatch.setattr(Instance, "score", beaten)
    result = evaluated(model, *ONE)
    assert (result.rows[0]["reward"], result.rows[0]["ending"]) == (None, "optimum_beaten")
    assert result.exit_code == 1 and "beats the optimum 123" in result.stderr
    assert "beats" not in json.dumps(result.rows[0]["transcript"])


def test_a_spec_error_is_no_score(evaluated, model, monkeypatch):
    monkeypatch.setattr(Episode, "_act", lambda episode, move: 1 / 0)
    result = evaluated(model, *ONE)
    assert (result.rows[0]["reward"], result.rows[0]["ending"]) == (None, "spec_error")
    assert result.exit_code == 1 and "division by zero" in result.stderr


def test_sampling_options_reach_the_server_and_rollouts_get_their_own_seeds(evaluated, model):
    options = "--seed", 1, "--temperature", 0.5, "--extra-body", '{"top_k": 3}', "--rollouts", 2
    first, second = (evaluated(model, *ONE, *options, name=name).requests for name in "ab")
    assert {(request["temperature"], request["top_k"]) for request in first} == {(0.5, 3)}
    seeds = {request["seed"] for request in first}
    assert len(seeds) == len(first) and seeds == {request["seed"] for request in second}


def test_reference_players_use_what_each_form_shows(dataset, tmp_path):
    result = run(
        "eval", dataset.folder, "--player", "blind", "--form", "all", "-o", tmp_path, "--json"
    )
    forms, shortfall = overall(result)["forms"], overall(result)["shortfall"]
    assert forms["written"]["mean"] == forms["informed"]["mean"] == 1
    assert 0 < shortfall["low"] < shortfall["mean"] == pytest.approx(1 - forms["agentic"]["mean"])


def test_reference_runs_do_not_depend_on_the_workers(dataset, tmp_path):
    for workers in (1, 2):
        options = "--player", "random", "--rollouts", 2, "--concurrency", workers
        run("eval", dataset.folder, *options, "-o", tmp_path / str(workers))
    assert len({path.read_bytes() for path in tmp_path.glob("*/episodes.jsonl")}) == 1
    assert len({record.objective for record in open_run(tmp_path / "1").records}) > 6


@pytest.mark.parametrize(("player", "ending"), [("default", "finished"), ("idle", "abandoned")])
def test_the_default_and_idle_players_score_0(dataset, tmp_path, player, ending):
    run("eval", dataset.folder, "--player", player, "-o", tmp_path)
    assert {(r.reward, r.ending) for r in open_run(tmp_path).records} == {(0, ending)}


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ((), "--base-url and --model"),
        (("--player", "random", "--model", "m"), "needs no server"),
        (("--player", "random", "--form", "writen"), "written"),
        (("--player", "random", "--family", "knapsak"), "did you mean knapsack?"),
        (("--player", "random", "--split", "test"), "no split 'test'"),
        (("--base-url", "localhost", "--model", "m"), "not a base URL"),
        (("--extra-body", "top_p=1"), "JSON object"),
        (("--extra-body", '{"stream": true}'), "`stream`"),
    ],
)
def test_bad_options_are_named_and_write_nothing(dataset, tmp_path, options, said):
    result = run("eval", dataset.folder, "-o", tmp_path / "run", *options)
    assert result.exit_code and said in result.stderr and not (tmp_path / "run").exists()
