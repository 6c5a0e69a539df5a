import json
import shutil
from collections import defaultdict
from pathlib import Path

import pytest

import vhd
from tests.helpers import EXAMPLES, example, played, run
from tests.setter.wardrobe import skin_of, store
from vhd.runtime.files import read_json
from vhd.runtime.skins.skin import open_skins
from vhd.runtime.skins.variety import Need, shared_out

NAMES = ("inventory", "search", "stopping")
SEARCH = EXAMPLES / "search.vhd"
RECIPE = """
[train]
families = ["inventory.vhd", "search.vhd"]
environments = 13
set = { Day = 3 }

[held_out]
families = ["inventory.vhd", "search.vhd"]
environments = 4

[unseen]
families = ["stopping.vhd"]
environments = 3
"""


@pytest.fixture
def folder(tmp_path):
    """Every family's skins come from the same six passages."""
    for name in NAMES:
        shutil.copy(EXAMPLES / f"{name}.vhd", tmp_path)
        for k in range(6):
            skin = skin_of(example(name), None, f"{name}-{k}", f"domain {k}", f"passage {k}")
            store(tmp_path / "skins", skin)
    return tmp_path


def build(folder, recipe=RECIPE, output="out"):
    (folder / "r.toml").write_text(recipe, encoding="utf-8-sig", newline="\r\n")
    options = "--skins", folder / "skins", "--seed", 1, "-o", folder / output
    return run("generate", "--recipe", folder / "r.toml", *options)


def test_a_recipes_splits_share_nothing_and_its_dataset_stands_alone(folder):
    assert "Domain entropy" in build(folder).stdout
    shutil.rmtree(folder / "skins")
    dataset, splits = vhd.open_dataset(folder / "out"), defaultdict(set)
    assert [part.count for part in dataset.manifest.parts] == [7, 6, 2, 2, 3]
    for path in (folder / "out").glob("*.jsonl"):
        for row in map(json.loads, path.read_text().splitlines()):
            instance = dataset[row["id"]]
            episode = instance.play()
            assert (episode.prompt, episode.tools) == (row["prompt"], json.loads(row["tools"]))
            assert played(episode, instance.plan).reward == 1
            assert row["domain"] == instance.domain
            for key in (row["seed"], row["skin"], instance.skin.source):
                splits[key].add(row["split"])
    assert {len(each) for each in splits.values()} == {1}


def test_too_few_skins_are_shared_rather_than_left_out():
    only = skin_of(example("search"))
    needs = [Need("search", "train", 5), Need("search", "test", 5), Need("stopping", "test", 5)]
    assert shared_out(needs, {"search": [only], "stopping": []}, 1) == [[only], [only], []]


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ("environments = 13", "environment = 13", "did you mean environments?"),
        ("environments = 13", 'environments = "13"', "a whole number"),
        ("environments = 13", "environments = 1", "fewer environments"),
        ("environments = 13", "", "lacks `environments`"),
        ('["stopping.vhd"]', "[]", "a list of names"),
        ('["stopping.vhd"]', '["stoping"]', "did you mean stopping?"),
        ("[held_out]", '["../x"]', "only letters"),
        ("[held_out]", "[train]", "not TOML"),
        ("[train]", "", "under a heading"),
        ("Day", "Dya", "Dya"),
    ],
)
def test_a_faulty_recipe_is_named_before_anything_is_written(folder, old, new, named):
    result = build(folder, RECIPE.replace(old, new))
    assert result.exit_code == 1 and named in result.stderr
    assert not (folder / "out").exists()


def test_with_no_skin_that_fits_the_structure_still_varies(tmp_path):
    family = vhd.loads(example("inventory").source.replace("holding", "storage"))
    dressed = list(vhd.generate(family, 6, tmp_path / "a", seed=1))
    plain = list(vhd.generate(family, 6, tmp_path / "b", seed=1, plain=True))
    assert {each.skin for each in dressed} == {None}
    assert len({each.layout.access for each in dressed}) > 1
    assert [each.plain.play().tools for each in dressed] == [each.play().tools for each in plain]


def test_other_skins_make_another_dataset(folder):
    vhd.generate(SEARCH, 2, folder / "out", seed=1, skins=folder / "skins")
    assert len(json.loads((folder / "out" / "search.train.skins.json").read_text())) == 2
    (folder / "skins" / "search" / "search-0.json").unlink()
    for options in ({"plain": True}, {"skins": folder / "skins"}):
        with pytest.raises(vhd.DataError, match="another dataset"):
            vhd.generate(SEARCH, 2, folder / "out", seed=1, **options)
    vhd.generate(SEARCH, 2, folder / "out", plain=True, overwrite=True)
    assert not list((folder / "out").glob("*.skins.json"))


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ('"version": 1', '"version": 2', "upgrade vhd-play"),
        ('"domain"', '"realm"', "is damaged"),
        ('"fee"', '"toll"', "does not fit the family search"),
        ("}", "", "not JSON"),
    ],
)
def test_a_faulty_skin_is_refused_by_name(folder, old, new, named):
    path = folder / "skins" / "search" / "search-3.json"
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(vhd.DataError, match=f"search-3.json.*{named}"):
        vhd.generate(SEARCH, 2, folder / "out", skins=folder / "skins")


def test_a_datasets_skins_cannot_change_unnoticed(folder):
    vhd.generate(SEARCH, 2, folder / "out", skins=folder / "skins")
    path = folder / "out" / "search.train.skins.json"
    path.write_text(path.read_text().replace("zz_", "yy_"))
    with pytest.raises(vhd.DataError, match="has changed"):
        vhd.open_dataset(folder / "out")[0]
    with pytest.raises(vhd.DataError, match="has no skin for search"):
        vhd.generate(SEARCH, 2, folder / "more", skins=folder)


def test_a_skin_and_a_dataset_of_format_version_1_still_replay():
    """Never regenerate these files: they stand for what users have stored."""
    stored = Path(__file__).with_name("version_1")
    dataset, plays = vhd.open_dataset(stored / "dataset"), read_json(stored / "plays.json")
    assert list(dataset.ids()) == list(plays)
    for key, play in plays.items():
        episode = dataset[key].play()
        assert all(episode.call(*call).ok for call in play["calls"])
        assert episode.done and episode.reward == pytest.approx(play["reward"])
    assert open_skins(dataset.family("inventory"), stored / "skins") == [dataset[0].skin]
