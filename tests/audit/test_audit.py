import json
from functools import partial
from itertools import count

import pytest

import vhd
from tests.audit.specs import doors
from tests.helpers import EXAMPLES, example, run, spec
from vhd.runtime import engines
from vhd.runtime.audit import audit
from vhd.runtime.audit.agreement import compare_engines
from vhd.runtime.episode import Episode
from vhd.runtime.presentation import Presentation

TWICE = "hidden param twice[d in Door]: real = 2 * prize[d]\n    "


def found(family, severity, count=3, **options):
    report = audit(family, count, **options)
    assert report.sound == all(each.severity == "weak" for each in report.findings)
    return {each.check: each.message for each in report.findings if each.severity == severity}


def wrap(monkeypatch, owner, name, change):
    """Passes what a function returns, and its first operand, through `change`."""
    original = getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda a, *b, **c: change(original(a, *b, **c), a))


def test_a_good_family_has_no_findings():
    report = audit(example("inventory"), 6)
    assert (report.findings, report.engines.compared) == ([], 5)
    assert report.twins >= 6
    assert report.players["probing"].score == (1, 1, 1)
    assert report.probing_gain.mean == pytest.approx(1 - report.players["blind"].score.mean)


def test_a_path_that_varies_is_unsound(monkeypatch):
    ticks = count()
    wrap(monkeypatch, Episode, "_report", lambda read, _: partial(dict, read(), tick=next(ticks)))
    assert "same way twice" in found(doors(), "unsound")["paths"]


def test_a_form_that_scores_differently_is_unsound(monkeypatch):
    monkeypatch.setattr(Episode, "answer", lambda episode, plan: episode.call("no_such_tool"))
    assert "written form, the optimal path" in found(doors(), "unsound")["paths"]


def test_engines_that_disagree_are_unsound(monkeypatch):
    wrap(monkeypatch, engines, "by_milp", lambda best, _: best._replace(value=best.value + 1))
    assert "the engines disagree" in found(doors(), "unsound")["engines"]


def test_the_small_level_stands_in_for_a_size_that_one_engine_cannot_take():
    large = compare_engines(example("routing"), [0], None, {})
    assert (large.level, large.compared, large.obstacle) == ("small", 1, None)
    reals = compare_engines(example("lp_allocation"), [0], None, {})
    assert reals.compared == 0
    assert "`x` is a real" in reals.obstacle


def test_an_optimum_that_is_beaten_is_unsound(monkeypatch):
    def second_best(best, problem):
        plans = sorted(([("open", [d])] for d in range(8)), key=problem.value_of)
        return engines.Solution(problem.value_of(plans[-2]), plans[-2], "dp")

    wrap(monkeypatch, engines, "solve", second_best)
    assert "beats the optimum" in found(doors(), "unsound", 8)["optimum"]


@pytest.mark.parametrize(
    ("method", "leak", "named"),
    [
        ("prompt", lambda text, secret: text + secret, "the prompt"),
        ("tools", lambda tools, secret: [tools[0] | {"note": secret}], "a tool's schema"),
    ],
)
def test_a_leak_in_the_presentation_is_unsound(monkeypatch, method, leak, named):
    def change(result, presentation):
        return leak(result, str(presentation.problem.values["prize"][-1]))

    wrap(monkeypatch, Presentation, method, change)
    assert named in found(doors(), "unsound")["leaks"]


@pytest.mark.parametrize(
    ("error", "named"), [("Refused", "the refusal of `stock`"), ("Unknown", "the free reply")]
)
def test_a_leak_in_an_error_is_unsound(monkeypatch, error, named):
    def change(read, episode):
        leaks = read().get("error", "").startswith(error)
        return partial(dict, read(), best=episode.instance.optimum) if leaks else read

    wrap(monkeypatch, Episode, "_report", change)
    assert named in found(example("knapsack"), "unsound", 2)["leaks"]


