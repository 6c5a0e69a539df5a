import json
from fractions import Fraction

import pytest

import vhd
from tests.helpers import EXAMPLE_NAMES, example, played, spec
from vhd.runtime.engines import Solution

LATE_FAULT = """
    family late
    ordered set Day = 2
    hidden param secret[Day]: int = [777, 888]
    visible total gain
    maximize gain
    turns 3
    probe peek(k: int in 1..2):
        reveal secret[k * secret[1]]
    play:
        action go(n: int in 0..2):
            gain += n
        default go(n = 0)
"""


@pytest.fixture(scope="module")
def inventory():
    return example("inventory").sample(seed=1)


@pytest.mark.parametrize("form", ["agentic", "informed"])
@pytest.mark.parametrize("name", EXAMPLE_NAMES)
def test_the_optimal_plan_scores_1_and_the_default_0(name, form):
    instance = example(name).sample(seed=4)
    episode = instance.play(form)
    for step in json.loads(json.dumps(instance.plan)):
        assert not episode.done
        assert episode.call(step["action"], step["args"]).ok
    assert (episode.done, episode.reward, episode.objective) == (True, 1, instance.optimum)
    assert played(instance.play(form), instance.default_plan).reward == 0
    assert "anyOf" not in json.dumps(episode.tools)


@pytest.mark.parametrize(
    "sent",
    [
        {"qty": ["1", 2.0, " 0 "]},
        {"qty": "[1, 2, 0]"},
        '{"qty": [1, 2, 0]}',
        json.dumps('{"qty": [1, 2, 0]}'),
        {"qty": {"Product_2": 2, "product_1": 1, "product_3": 0}},
    ],
)
def test_arguments_as_models_send_them(inventory, sent):
    clean = inventory.play().call("order", {"qty": [1, 2, 0]})
    assert inventory.play().call("order", sent) == clean


@pytest.mark.parametrize(
    ("name", "sent", "named"),
    [
        ("ordr", {}, "did you mean order?"),
        (None, {}, "Unknown tool"),
        ("order", {}, "`qty` is missing"),
        ("order", {"qyt": [0, 0, 0]}, "did you mean qty?"),
        ("order", {"qty": [0, 0]}, "a list of 3"),
        ("order", {"qty": [0, 1.5, 0]}, "qty[product_2]"),
        ("order", {"qty": [0, 0, -1]}, "from 0 to 5"),
        ("order", {"qty": [0, 0, 10**400]}, "qty[product_3]"),
        ("order", {"qty": [[10**5000], 0, 0]}, "a huge number"),
        ("order", {"qty": [Fraction(10**400), 0, 0]}, "whole number"),
        ("order", {10**5000: 1}, "Unknown argument"),
        ("order", {"qty": [float("nan"), 0, 0]}, "whole number"),
        ("order", {"qty": ["inf", 0, 0]}, "whole number"),
        ("order", {"qty": [True, 0, 0]}, "whole number"),
        ("order", "[" * 100_000, "JSON object"),
        ("audit", {"p": "product_9"}, "product_1, product_2, product_3"),
        ("audit", {"p": 1}, "a member of Product"),
    ],
)
def test_a_malformed_call_says_what_to_fix_and_changes_nothing(inventory, name, sent, named):
    episode = inventory.play()
    before = episode.call("get_status")
    reply = episode.call(name, sent)
    assert not reply.ok
    assert named in reply.text
    assert episode.call("get_status") == before
    assert played(episode, inventory.plan).reward == 1


def test_a_refusal_costs_a_turn_and_undoes_the_call():
    instance = example("lp_allocation").sample(seed=1)
    episode = played(instance.play(), instance.plan[:1])
    before = episode.call("get_status").data
    assert "needs more of resource_" in episode.call("run", {"x": instance.data["most"]}).text
    assert episode.call("get_status").data == before | {"turns_left": before["turns_left"] - 1}
    assert played(episode, instance.plan[1:]).reward == 1


