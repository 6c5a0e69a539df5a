from collections import Counter

import pytest

import vhd
from tests.helpers import ROOT
from vhd.runtime.datasets.recipe import read_recipe
from vhd.runtime.setter.corpus import DOMAINS
from vhd.runtime.skins.checks import faults
from vhd.runtime.skins.skin import open_skins
from vhd.runtime.skins.variety import Need, entropy, shared_out


@pytest.fixture(scope="module")
def corpus():
    return read_recipe(ROOT / "recipes" / "corpus.toml")


def test_the_bank_fits_the_shipped_specs_and_is_labelled(corpus):
    for request in corpus:
        skins = open_skins(request.family)
        assert len({skin.domain for skin in skins}) == (4 if request.split == "unseen" else 28)
        for skin in skins if request.split != "held_out" else ():
            assert faults(skin.content, request.family) == [], skin.id
            assert skin.written_by_model and skin.passage["url"] and skin.domain in DOMAINS


@pytest.mark.parametrize("seed", range(20))
def test_the_corpus_is_even_and_its_splits_share_no_passage(corpus, seed):
    needs = [Need(each.family.name, each.split, each.count_) for each in corpus]
    offered = {each.family.name: open_skins(each.family) for each in corpus}
    domains, splits, owners = Counter(), Counter(), {}
    for need, skins in zip(needs, shared_out(needs, offered, seed)):
        domains.update(skins[k % len(skins)].domain for k in range(need.environments))
        splits[need.split] += need.environments
        assert all(owners.setdefault(skin.source, need.split) == need.split for skin in skins)
    assert splits == {"train": 2200, "held_out": 300, "unseen": 800}
    assert entropy(domains, len(DOMAINS)) >= 0.99


def test_an_edited_family_keeps_the_bank_only_while_its_rules_hold():
    source = vhd.load("inventory").source
    assert len(open_skins(vhd.loads(source.replace("randint(0, ", "randint(1, ")))) == 28
    assert open_skins(vhd.loads(source.replace("costs += setup", "costs -= setup"))) == []