@pytest.mark.parametrize(
    ("line", "place"),
    [
        ("visible param hint[d in Door]: real = 3 - 2 * prize[d]", "param `hint`"),
        ("visible param hint[d in Door]: real = normal(prize[d], 0)", "param `hint`"),
        ("visible state hint[d in Door]: real = prize[d]", "state `hint`"),
        (TWICE + "visible param hint[d in Door]: real = twice[d]", "param `hint`"),
        (TWICE + "visible param hint[d in Door]: real = normal(twice[d], 5)", None),
        ("visible param hint[d in Door]: real = normal(prize[d], 5)", None),
        ("visible param hint[d in Door]: bool = prize[d] > 8", None),
        ("visible state hint: real = sum(prize)", None),
    ],
)
def test_a_visible_copy_of_a_hidden_param_is_unsound_but_a_clue_is_not(line, place):
    faults = found(doors(line), "unsound")
    assert place in faults["leaks"] if place else not faults


def test_a_spec_error_is_reported_with_its_seed_and_the_rest_is_measured():
    family = doors("visible param n: int = randint(0, 2)\n    visible param z: real = 1 / n")
    report = audit(family, 10)
    assert 0 < report.measured < 10
    assert "line 6: division by zero (seed" in report.findings[0].message
    assert not audit(doors("admit false"), 2).sound


def test_redraws_are_counted_by_cause():
    family = doors("visible param n: int = randint(1, 10)\n    admit n == 1")
    report = audit(family, 12)
    rate = report.redraws["line 6: admit n == 1"]
    assert rate.low < 10 < rate.high
    assert any(each.check == "redraws" and "line 6" in each.message for each in report.findings)


@pytest.mark.parametrize(
    ("scale", "severity"), [("1e-4", "unsound"), ("1 if bernoulli(0.3) else 100", "weak")]
)
def test_tiny_gaps_are_named(scale, severity):
    family = spec(f"""
        family tiny
        visible param scale: real = {scale}
        visible total got
        maximize got
        turns 1
        play:
            action take(b: bool):
                got += scale * b
            default take(b = false)
    """)
    assert "gap" in found(family, severity, 12)
    assert {"random", "turns"} <= found(family, "weak").keys()


def test_useless_probes_and_a_low_ceiling_are_named():
    weak = found(
        doors("hidden param dust[Door]: int = randint(0, 9)", probe="reveal dust[d]"), "weak", 12
    )
    assert "probing adds nothing" in weak["probing"]
    assert "no honest player gets near the optimum" in weak["ceiling"]
    assert "No probe was worth" in found(doors(), "weak", overrides={"fee": 900})["probing"]


def test_hidden_params_that_do_not_matter_are_named():
    family = spec("""
        family obvious
        hidden param bonus: real = uniform(1, 2)
        visible total got
        maximize got
        turns 2
        play:
            action take(n: int in 0..9):
                got += bonus * n
            default take(n = 8)
    """)
    assert "hardly matter" in found(family, "weak")["blind"]


def test_a_family_in_which_doing_nothing_pays_is_named():
    family = spec("""
        family waste
        visible total got
        maximize got
        turns 2
        play:
            action spend(n: int in 0..99):
                got += 1 if n == 1 else -min(n, 3)
            default spend(n = 3)
    """)
    weak = found(family, "weak")
    assert "0.75 [0.75, 0.75] for `always spend`" in weak["habit"] and "random" not in weak


def test_the_command_reports_alike_with_any_workers():
    words = "audit", EXAMPLES / "facility.vhd", "-n", 2, "--seed", 5, "--set", "Site=4"
    serial, parallel = (json.loads(run(*words, "--json", "--workers", k).stdout) for k in (1, 2))
    assert serial | {"sample_seconds": 0} == parallel | {"sample_seconds": 0}
    assert (serial["sound"], serial["seed"], serial["overrides"]) == (True, 5, {"Site": "4"})
    score = serial["players"]["random"]["score"]
    assert f"{score['mean']:.2f} [{score['low']:.2f}, " in run(*words).stdout


def test_the_command_exits_1_when_unsound(tmp_path):
    path = tmp_path / "doors.vhd"
    path.write_text(doors("visible param hint[d in Door]: real = prize[d]").source)
    result = run("audit", path, "-n", 2)
    assert (result.exit_code, result.stdout.splitlines()[-1]) == (1, "doors is unsound.")


@pytest.mark.parametrize(
    ("options", "named"),
    [({"count": 1}, "2 or more"), ({"level": "huge"}, "no level"), ({"seed": "x"}, "a seed is")],
)
def test_bad_options_are_errors_and_not_findings(options, named):
    with pytest.raises(vhd.DataError, match=named):
        audit(doors(), **options)