def test_hidden_params_change_nothing_that_was_not_paid_for(inventory):
    other = example("inventory").solve(inventory.data | {"demand": [[4] * 6] * 3})
    ours, theirs = inventory.play(), other.play()
    assert (ours.prompt, ours.tools) == (theirs.prompt, theirs.tools)
    for call in [("get_rules", {}), ("get_status", {}), ("order", {"qty": [5, 5, 5]})]:
        assert ours.call(*call) == theirs.call(*call)
    assert ours.call("audit", {"p": "product_1"}) != theirs.call("audit", {"p": "product_1"})
    assert json.dumps(inventory.data["demand"]) in inventory.play("informed").prompt


def test_a_spec_error_in_play_gives_no_reward_and_no_leak():
    episode = spec(LATE_FAULT).sample(seed=9).play()
    reply = episode.call("peek", {"k": 1})
    assert (reply.ok, episode.done, episode.reward) == (False, True, None)
    assert "777" not in reply.text
    assert (episode.error.line, episode.error.seed) == (8, 9)


def test_beating_the_optimum_raises_an_alarm():
    instance = example("inventory").sample(seed=1)
    instance.optimum -= 0.01
    with pytest.raises(vhd.OptimumBeaten):
        played(instance.play(), instance.plan)


def test_a_default_that_beats_the_optimum_raises_an_alarm_when_it_is_first_read(inventory):
    instance = vhd.Instance(inventory.problem, Solution(inventory.baseline - 1, [], "dp"))
    with pytest.raises(vhd.OptimumBeaten):
        assert instance.baseline


def test_a_default_that_leads_by_a_hair_does_not_make_a_poor_plan_score():
    source = """
        family hair
        visible total gain
        maximize gain
        turns 1
        play:
            action go(x: real in 0..1):
                gain += 100 * x
            default go(x = 1.0000009)
    """
    instance = spec(source).solve({})
    assert instance.baseline > instance.optimum + 1e-5
    for x, reward in ((0.5, 0), (1, 1)):
        assert played(instance.play(), [{"action": "go", "args": {"x": x}}]).reward == reward


GRID = """
    family grid
    set Row = 2
    visible state marks[Row, Row]: int = 0
    visible total gain
    maximize gain
    turns 1200
    play:
        repeat 3:
            action mark(r: Row):
                marks[r, r] += 1
                gain += r == last(Row)
                reveal marks[r, r]
            default mark(r = first(Row))
"""


def test_a_reply_that_is_read_late_shows_what_held_at_its_call():
    episode = spec(GRID).sample(seed=1).play()
    replies = [episode.call("mark", {"r": "row_1"}) for _ in range(3)]
    for count, reply in enumerate(replies, 1):
        assert reply.data["state"]["marks"] == [[count, 0], [0, 0]]
        assert reply.data["revealed"] == {"marks[row_1, row_1]": count}
    assert '"marks": [[0, 0], [0, 0]]' in episode.prompt


def test_the_prompt_states_the_cap_on_calls_that_holds():
    episode = spec(GRID).sample(seed=1).play()
    while not episode.done:
        episode.call("get_status")
    assert f"up to {episode.calls:,} calls" in episode.prompt


def test_a_member_whose_name_is_a_number_may_be_sent_as_one():
    episode = spec(GRID).solve({"Row": ["101", "102"]}).play()
    assert episode.call("mark", {"r": 102}).data["state"]["gain"] == 1
    assert not episode.call("mark", {"r": 1}).ok


def test_bounds_hold_where_an_index_shares_a_name():
    source = """
        family names
        ordered set Day = 2
        visible total gain
        maximize gain
        turns 2
        play:
            for t in Day:
                action go(x[x in Day]: int in 0..x, y[n in Day]: int in 0..n, n: int in 0..t):
                    gain += sum(x) + sum(y) + n
                default go(x = [0 for d in Day], y = [0 for d in Day], n = 0)
    """
    instance = spec(source).sample(seed=1)
    assert instance.optimum == 15
    for wrong, named in (({"x": [2, 2]}, "x[1]"), ({"y": [1, 3]}, "y[2]"), ({"n": 2}, "n")):
        reply = instance.play().call("go", {"x": [1, 2], "y": [1, 2], "n": 1} | wrong)
        assert f"`{named}` must be from 0" in reply.text


