import os
import subprocess
import sys
from random import Random
from statistics import fmean

import pytest

import vhd
from tests.audit.specs import doors, split, trap
from tests.helpers import EXAMPLE_NAMES, EXAMPLES, ROOT, example, played, spec, twins
from vhd.runtime.players import HONEST, PLAYERS, player_steps
from vhd.runtime.players.belief import Belief
from vhd.runtime.players.seat import Seat


def score(player, family, count=12, **overrides):
    instances = [family.sample(seed, overrides=overrides) for seed in range(count)]
    steps = (player_steps(player, each, 1, overrides=overrides) for each in instances)
    return fmean(played(each.play(), path).reward for each, path in zip(instances, steps))


def belief_about(instance, name, calls=()):
    seat = Seat(instance.problem, None, {})
    belief = Belief(seat, Random(0))
    for call in calls:
        seat.call(call)
        belief.update()
    return belief.problem(belief.typical()).values[name]


@pytest.mark.parametrize("name", EXAMPLE_NAMES)
def test_every_player_finishes_without_a_refusal_in_any_dress(name):
    instance = example(name).sample(4)
    for player in PLAYERS:
        steps = player_steps(player, instance.dressed(), seed=3)
        plain, dressed = (played(each.play(), steps) for each in (instance, instance.dressed()))
        assert plain.objective == dressed.objective
        assert (plain.ending == "finished") == (player != "idle")
        assert player == "probing" or not plain.probes


@pytest.mark.parametrize("name", EXAMPLE_NAMES)
@pytest.mark.parametrize("player", HONEST)
def test_a_player_acts_alike_until_it_is_shown_a_difference(name, player):
    instance, twin = twins(name)
    episodes, compared = (instance.play(), twin.play()), 0
    for step, twin_step in zip(*(player_steps(player, each) for each in (instance, twin))):
        assert step == twin_step
        compared += 1
        if len({episode.call(step["action"], step["args"]).text for episode in episodes}) > 1:
            break
    assert compared


@pytest.mark.parametrize("name", EXAMPLE_NAMES)
def test_what_a_seat_is_given_holds_nothing_of_the_hidden_draw(name):
    """It is a copy of a solved problem, so whatever an engine leaves there would come along."""
    ours, theirs = (vars(Seat(each.problem, None, {}).public) for each in twins(name))
    assert ours.pop("sets").ranges == theirs.pop("sets").ranges
    assert ours == theirs


@pytest.mark.parametrize("player", HONEST)
def test_a_player_that_is_shown_nothing_ignores_the_draw(player):
    family = doors(probe="reveal fee")
    paths = {str(player_steps(player, family.sample(seed))) for seed in range(8)}
    assert len(paths) == 1


def test_steps_are_the_same_under_any_hash_seed():
    code = (
        "import vhd; from vhd.runtime.players import player_steps as steps;"
        f"one = vhd.load({str(EXAMPLES / 'tardiness.vhd')!r}).sample(1);"
        "print(steps('probing', one), steps('random', one))"
    )
    outputs = {
        subprocess.check_output(
            [sys.executable, "-c", code], cwd=ROOT, env=os.environ | {"PYTHONHASHSEED": seed}
        )
        for seed in "12"
    }
    assert len(outputs) == 1


@pytest.mark.parametrize(
    ("kind", "rule", "default"),
    [
        ("int", "sum(x) <= 12", "0"),
        ("real", "sum(x) <= 12", "0"),
        ("int", "sum(x) == 30", "1"),
        ("real", "sum(x) == 30", "1"),
    ],
)
def test_random_play_finds_varied_legal_moves_in_a_wide_array(kind, rule, default):
    instance = split(kind, rule, default).sample(0)
    episodes = [played(instance.play(), player_steps("random", instance, k)) for k in range(6)]
    assert all(episode.ending == "finished" for episode in episodes)
    assert len({episode.objective for episode in episodes}) >= 5


def test_random_play_stops_at_a_dead_end_and_planners_avoid_it():
    instance = trap().solve({})
    assert {len(player_steps("random", instance, seed)) for seed in range(20)} == {2, 3}
    assert played(instance.play(), player_steps("probing", instance)).reward == 1


