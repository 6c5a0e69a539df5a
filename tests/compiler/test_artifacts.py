import json
import runpy

import pyomo.environ as pyo
import pytest
from pyomo.contrib.solver.common.factory import SolverFactory

import vhd
from tests.helpers import EXAMPLE_NAMES, EXAMPLES, example, played, run, spec
from vhd.runtime import artifacts


def pyomo_model(name, data, folder):
    assert run("compile", EXAMPLES / f"{name}.vhd", "-o", folder).exit_code == 0
    return runpy.run_path(str(folder / "model.py"))["build"](data)


@pytest.mark.parametrize("name", EXAMPLE_NAMES)
def test_the_pyomo_model_has_the_same_optimum(name, tmp_path):
    small = {"routing": {"Site": 2, "Day": 2}, "tardiness": {"Job": 4}}.get(name, {})
    instance = example(name).solve(small, seed=2)
    model = pyomo_model(name, instance.data, tmp_path)
    SolverFactory("highs").solve(model, rel_gap=0, threads=1)
    assert pyo.value(model.objective) == pytest.approx(instance.optimum)


def test_the_pyomo_model_is_named_after_the_spec(tmp_path):
    model = pyomo_model("lp_allocation", example("lp_allocation").sample(1).data, tmp_path)
    assert len(model.run_x) == 3 * 4
    assert len(model.require_line_34) == 3 * 2
    assert all(cell.is_continuous() for cell in model.component_data_objects(pyo.Var))


def test_the_rules_hold_no_param_expression():
    files = example("negotiation").artifacts.files
    for name in ("rules.md", "brief.md", "tools.json", "interface.json"):
        assert "randint" not in files[name]
        assert "** firmness" not in files[name]
    assert "least = min(ask, target[t] + grudge)" in files["rules.md"]


def test_names_and_text_cannot_become_code():
    text = "\\\"); import os # ''' {{ 7 * 7 }} {% raw %} {0} {a.b} \\\\"
    family = spec(f"""
        family lambda "{text}"
        set range = {{None, class}} "{text}"
        visible param data[range]: int = [1, 2] "{text}"
        visible param len: int = 3
        visible state dp: range = None
        visible state _made: int = 0
        visible total yield
        maximize yield + _made
        turns 3
        play:
            for milp in range:
                action def(shown: int in 0..len, Stop: range):
                    "{text}"
                    require shown <= 2 "{text}"
                    say "{text}"
                    yield += shown * data[Stop]
                    _made += dp == Stop
                    dp = Stop
                default def(shown = 0, Stop = milp)
    """)
    for engine in ("dp", "milp"):
        instance = family.solve({}, engine)
        assert instance.optimum == 9
    episode = instance.play()
    shown = "\"); import os # ''' { 7 * 7 } {% raw %} {0} {a.b} \\"
    assert episode.prompt.startswith(shown)
    assert episode.call("def", {"shown": 3, "Stop": "None"}).data["error"].endswith(shown)
    assert played(episode, instance.plan).reward == 1


def test_the_cache_is_keyed_by_source_and_compiler(monkeypatch, tmp_path):
    monkeypatch.setenv("VHD_CACHE", str(tmp_path))
    source, compiled, original = example("stopping").source, [], artifacts.compile_source
    monkeypatch.setattr(artifacts, "compile_source", lambda *a: compiled.append(a) or original(*a))
    for text in (source, source, source + "# edited"):
        vhd.loads(text)
    assert len(compiled) == 2
    monkeypatch.setattr(artifacts, "_compiler_digest", lambda: b"another compiler")
    entry = tmp_path / f"{vhd.loads(source).artifacts.key}.json"
    assert len(compiled) == 3
    entry.write_text(entry.read_text()[:100])
    assert vhd.loads(source).sample(1).optimum == example("stopping").sample(1).optimum
    assert "replay.py" in json.loads(entry.read_text())
