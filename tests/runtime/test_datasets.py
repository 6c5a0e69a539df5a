import errno
import io
import json
import os
import shutil
import subprocess
import sys
from random import Random

import pytest

import vhd
from tests.helpers import EXAMPLES, played, run
from vhd.runtime.datasets.rows import find_row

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


@pytest.mark.parametrize("number", ["8", "07", "-1", "", "1" * 5000])
def test_an_unknown_id_is_refused(made, number):
    with pytest.raises(vhd.DataError, match="has no environment"):
        vhd.open_dataset(made)[f"stopping-train-{number}"]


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
    mine = {".notes.tmp": b"mine", "README.md": b"my own card"}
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
        (ROWS, "\n", "", rf"{ROWS}:1: this row is damaged"),
        (ROWS, "inventory-train-0", "", "lacks the row inventory-train-0"),
        (ROWS, "inventory-train-7", "inventory-train-6", "does not end at row 8"),
    ],
)
def test_damage_is_refused_by_name(copy, file, old, new, named):
    (copy / file).write_text((copy / file).read_text().replace(old, new, 1))
    with pytest.raises(vhd.DataError, match=named):
        vhd.open_dataset(copy)[0]


@pytest.mark.parametrize("change", [lambda text: text[:-9], lambda text: text + text[:99]])
def test_a_file_that_is_cut_short_or_added_to_is_refused_at_any_row(copy, change):
    (copy / ROWS).write_text(change((copy / ROWS).read_text()))
    with pytest.raises(vhd.DataError, match="does not end at row 8"):
        vhd.open_dataset(copy)[2]


def test_a_row_is_found_without_reading_the_others():
    class Counted(io.BytesIO):
        seeks = 0

        def seek(self, *place):
            self.seeks += 1
            return super().seek(*place)

    rng = Random(0)
    lines = [b'{"id":"a-b-%d","x":"%s"}\r\n' % (k, b"x" * rng.randrange(300)) for k in range(5000)]
    lines[77], lines[4000] = b"", b"damaged\n"
    stream = Counted(b"".join(lines))
    for number, line in enumerate(lines):
        assert find_row(stream, number, len(lines)) == (b"" if number == 4000 else line)
    assert stream.seeks < 8 * len(lines)


def test_the_report_gives_redraws_by_cause(tmp_path):
    result = run("generate", SPECS[1], "-n", 40, "--seed", 1, "-o", tmp_path)
    redraws = vhd.open_dataset(tmp_path).manifest.parts[0].redraws
    assert set(redraws) == {"no gap", "line 15: admit gap >= 5"}
    assert all(f"{times} for {cause}" in result.stdout for cause, times in redraws.items())
