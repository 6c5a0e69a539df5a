import json
import random
import shutil
import subprocess
import sys
import threading

import pytest

from tests.helpers import ROOT, run
from tests.mock_server import MockServer
from tests.scripted_model import ScriptedModel, small_dataset
from vhd.runtime.evaluation.replay import rescore
from vhd.runtime.evaluation.runs import open_run
from vhd.runtime.evaluation.writing import writing_run


def rows_in(folder):
    return sorted((folder / "episodes.jsonl").read_text().splitlines())


def edit_rows(folder, change):
    rows = [json.loads(line) for line in rows_in(folder)]
    change(rows)
    (folder / "episodes.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))


def test_killed_runs_and_a_full_disk_resume_to_the_same_rows(dataset, evaluated, tmp_path):
    resource = pytest.importorskip("resource")
    model = ScriptedModel(dataset, "random", forms=["agentic"])
    options = "--rollouts", "4", "--concurrency", "3"
    whole, folder = evaluated(model, *options, name="whole"), tmp_path / "run"
    left, due, rng = [0], threading.Event(), random.Random(0)

    def respond(request):
        left[0] -= 1
        if left[0] == 0:
            due.set()
        return model(request)

    with MockServer(respond) as server:
        command = [
            sys.executable,
            "-B",
            "-m",
            "vhd",
            "eval",
            dataset.folder,
            "-o",
            folder,
            *options,
        ]
        command += ["--base-url", server.url, "--model", "m"]
        quiet = {"cwd": ROOT, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
        for _ in range(2):
            left[0] = rng.randint(len(whole.requests) // 6, len(whole.requests) // 4)
            due.clear()
            with subprocess.Popen(command, **quiet) as process:
                assert due.wait(120)
                process.kill()
        kept = open_run(folder)
        assert kept.records and kept.missing

        room = (folder / "episodes.jsonl").stat().st_size + 1000
        full = subprocess.run(
            command,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
            **quiet,
        )
        assert "same command resumes" in full.stderr and "Traceback" not in full.stderr
        assert open_run(folder).records == kept.records

    resumed = evaluated(model, *options)
    assert rows_in(folder) == rows_in(whole.folder)
    assert len(resumed.requests) == len(whole.requests) - sum(r.turns for r in kept.records)


def test_a_run_grows_but_is_never_mixed_with_another(evaluated, model, tmp_path):
    first = evaluated(model, "-n", 1)
    assert evaluated(model, "-n", 1).requests == []
    grown = evaluated(model, "--form", "all")
    assert len(grown.rows) == 18 and grown.rows[:2] == first.rows

    for options, said in [
        (("--model", "other"), "by m, not other"),
        (("--temperature", 1), "with temperature null, not 1.0"),
        (("--max-turns", 9), "with max turns 1000, not 9"),
    ]:
        refused = evaluated(model, *options)
        assert refused.exit_code == 1 and said in refused.stderr and refused.rows == grown.rows
    other = small_dataset(tmp_path / "other", seed=2)
    assert (
        "another dataset"
        in run("eval", other.folder, "--player", "idle", "-o", first.folder).stderr
    )
    assert len(evaluated(model, "--model", "other", "--overwrite").rows) == 6


def test_a_foreign_file_or_a_second_writer_is_refused(dataset, tmp_path):
    command = "eval", dataset.folder, "--player", "idle", "--overwrite", "-o"
    with writing_run(tmp_path / "busy", dataset, "idle", {}):
        assert "another run is writing" in run(*command, tmp_path / "busy").stderr
    (tmp_path / "episodes.jsonl").write_text("mine")
    assert "not part of a run" in run(*command, tmp_path).stderr
    assert (tmp_path / "episodes.jsonl").read_text() == "mine"


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda rows: rows[1].pop("reward"), "row 2 is damaged: it lacks 'reward'"),
        (lambda rows: rows[1].update(reward=float("nan")), "row 2 is damaged"),
        (lambda rows: rows[1].update(turns="3"), "row 2 is damaged"),
        (lambda rows: rows[1]["transcript"][1].update(tool_calls=[3]), "row 2 is damaged"),
        (lambda rows: rows.append(rows[0]), "same episode"),
    ],
)
def test_a_damaged_row_is_refused_by_name(evaluated, model, change, said):
    folder = evaluated(model, "-n", 1).folder
    edit_rows(folder, change)
    result = run("rescore", folder)
    assert result.exit_code == 1 and "episodes.jsonl" in result.stderr and said in result.stderr


def test_a_newer_run_is_refused_by_name(evaluated, model):
    path = evaluated(model, "-n", 1).folder / "run.json"
    path.write_text(path.read_text().replace('"version": 1', '"version": 2'))
    assert f"{path} has format version 2" in run("rescore", path.parent).stderr
    assert "format version 2" in evaluated(model, "--overwrite").stderr


def test_replay_finds_a_wrong_score_and_a_cut_transcript(evaluated, model, tmp_path):
    folder = evaluated(model).folder

    def tamper(rows):
        rows[0]["reward"] = 0.5
        del rows[1]["transcript"][-2:]

    edit_rows(folder, tamper)
    before, result = rows_in(folder), run("rescore", folder, "-o", tmp_path / "new")
    assert result.exit_code == 1 and "confirms 4 of 6" in result.stdout
    assert rows_in(folder) == before
    assert [r.reward for r in open_run(tmp_path / "new").records] == [1, 0, 1, 1, 1, 1]
    assert run("rescore", tmp_path / "new").exit_code == 0
    assert "--overwrite" in run("rescore", folder, "-o", tmp_path / "new").stderr
    assert "being read" in run("rescore", folder, "-o", folder, "--overwrite").stderr


def test_a_run_finds_its_dataset_after_a_move(dataset, tmp_path):
    shutil.copytree(dataset.folder, tmp_path / "a" / "envs")
    run("eval", tmp_path / "a" / "envs", "--player", "random", "-o", tmp_path / "a" / "run")
    moved = (tmp_path / "a").rename(tmp_path / "b")
    assert run("rescore", moved / "run").exit_code == 0
    shutil.rmtree(moved / "envs")
    assert "give --dataset" in run("rescore", moved / "run").stderr
    assert run("rescore", moved / "run", "--dataset", dataset.folder).exit_code == 0
    other = small_dataset(tmp_path / "other", seed=2).folder
    assert "is not the dataset" in run("rescore", moved / "run", "--dataset", other).stderr


def test_a_run_of_format_1_replays_to_the_same_scores():
    """Every later release must open this run: never write it again."""
    replayed, mismatches = rescore(open_run(ROOT / "tests" / "evaluation" / "format_1" / "run"))
    assert not mismatches
    assert [(record.ending, record.reward) for record in replayed.records] == [
        ("finished", pytest.approx(0.3125167515)),
        ("finished", pytest.approx(0.3125167515)),
        ("finished", 1),
        ("server_error", None),
        ("out_of_messages", 0),
        ("bad_answer", 0),
    ]
