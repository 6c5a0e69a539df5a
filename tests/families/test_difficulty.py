"""Skill pays in the shipped families, and nothing else does. The gallery has the full figures."""

from itertools import cycle
from random import Random
from statistics import fmean

import pytest

from tests.families.shipped import NAMES, every_family, family, instances
from tests.helpers import played
from vhd.runtime.audit import audit
from vhd.runtime.audit.findings import MAX_RANDOM_SCORE, MIN_PROBING_GAIN
from vhd.runtime.players import player_steps
from vhd.runtime.players.chance import random_move
from vhd.runtime.players.seat import Seat

COUNT = 40


def mean_score(player, some):
    return fmean(played(each.play(), player_steps(player, each, each.seed)).reward for each in some)


def score_by_rote(instance, moves):
    """Plays the moves over and over, and the default's move wherever one is not allowed."""
    seat, rote = Seat(instance.problem, None, {}), cycle(moves)
    while seat.playing:
        move = next(rote)
        seat.call(move if seat.allows(move) else seat.defaults()[0])
    return max(0, instance.score(instance.problem.value_of(seat.moves)))


@every_family
def test_the_audit_finds_it_sound(name):
    report = audit(family(name), 2, level="small")
    assert report.sound, report.findings


@every_family
def test_few_draws_are_thrown_away(name):
    assert sum(sum(each.redraws.values()) for each in instances(name, COUNT)) < COUNT / 2


@every_family
def test_random_play_scores_little(name):
    assert mean_score("random", instances(name, COUNT)) < MAX_RANDOM_SCORE


@every_family
def test_a_plan_learnt_by_rote_scores_little(name):
    taught, *others = instances(name, COUNT)[:21]
    for moves in (taught.moves, taught.moves[:1]):
        assert fmean(score_by_rote(each, moves) for each in others) < 0.3


@pytest.mark.parametrize("name", [name for name in NAMES if family(name).interface["probes"]])
def test_probing_pays(name):
    some = instances(name, COUNT)[:4]
    assert mean_score("probing", some) - mean_score("blind", some) >= MIN_PROBING_GAIN


@every_family
def test_the_default_policy_can_take_over_from_any_play(name):
    for instance in instances(name, COUNT)[:10]:
        seat, rng = Seat(instance.problem, None, {}), Random(instance.seed)
        while seat.playing:
            assert seat.allows(seat.defaults()[0])
            seat.call(random_move(seat, rng))
