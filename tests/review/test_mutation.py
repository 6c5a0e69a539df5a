"""A quick, seeded run of the mutation test. `campaign.py` runs it at length."""

from collections import Counter

from tests.review.campaign import trial
from tests.review.edits import edited, shop
from tests.review.replay_oracle import Recording
from tests.review.rewrites import REWRITES, Spec
from vhd import load, loads
from vhd.runtime.family import shipped


def test_mutants_are_reported_with_witnesses_and_rewrites_are_not():
    total, notes = Counter(), []
    for name in shipped():
        counts, found = trial(load(name), seed=0, most_mutants=2, most_rewrites=4, seeds=2)
        total.update(counts)
        notes += found
    assert total["differ"] >= len(shipped()) and total["rewrites"] == 4 * len(shipped())
    assert not total["missed"] and not total["flagged"], notes
    assert total["witnessed"] >= 0.9 * total["differ"], notes


def test_each_listed_rewrite_applies_somewhere_and_is_harmless_under_replay():
    source = shop(
        'require n <= b and a < 9 "no"; let x = n * (cap - 1); a += x; b -= 1;'
        "if n > 1:; > gain += sum(price); else:; > gain += rate if a > 2 else 0;"
        "for i in Item:; > stock[i] += 1"
    )
    recording, spec = Recording(loads(source), seeds=2), Spec(source)
    assert recording.differs(loads(edited(source, "n > 1", "n > 2")))
    for rewrite in REWRITES:
        rewritten = next(rewrite(spec))
        assert rewritten != source and not recording.differs(loads(rewritten)), rewrite.__name__