def test_a_default_that_fails_off_its_own_path_is_no_obstacle():
    family = spec("""
        family stray
        visible state at: int = 1
        visible total got
        maximize got
        turns 2
        play:
            repeat 2:
                action go(n: int in 0..3):
                    at = n
                    got -= n
                default go(n = 1 // at)
    """)
    assert score("blind", family, count=1) == 1


def test_a_forecast_is_used_whichever_way_it_is_drawn():
    hint = "visible param hint[d in Door]: real = round(100 - prize[d] * lognormal(0, 0.1), 2)"
    assert score("blind", doors(hint)) > 0.8 > 0.4 > score("blind", doors())


def test_the_guess_is_the_mean_given_the_forecast():
    family = spec("""
        family noisy
        set Item = 60
        hidden param x[Item]: real = normal(0, 1)
        visible param y[i in Item]: real = normal(x[i], 1)
        visible total got
        maximize got
        turns 1
        play:
            action pick(i: Item):
                got += x[i]
            default pick(i = first(Item))
    """)
    instance = family.sample(1)
    guess, y = belief_about(instance, "x"), instance.data["y"]
    slope = sum(a * b for a, b in zip(guess, y)) / sum(b * b for b in y)
    assert slope == pytest.approx(0.5, abs=0.12)


def test_a_probe_of_one_cell_teaches_about_those_drawn_with_it():
    family = spec("""
        family walk
        ordered set Day = 4
        hidden param price[t in Day]: real = normal(price[t - 1], 1) if t > 1 else uniform(0, 100)
        visible total got
        maximize got
        turns 2
        probe ask(t: Day):
            reveal price[t]
        play:
            action sell(t: Day):
                got += price[t]
            default sell(t = 1)
    """)
    instance = family.solve({"price": [90, 91, 90, 92]})
    assert belief_about(instance, "price", [("ask", [3])]) == pytest.approx([90] * 4, abs=4)


def test_draws_still_vary_once_a_count_is_known():
    family = spec("""
        family count
        set Part = 6
        hidden param bad[Part]: bool = bernoulli(0.4)
        visible total got
        maximize got
        turns 2
        probe tally():
            let faults = sum(bad)
            reveal faults
        play:
            action pick(p: Part):
                got += bad[p]
            default pick(p = first(Part))
    """)
    seat = Seat(family.solve({"bad": [0, 1, 1, 0, 0, 1]}).problem, None, {})
    belief = Belief(seat, Random(0))
    seat.call(("tally", []))
    belief.update()
    draws = [tuple(belief.problem(draw).values["bad"]) for draw in belief.draws]
    assert {sum(draw) for draw in draws} == {3}
    assert len(set(draws)) >= 10


def test_what_play_shows_narrows_the_guess():
    instance = example("tardiness").sample(3)
    guess = belief_about(instance, "hours", [("run", [2]), ("run", [0])])
    assert [guess[0], guess[2]] == [instance.data["hours"][k] for k in (0, 2)]


def test_probes_are_bought_only_when_they_are_worth_their_cost():
    family = doors()
    assert score("probing", family) == 1
    assert score("probing", family, fee=0.05) > 0.8
    dear = family.sample(1, overrides={"fee": 500})
    assert [step["action"] for step in player_steps("probing", dear)] == ["open"]


def test_a_probe_that_shows_only_a_local_is_learnt_from():
    family = doors(probe="let big = prize[d] > 25\n        reveal big")
    assert score("probing", family) > score("blind", family) + 0.3


def test_few_probes_go_to_what_matters():
    family = spec("""
        family stakes
        set Bet = 6
        visible param stake[Bet]: real = [0.01, 0.01, 0.01, 50, 0.01, 0.01]
        hidden param luck[Bet]: real = uniform(-1, 1)
        visible total won
        maximize won
        turns 2
        probe tip(b: Bet):
            reveal luck[b]
        play:
            action place(on[Bet]: bool):
                won += sum(stake[b] * luck[b] * on[b] for b in Bet)
            default place(on = [false for b in Bet])
    """)
    instance = family.sample(0)
    assert {player_steps("probing", instance, k)[0]["args"]["b"] for k in range(5)} == {"bet_4"}


def test_an_unknown_player_is_named():
    with pytest.raises(vhd.DataError, match="did you mean probing"):
        player_steps("probe", trap().solve({}))