def test_interleaved_episodes_do_not_meet(inventory):
    first, second = inventory.play(), inventory.play()
    for best, default in zip(inventory.plan, inventory.default_plan):
        played(first, [best])
        played(second, [default])
    assert (first.reward, second.reward) == (1, 0)


@pytest.mark.parametrize(
    "worded",
    [
        lambda plan: json.dumps(plan),
        lambda plan: f"Try {json.dumps(plan[:2])}. No:\n```json\n{json.dumps(plan, indent=1)}\n```",
        lambda plan: json.dumps({"plan": plan}),
        lambda plan: "\n".join(map(json.dumps, plan)),
        lambda plan: json.dumps(plan)[:-1] + ",]",
        lambda plan: f"plan = {plan!r}",
        lambda plan: json.dumps(plan).replace("}},", "}}, // it's cheap\n"),
        lambda plan: json.dumps(plan).replace('"', ""),
        lambda plan: f"<think>{json.dumps(plan[:1])} (</think>{json.dumps({'steps': plan})}",
        lambda plan: json.dumps([{"day": 1, "action": "order", **s["args"]} for s in plan]),
        lambda plan: json.dumps([{"order": s["args"]} for s in plan]),
        lambda plan: json.dumps([["order", s["args"]] for s in plan]),
        lambda plan: json.dumps([{"action": "Order", "args": s["args"]["qty"]} for s in plan]),
        lambda plan: json.dumps({f"day {k}": step for k, step in enumerate(plan)}),
        lambda plan: json.dumps(
            [{"function": {"name": "order", "arguments": json.dumps(s["args"])}} for s in plan]
        ),
        lambda plan: "\n".join(f"**Day {k}:** {json.dumps(s)}" for k, s in enumerate(plan)),
        lambda plan: "\n".join(f"{k}. `order(qty={s['args']['qty']})`" for k, s in enumerate(plan)),
        lambda plan: "; ".join(f"order({s['args']['qty']})" for s in plan),
        lambda plan: f"{json.dumps(plan)}\nNote that `order(qty=[0, 0, 0])` saves the fee [1].",
    ],
)
def test_a_written_plan_is_read_from_prose(inventory, worded):
    episode = inventory.play("written")
    assert episode.answer(worded(inventory.plan)).ok
    assert episode.reward == 1


@pytest.mark.parametrize("steps", [0, 3])
def test_a_written_plan_that_stops_short_scores_0(inventory, steps):
    episode = inventory.play("written")
    assert not episode.answer(json.dumps(inventory.plan[:steps])).ok
    assert (episode.done, episode.reward) == (True, 0)


@pytest.mark.parametrize("text", ["[" * 300_000 + "]" * 300_000, "order(" * 100_000, "{'" * 9])
def test_an_answer_that_is_only_brackets_scores_0(inventory, text):
    episode = inventory.play("written")
    assert "no plan" in episode.answer(text).text
    assert (episode.done, episode.reward) == (True, 0)


def test_the_written_form_gives_no_feedback_and_no_retry(inventory):
    episode = inventory.play("written")
    assert [tool["function"]["name"] for tool in episode.tools] == ["python"]
    assert not episode.call("python", {"code": "1 / 0"}).ok
    assert not episode.call("get_status").ok
    assert not episode.done
    assert list(episode.call("audit", {"p": "product_1"}).data) == ["turns_left"]
    assert list(episode.call("order", {"qty": [1, 1, 1]}).data) == ["turns_left"]
    assert not episode.call("order", {"qty": [5, 5, 5]}).ok
    assert not episode.answer(inventory.plan).ok
    assert (episode.ending, episode.reward) == ("bad_answer", 0)


def test_the_brief_keeps_the_steps_that_a_constraint_or_an_exit_rests_on():
    source = """
        family brief
        visible state left: int = 5
        visible total gain
        maximize gain
        turns 3
        play:
            repeat 2:
                action take(n: int in 0..3):
                    left -= n
                    require left >= 0 "too many"
                    if left == 0:
                        break
                    elif left == 1:
                        gain += 7
                    gain += n
                default take(n = 0)
    """
    prompt = spec(source).sample(seed=1).play().prompt
    assert "Take `n` from `left`." in prompt and "Stop repeating" in prompt
    assert "Otherwise" not in prompt and "to `gain`" not in prompt
