"""Commands in real processes: odd streams and locales, signals and a full disk."""

import json
import os
import signal
import subprocess
import sys
import time
from random import Random

import pytest

import vhd
from tests.helpers import EXAMPLES, ROOT, example, run
from tests.mock_server import MockServer, says
from tests.setter.wardrobe import written

resource = pytest.importorskip("resource")

INVENTORY = EXAMPLES / "inventory.vhd"


def start(*arguments, before=None, **variables):
    return subprocess.Popen(
        [sys.executable, "-B", "-m", "vhd", *map(str, arguments)],
        cwd=ROOT,
        env=os.environ | variables,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="latin-1",
        preexec_fn=before,
    )


def finish(process):
    output, errors = process.communicate(timeout=120)
    assert "Traceback" not in errors
    return process.returncode, output, errors


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


@pytest.mark.parametrize("stream", [0, 1, 2])
def test_a_closed_stream_acts_as_an_empty_one(stream):
    status, output, _ = finish(start("play", INVENTORY, before=lambda: os.close(stream)))
    assert status == 0
    assert ("score      0.000" in output) == (stream != 1)


def test_text_that_the_locale_lacks_is_escaped(tmp_path):
    source = example("inventory").source.replace('"', '"米 ', 1)
    (tmp_path / "rice.vhd").write_text(source, encoding="utf-8")
    status, output, _ = finish(start("play", tmp_path / "rice.vhd", PYTHONIOENCODING="latin-1"))
    assert status == 0 and output.startswith("\\u7c73 ")


def test_no_cache_is_needed(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("VHD_CACHE", str(tmp_path / "file"))
    assert run("solve", INVENTORY).exit_code == 0


def test_a_system_error_in_diff_is_not_taken_for_a_difference():
    assert run("diff", "a" * 300, INVENTORY).exit_code == 2


def test_running_out_of_memory_is_said_plainly(monkeypatch):
    monkeypatch.setattr(vhd.Family, "sample", lambda *_: bytearray(1 << 60))
    result = run("solve", INVENTORY)
    assert (result.exit_code, result.stderr) == (1, "error: out of memory\n")


def stop_at(size, folder, process, how):
    """Sends the signal once the folder holds that many bytes."""
    while process.poll() is None and bytes_in(folder) < size:
        time.sleep(0.002)
    process.send_signal(how)
    return finish(process)[0]


def bytes_in(folder):
    return sum(path.stat().st_size for path in folder.rglob("[!.]*.json*"))


def test_generate_resumes_after_a_full_disk_ctrl_c_and_a_kill(tmp_path):
    whole = vhd.generate([INVENTORY], 150, tmp_path / "whole", seed=1).folder
    folder, size, rng = tmp_path / "envs", bytes_in(whole), Random(0)
    command = "generate", INVENTORY, "-n", 150, "--seed", 1, "--workers", 1, "-o", folder

    def fill():
        resource.setrlimit(resource.RLIMIT_FSIZE, (size // 20, size // 20))

    status, _, errors = finish(start(*command, before=fill))
    assert status == 1 and "resumes" in errors
    for how, share, expected in ((signal.SIGINT, 0.1, 130), (signal.SIGKILL, 0.3, -9)):
        due = size * rng.uniform(share, share + 0.1)
        assert stop_at(due, folder, start(*command), how) in (expected, 0)  # 0 if it outran us
    assert run(*command).exit_code == 0
    assert contents(folder) == contents(whole)


@pytest.mark.parametrize(("how", "expected"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_dress_resumes_after_a_signal(tmp_path, how, expected):
    def respond(request):
        if len(server.requests) == 3:
            process.send_signal(how)
            process.wait(60)
        return says(json.dumps(written()))

    with MockServer(respond) as server:
        command = "dress", INVENTORY, "-n", 5, "--model", "m", "--base-url", server.url
        command += "--concurrency", 1
        process = start(*command, "-o", tmp_path / "stopped")
        assert finish(process)[0] == expected
        kept = len(contents(tmp_path / "stopped" / "inventory"))
        assert run(*command, "-o", tmp_path / "stopped").exit_code == 0
        assert kept >= 1 and len(server.requests) <= 3 + 5 - kept
        run(*command, "-o", tmp_path / "whole")
    assert contents(tmp_path / "stopped") == contents(tmp_path / "whole")
