import pytest

from vhd import DataError
from vhd.runtime.files import locked, read_json, write_text
from vhd.runtime.stored import Format


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("", "at the end"),
        ("```json\n{}\n```", "at '```json'"),
        ('// mine\n{"a": 1}', "at '// mine'"),
        ('{"a": 1,\n}', "trailing commas"),
        ('{"a": 1, "a": 2}', "`a` is given twice"),
    ],
)
def test_what_is_not_json_is_shown(tmp_path, text, named):
    (tmp_path / "data.json").write_text(text)
    with pytest.raises(DataError, match=named):
        read_json(tmp_path / "data.json")


def test_a_failed_write_names_its_file_and_leaves_nothing(tmp_path):
    (tmp_path / "folder").mkdir()
    with pytest.raises(IsADirectoryError) as caught:
        write_text(tmp_path / "folder", "text")
    assert caught.value.filename == str(tmp_path / "folder")
    assert [path.name for path in tmp_path.iterdir()] == ["folder"]


def test_a_folder_has_one_writer_at_a_time(tmp_path):
    with locked(tmp_path), pytest.raises(DataError, match="another run"), locked(tmp_path):
        pass
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("header", "named"),
    [
        ({"format": "other"}, "not a vhd-play note"),
        ({"version": 2}, "upgrade"),
        ({"version": None}, "damaged: it has no format version"),
        ({"version": "1"}, "damaged: it has no format version"),
        ({}, "damaged: it lacks 'text'"),
    ],
)
def test_a_stored_file_is_refused_for_the_right_cause(tmp_path, header, named):
    note = Format("note", 1)
    with (
        pytest.raises(DataError, match=named),
        note.reading(note.stamped({}) | header, tmp_path) as content,
    ):
        content["text"]
