import errno
import json
import os
import shutil
import subprocess
import sys

import pytest

import vhd
from tests.helpers import EXAMPLES, played, run

SPECS = [EXAMPLES / "inventory.vhd", EXAMPLES / "stopping.vhd"]
ROWS = "inventory.train.jsonl"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    return vhd.generate(SPECS, 8, tmp_path_factory.mktemp("made"), seed=3).folder


@pytest.fixture
def copy(made, tmp_path):
    return shutil.copytree(made, tmp_path / "copy")


def test_every_row_opens_and_its_plan_scores_1(copy):
    dataset = vhd.open_dataset(copy)
    assert [played(each.play(), each.plan).reward for each in dataset] == [1] * 16
    assert dataset["stopping-train-7"].data == dataset[-1].data
    assert (
        dataset[0].play().prompt == json.loads((copy / ROWS).read_text().split("\n")[0])["prompt"]
    )


def test_the_bytes_do_not_depend_on_workers_or_hashing(made, tmp_path):
    command = [sys.executable, "-m", "vhd", "generate", *SPECS, "-n", "8", "--seed", "3"]
    environment = os.environ | {"PYTHONHASHSEED": "123", "VHD_CACHE": str(tmp_path / "cache")}
    subprocess.run(
        [*command, "--workers", "2", "-o", tmp_path / "out"], env=environment, check=True
    )
    assert contents(tmp_path / "out") == contents(made)


def test_hugging_face_datasets_reads_it(made, tmp_path):
    import datasets

    options = {"cache_dir": str(tmp_path), "split": "train"}
    whole = datasets.load_dataset(str(made), **options)
    by_file = datasets.load_dataset("json", data_files=str(made / "*.jsonl"), **options)
    assert list(whole["id"]) == list(by_file["id"]) == list(vhd.open_dataset(made).ids())


def test_a_stopped_run_resumes_with_its_own_random_seed(tmp_path):
    done = []

    def stop_after_five(count):
        done.append(count)
        if sum(done) == 5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        vhd.generate(SPECS, 8, tmp_path / "a", progress=stop_after_five)
    with pytest.raises(vhd.DataError, match="unfinished"):
        vhd.open_dataset(tmp_path / "a")
    with (tmp_path / "a" / ROWS).open("a") as stream:
        stream.write('{"id": "inventory-train-5", "fam')
    seed = int(vhd.generate(SPECS, 8, tmp_path / "a").manifest.seed)
    assert seed.bit_length() > 64
    assert contents(vhd.generate(SPECS, 8, tmp_path / "b", seed=seed).folder) == contents(
        tmp_path / "a"
    )


def test_a_rerun_clears_what_a_kill_left_and_nothing_else(made, copy):
    mine = {".notes.tmp": b"mine"}
    for name, content in {**mine, ".manifest.json.0123456789ab.tmp": b"{"}.items():
        (copy / name).write_bytes(content)
    vhd.generate(SPECS, 8, copy, seed=3)
    assert contents(copy) == contents(made) | mine


def test_a_failed_write_says_how_to_resume_only_if_that_works(copy):
    def fill_the_disk(count):
        raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.raises(vhd.DataError, match=r"Not a directory$"):
        vhd.generate(SPECS, 1, copy / ROWS / "inside")
    with pytest.raises(vhd.DataError, match="resumes if you leave out --overwrite"):
        vhd.generate(SPECS, 1, copy, overwrite=True, progress=fill_the_disk)


def test_other_output_is_replaced_only_on_request(copy, tmp_path):
    (copy / "notes.txt").write_text("mine")
    before = contents(copy)
    assert "--overwrite" in run("generate", SPECS[0], "-n", 2, "-o", copy).stderr
    assert contents(copy) == before
    assert run("generate", SPECS[0], "-n", 2, "-o", copy, "--overwrite").exit_code == 0
    assert {"notes.txt", ROWS} <= set(contents(copy)) and "stopping.vhd" not in contents(copy)
    (tmp_path / "README.md").write_text("mine")
    assert run("generate", SPECS[0], "-n", 2, "-o", tmp_path, "--overwrite").exit_code == 1
    assert (tmp_path / "README.md").read_text() == "mine"


@pytest.mark.parametrize(
    ("file", "old", "new", "named"),
    [
        ("manifest.json", '"version": 1', '"version": 2', "upgrade vhd-play"),
        ("manifest.json", '"family": "inventory"', '"family": "../inventory"', "damaged"),
        ("inventory.vhd", "sales - costs", "sales", "has changed"),
        (ROWS, '"optimum":', '"optimum":1', rf"{ROWS}:1: this row is damaged"),
        (ROWS, "\n", "", "7 rows, not 8"),
    ],
)
def test_damage_is_refused_by_name(copy, file, old, new, named):
    (copy / file).write_text((copy / file).read_text().replace(old, new, 1))
    with pytest.raises(vhd.DataError, match=named):
        vhd.open_dataset(copy)[0]


def test_the_report_gives_redraws_by_cause(tmp_path):
    result = run("generate", SPECS[1], "-n", 40, "--seed", 1, "-o", tmp_path)
    redraws = vhd.open_dataset(tmp_path).manifest.parts[0].redraws
    assert set(redraws) == {"no gap", "line 15: admit gap >= 5"}
    assert all(f"{times} for {cause}" in result.stdout for cause, times in redraws.items())
