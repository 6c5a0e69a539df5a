import subprocess
import sys

import pytest

from tests.helpers import ROOT
from vhd import DataError
from vhd.runtime.journal import Journal, read_journal

ROWS = [{"n": 1, "text": "a\nb\u2028é\ud800"}, {"n": 2}]


def write(path, rows):
    with Journal(path) as journal:
        for row in rows:
            journal.append(row)


def test_a_file_cut_at_any_byte_resumes_to_the_same_bytes(tmp_path):
    path = tmp_path / "rows.jsonl"
    write(path, ROWS)
    whole = path.read_bytes()
    for size in range(len(whole) + 1):
        path.write_bytes(whole[:size])
        kept = list(read_journal(path))
        assert len(kept) == whole[: size + 1].count(b"\n")
        write(path, ROWS[len(kept) :])
        assert path.read_bytes() == whole


def test_a_file_saved_by_an_editor_reads_the_same(tmp_path):
    path = tmp_path / "rows.jsonl"
    path.write_bytes(b'\xef\xbb\xbf{"n": 1}\r\n\r\n{"n": 2} ')
    write(path, [{"n": 3}])
    assert [row["n"] for row in read_journal(path)] == [1, 2, 3]


def test_damage_before_the_end_is_refused_and_nothing_is_cut(tmp_path):
    path, content = tmp_path / "rows.jsonl", b'{"n": 1}\n{"n\n{"n": 3}\n'
    path.write_bytes(content)
    with pytest.raises(DataError, match=r"rows\.jsonl:2"):
        Journal(path)
    assert path.read_bytes() == content


def test_a_full_disk_leaves_only_whole_rows(tmp_path):
    pytest.importorskip("resource")
    script = """
import pathlib, resource, sys, vhd
from vhd.runtime.journal import Journal
resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
with Journal(pathlib.Path(sys.argv[1])) as journal:
    for size in (10, 200, 20):
        try:
            journal.append({"x": "x" * size})
        except vhd.DataError as error:
            print(error)
"""
    path = tmp_path / "rows.jsonl"
    said = subprocess.check_output([sys.executable, "-B", "-c", script, path], cwd=ROOT, text=True)
    assert "same command resumes" in said
    assert [len(row["x"]) for row in read_journal(path)] == [10, 20]
