import math
from itertools import product

import pytest

from tests.audit.specs import loiter, trap
from tests.differential.oracle import enumerated
from tests.helpers import EXAMPLE_NAMES, example, played
from vhd.runtime import engines
from vhd.runtime.players import player_steps
from vhd.runtime.regret import SHAPING, dense_return, dense_rewards, regret_avoided, regrets


def walks(*lengths):
    return [{"action": "walk", "args": {"n": n}} for n in lengths]


def work(job, effort):
    return {"action": "work", "args": {"j": f"job_{job}", "effort": effort}}


WAIT, LEAVE, LOOK = ({"action": name, "args": {}} for name in ("wait", "leave", "look"))


@pytest.mark.parametrize("name", EXAMPLE_NAMES)
def test_regrets_sum_to_the_shortfall(name):
    instance = example(name).sample(2)
    episode = played(instance.play(), player_steps("random", instance))
    found = regrets(episode)
    assert len(found) == len(episode.moves)
    assert min(each.amount for each in found) >= 0
    shortfall = abs(instance.optimum - episode.objective)
    assert sum(each.amount for each in found) == pytest.approx(shortfall, abs=1e-4)
    assert sum(dense_rewards(episode)) == pytest.approx(dense_return(episode))


def test_what_is_attainable_is_what_enumeration_finds():
    instance = example("tardiness").sample(1, overrides={"Job": 5})
    episode = played(instance.play(), player_steps("random", instance))
    for made, regret in enumerate(regrets(episode), start=1):
        assert regret.attainable == enumerated(instance.problem, episode.moves[:made])


def test_a_move_that_leans_on_the_tolerance_of_reals_has_a_regret():
    instance = example("lp_allocation").sample(0)
    amounts = []
    for level in (0, -8e-7):
        step = {"action": "run", "args": {"x": [level] * len(instance.data["most"])}}
        amounts += [each.amount for each in regrets(played(instance.play(), [step]))]
    assert amounts[1] == pytest.approx(amounts[0], abs=1e-3)


def test_probe_costs_make_up_the_rest_and_the_best_move_is_named():
    instance = trap().solve({})
    episode = played(instance.play(), [LOOK, *walks(2, 1, 2)])
    found = regrets(episode)
    assert [(each.amount, each.best) for each in found] == list(zip([3, 1, 0], walks(1, 2, 2)))
    assert 3 + 1 + episode.probe_costs == episode.objective - instance.optimum


def test_a_dead_end_is_charged_to_the_move_that_enters_it():
    episode = played(trap().solve({}).play(), walks(0, 2))
    first, second = regrets(episode)
    assert (first.dead_end, first.amount, first.best) == (True, math.inf, *walks(1))
    assert (second.dead_end, second.amount, second.best) == (False, 0, None)
    assert dense_return(episode) == 0


def test_a_known_continuation_is_not_solved_again(monkeypatch):
    instance, solve, openings = example("inventory").sample(5), engines.solve, []
    monkeypatch.setattr(
        engines, "solve", lambda *a, **k: openings.append(k["opening"]) or solve(*a, **k)
    )
    assert {each.amount for each in regrets(played(instance.play(), instance.plan))} == {0}
    assert not openings
    plain = regrets(played(instance.play(), instance.default_plan))
    solved = len(openings)
    assert regrets(played(instance.dressed().play(), instance.default_plan)) == plain
    assert len(openings) == solved > 0


def test_an_unfinished_episode_is_credited_for_its_good_moves():
    instance = loiter().solve({})
    good = played(instance.play(), [work(1, 3), work(2, 2)])
    assert regret_avoided(good) == pytest.approx([1 / 3, 1 / 3 - 1 / 6])
    assert good.reward == 0 < dense_return(good) < SHAPING
    assert dense_return(played(instance.play(), instance.plan)) == 1


def test_neither_stalling_nor_quitting_pays():
    instance = loiter().solve({})
    instance.moves = [("wait", [])] * 4 + [("work", [job, 3]) for job in range(3)]  # optimal too

    def earned(steps):
        return dense_return(played(instance.play(), steps))

    assert earned([]) == earned([WAIT] * 5) == earned([LEAVE]) == 0
    for efforts in product(range(4), repeat=3):
        steps = [work(job, effort) for job, effort in enumerate(efforts, start=1)]
        prefixes = [earned(steps[:k]) for k in range(4)]
        assert prefixes == sorted(prefixes)
        assert earned([steps[0], WAIT, WAIT, steps[1], WAIT]) <= prefixes[2] + 1e-12
        assert (prefixes[3] > SHAPING) == (sum(efforts) > 3)
