import json

import pytest

from tests.helpers import example, run
from tests.setter.wardrobe import written
from vhd.runtime.setter.trial import read_reply
from vhd.runtime.skins.checks import faults


def changed(path, value):
    content = place = written()
    *steps, last = (int(step) if step.isdigit() else step for step in path.split("."))
    for step in steps:
        place = place[step]
    place[last] = value(place[last]) if callable(value) else value
    if value is None:
        del place[last]
    return content


@pytest.mark.parametrize(
    ("path", "value", "reason"),
    [
        ("values.truck", None, "'truck' is a required property"),
        ("values.lorry", {}, "'lorry' was unexpected"),
        ("sets.Product.members", [["a", "b", "c"]], "minItems"),
        ("tools.order.name", "fetch crates", "pattern"),
        ("tools.order.name", "fetch\n", "control character"),
        ("tools.order.name", "python", "already taken"),
        ("tools.order.name", "check_gritting", "already taken by tools.order"),
        ("values.shelf.name", "trailer_capacity", "already taken by values.truck"),
        ("tools.order.arguments.qty.name", "collected", "already taken by locals.sold"),
        ("sets.Day.name", "Root", "already taken"),
        ("sets.Product.members.0.0", " swede", "already taken"),
        ("sets.Product.members.0.0", "12", "needs a letter"),
        ("scenario", lambda text: text + " It holds 12 crates.", '"12" is a stray number'),
        ("scenario", lambda text: text + " Seven roots.", '"seven" is a stray number'),
        ("scenario", lambda text: text + " Sell Swede.", 'mentions the member "Swede"'),
        ("scenario", lambda text: text + " {demand}", "{demand} is no placeholder"),
        ("scenario", lambda text: text + " {truck.real}", "is no placeholder"),
        ("scenario", lambda text: text + "\ud800", "control character"),
        ("extras.0.reply", "Ring 555.", "stray number"),
        ("tables.0.rows.0.0", "4.50", "stray number"),
        ("messages.the_truck_carries_at", "only {left}", "use {truck}"),
        ("goal.direction", "minimize", "is to maximize"),
        ("instructions", lambda text: text + " Minimise it.", "the wrong way"),
        ("instructions", "Keep the store's net return as low as you can.", "the wrong way"),
    ],
)
def test_a_faulty_skin_is_told_why(path, value, reason):
    [fault] = faults(changed(path, value), example("inventory"))
    assert reason in fault


@pytest.mark.parametrize("text", ["{trailer_capacity} or {truck} of {Product}", "CO2, and one B12"])
def test_what_is_no_stray_number(text):
    assert faults(changed("values.truck.about", text), example("inventory")) == []


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ("", "empty"),
        ("<think>{}</think> ", "empty"),
        ("I cannot.", "not one whole JSON"),
        (json.dumps(written())[:900], "not one whole JSON"),
        ("[" * 50_000, "not one whole JSON"),
        ("[]", "type"),
    ],
)
def test_a_reply_that_is_no_skin(reply, reason):
    assert reason in read_reply(reply, example("inventory"), "")[1][0]


def test_a_reply_may_be_fenced_but_may_not_copy_its_passage():
    reply = f"Here {{it}} is:\n```json\n{json.dumps(written(), indent=2)}\n```"
    assert read_reply(reply, example("inventory"), "Turnips.") == (written(), [])
    assert "copies" in read_reply(reply, example("inventory"), written()["scenario"])[1][0]


def test_the_setter_prompt_holds_no_draw_and_no_default(tmp_path):
    source = example("inventory").source.replace("randint(0, 4)", "randint(0, 4) * 777")
    source = source.replace("        action", "        let plenty = 888\n        action")
    (tmp_path / "a.vhd").write_text(source.replace("min(2, ", "min(plenty, "))
    assert run("compile", tmp_path / "a.vhd", "-o", tmp_path / "out").exit_code == 0
    for name in ("setter.md", "skin.schema.json", "slots.json", "rules.md"):
        text = (tmp_path / "out" / name).read_text()
        assert "demand" in text and "777" not in text and "plenty" not in text
