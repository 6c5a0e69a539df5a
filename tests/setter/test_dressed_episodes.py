import json
import pickle
import random
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import jsonschema
import pytest
from attrs import evolve

import vhd
from tests.differential.spec_generator import continuous_spec, finite_spec
from tests.helpers import EXAMPLE_NAMES, example, played, spec
from tests.setter.wardrobe import LAYOUTS, skin_of, written
from vhd.runtime.skins.checks import faults
from vhd.runtime.skins.layout import Layout

AWKWARD = """
    family awkward
    set Way = {north, south}
    set Value = 2
    ordered set Day = 2
    visible param id[Value]: int = 10 ** 30
    visible param name[Value]: Way = north
    visible param Name[Value]: bool = true
    visible param far[Value, Value, Day]: real = 0.1 + 0.2
    hidden param secret: int = 777
    visible state last_way: Way = south
    visible total gain
    maximize gain
    turns 6
    probe save_note():
        limit 1
        cost 2
        reveal secret
    play:
        for today in Day:
            action python(grid[Value, Day]: int in 0..today, ways[Value]: Way, on[Day]: bool):
                require sum(grid) > 0 "nothing for day {today}"
                last_way = ways[first(Value)]
                gain += sum(grid) + sum(on) + (last_way == north)
                say "done with day {today}"
            default python(
                grid = [1 for v in Value for d in Day],
                ways = [south for v in Value],
                on = [false for d in Day]
            )
"""


@pytest.fixture(scope="module")
def inventory():
    return example("inventory").sample(seed=1)


def wearing(instance, access="prompt", shape="maps", replies="json", content=None, **more):
    skin = skin_of(instance.problem.spec, content or written())
    return instance.dressed(skin, Layout(1, access, shape, replies, **more))


def assert_plays_alike(instance, skin, layout, form="agentic"):
    """Through calls that fit the tools' own schemas, and that have been through JSON."""
    episode = instance.dressed(skin, layout).play(form)
    schemas = {t["function"]["name"]: t["function"]["parameters"] for t in episode.tools}
    assert len(schemas) == len(episode.tools) >= 10
    assert all(re.fullmatch(r"\w{1,64}", name) for name in schemas)
    assert "anyOf" not in json.dumps(episode.tools) and episode.prompt
    for name, schema in schemas.items():
        if name not in episode.instance.presentation.playable and not schema["required"]:
            reply = episode.call(name, {})
            assert reply.ok or episode.done, reply.text
            assert reply.text
    for step in instance.plan:
        for name, sent in episode.calls_for(step):
            jsonschema.Draft202012Validator(schemas[name]).validate(sent)
            reply = episode.call(name, json.dumps(sent))
            assert reply.ok and reply.text, reply.text
    assert (episode.reward, episode.moves) == (1, instance.moves)


@pytest.mark.parametrize("name", [*EXAMPLE_NAMES, "awkward"])
def test_every_layout_plays_to_the_same_score(name):
    family = spec(AWKWARD) if name == "awkward" else example(name)
    instance, skin = family.sample(seed=4), skin_of(family)
    assert faults(skin.content, family) == []
    for layout in LAYOUTS:
        assert_plays_alike(instance, skin, layout)
        assert_plays_alike(instance, None, layout, "informed")
    episode = instance.dressed(skin, LAYOUTS[-2]).play("written")
    steps = [episode.calls_for(step)[0] for step in instance.plan]
    assert episode.answer(json.dumps([{"action": n, "args": sent} for n, sent in steps])).ok
    assert episode.reward == 1


@pytest.mark.parametrize("seed", range(12))
def test_generated_specs_can_be_dressed(seed):
    chance, instance = random.Random(seed), None
    while instance is None:
        family = vhd.loads((continuous_spec if seed % 3 == 0 else finite_spec)(chance))
        with suppress(vhd.NoLegalPlan):
            instance = family.solve({})
    for skin in (skin_of(family), None):
        assert_plays_alike(instance, skin, LAYOUTS[seed % len(LAYOUTS)])


@pytest.mark.parametrize("name", [*EXAMPLE_NAMES, "awkward"])
def test_none_of_the_specs_names_shows_through_a_skin(name):
    family = spec(AWKWARD) if name == "awkward" else example(name)
    instance = family.sample(seed=4).dressed(skin_of(family), LAYOUTS[0])
    formulas = " ".join(re.findall("`(.*?)`", instance.presentation.rules.split("## Conv")[0]))
    language = "int real bool from to a member of for in if else and or not true false"
    functions = "sum min max len first last any all abs argmin argmax default"
    words = set(re.findall(r"\b(?![Zz]z)[A-Za-z_]\w{2,}", formulas))
    assert words <= {*language.split(), *functions.split()}


def test_with_no_skin_a_plans_steps_work_as_they_are(inventory):
    for layout in LAYOUTS:
        episode = inventory.dressed(None, layout).play()
        assert all(episode.call(step["action"], step["args"]).ok for step in inventory.plan)
        assert episode.reward == 1


def test_seeds_vary_the_structure(inventory):
    layouts = [Layout.drawn(seed, inventory.problem) for seed in range(2000)]
    assert len({(each.access, each.shape, each.replies, each.drafts) for each in layouts}) == 60
    worn = [
        inventory.dressed(skin_of(example("inventory"), written()), each) for each in layouts[:60]
    ]
    assert len({each.play().tools[0]["function"]["name"] for each in worn[:40]}) > 10
    assert len({each.presentation.sets.labels("Product")[0] for each in worn}) == 8


def everything_free(instance):
    episode = instance.play()
    seen = [episode.prompt, episode.tools]
    for name, tool in instance.presentation.free.items():
        if "sql" in tool.properties:
            tables = episode.call(name, {"sql": "select name from sqlite_master"}).data["rows"]
            calls = [{"sql": f'select * from "{row["name"]}"'} for row in tables]
        elif "id" in tool.properties:
            calls = [{"id": key} for key in instance.presentation.words.ids["Product"]]
        else:
            calls = [{"page": page} for page in range(1, 9)] if "page" in tool.properties else [{}]
        seen += [episode.call(name, sent).text for sent in calls]
    assert episode.turns_left == instance.problem.turns
    return [*seen, episode.call("get_rules").text]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_all_that_is_visible_can_be_read_and_nothing_else(inventory, layout):
    family, skin = example("inventory"), skin_of(example("inventory"), written())
    marked = {"forecast": [[9100 + 6 * p + t for t in range(6)] for p in range(3)], "setup": 31.25}
    ours = family.solve(inventory.data | marked).dressed(skin, layout)
    theirs = family.solve(ours.data | {"demand": [[4] * 6] * 3}).dressed(skin, layout)
    assert (seen := everything_free(ours)) == everything_free(theirs)
    for number in [*range(9100, 9118), 31.25, *inventory.data["margin"]]:
        assert str(number) in str(seen)


def test_a_join_gives_each_member_its_own_numbers(inventory):
    instance = wearing(inventory, "sql")
    query = next(
        name for name, tool in instance.presentation.free.items() if "sql" in tool.properties
    )
    sql = """select name, advance_notes, grower from root join root_by_day on root.id = root_id
        join growers on growers.id = growers_id where day = 2"""
    rows = instance.play().call(query, {"sql": sql}).data["rows"]
    labels = instance.presentation.sets.labels("Product")
    expected = {label: row[1] for label, row in zip(labels, inventory.data["forecast"])}
    assert {row["name"]: row["advance_notes"] for row in rows} == expected


@pytest.mark.parametrize(
    "sql",
    [
        "drop table root",
        "update root set crate_margin = 0",
        "select 1; delete from root",
        "pragma writable_schema = 1",
        "attach ':memory:' as more",
        "select random()",
        "select zeroblob(1e9)",
        "with recursive n(k) as (select 1 union all select k + 1 from n) select max(k) from n",
        "select " + "1 + " * 10_000 + "1",
        "select \0",
        "select cast(x'ff' as text)",
    ],
)
def test_sql_only_reads_and_is_bounded(inventory, sql):
    instance = wearing(inventory, "sql")
    query = next(
        name for name, tool in instance.presentation.free.items() if "sql" in tool.properties
    )
    episode = instance.play()
    before = episode.call(query, {"sql": "select * from root"})
    assert "The query failed" in episode.call(query, {"sql": sql}).text
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(episode.call, query, {"sql": "select * from root"}).result() == before
    endless = "with recursive n(k) as (select 1 union all select k + 1 from n) select k from n"
    assert "more rows" in episode.call(query, {"sql": endless}).text


def test_a_draft_is_free_and_its_commit_takes_one_turn(inventory):
    instance = wearing(inventory, drafts=True)
    stage, review, discard = instance.presentation.draft_tools["order"]
    first, second, _ = instance.presentation.sets.labels("Product")
    episode, other = instance.play(), instance.play()
    turns = episode.turns_left
    assert stage in episode.call("fetch_crates").text
    episode.call(stage, {"crates": {first: 5}})
    episode.call(stage, {"crates": {second.upper(): "4"}})
    assert not episode.call(stage, {"crates": {first: 1, "Nettle": 1}}).ok
    assert episode.call(review).data["draft"] == {f"crates[{first}]": 5, f"crates[{second}]": 4}
    assert (episode.turns_left, other.call(review).data["draft"]) == (turns, {})
    assert "the trailer takes at most 6 crates" in episode.call("fetch_crates").text
    episode.call(stage, {"crates": {first: 2}})
    assert episode.call("fetch_crates").ok
    assert (episode.moves, episode.turns_left) == ([("order", [[2, 4, 0]])], turns - 2)
    assert episode.call(review).data["draft"] == {}
    episode.call(stage, {"crates": {first: 2}})
    episode.call(discard)
    assert episode.call(review).data["draft"] == {}


@pytest.mark.parametrize("shape", ["lists", "maps", "records"])
def test_any_shape_is_understood_and_faults_are_named_in_the_skins_words(inventory, shape):
    instance = wearing(inventory, shape=shape)
    labels, ids = instance.presentation.sets.labels("Product"), instance.presentation.words.ids
    records = [{"root": label, "value": k} for k, label in enumerate(labels)]
    for sent in ([0, "1", 2.0], dict(zip(ids["Product"], range(3))), json.dumps(records)):
        episode = instance.play()
        assert episode.call("fetch_crates", {"crates": sent}).ok
        assert episode.moves == [("order", [[0, 1, 2]])]
    episode = instance.play()
    for sent, named in [
        ([1, 1], "3 members of Root"),
        ([0, 0, 9], f"crates[{labels[2]}]` must be from 0 to 5"),
        ([0, float("nan"), 0], f"crates[{labels[1]}]"),
        ({"product_1": 1}, "a member of Root"),
        ([*records, records[0] | {"value": 1}], "one value"),
        ([{"root": labels[0], "qty": 1}], "root and value"),
        (None, "entries by Root"),
    ]:
        assert named in episode.call("fetch_crates", {"crates": sent}).data["error"]
    assert "Unknown tool" in episode.call("order", {"qty": [0, 0, 0]}).text
    assert (episode.moves, episode.turns_left) == ([], inventory.problem.turns)


@pytest.mark.parametrize("replies", ["tables", "sentences"])
def test_each_style_says_all_that_the_json_says(replies):
    family = spec(AWKWARD)
    instance = family.sample(seed=1).dressed(skin_of(family), Layout(1, "ids", "maps", replies))
    episode = instance.play()
    for step in [{"action": "save_note", "args": {}}] * 2 + instance.plan:
        reply = episode.call(*episode.calls_for(step)[0])
        for word in re.findall(r"[Zz]z[ _]?\w+|\d+", json.dumps(reply.data)):
            assert word in reply.text
        assert not reply.text.startswith("{")


def test_a_skin_serves_more_members_than_it_names():
    family = example("inventory")
    instance = family.sample(seed=1, overrides={"Product": 20, "Day": 2})
    dressed = wearing(instance, "ids")
    assert len(set(dressed.presentation.sets.labels("Product"))) == 20
    assert "cold spell of 2 days" in dressed.play().prompt
    assert played(dressed.play(), instance.plan).reward == 1


@pytest.mark.parametrize("layout", LAYOUTS[:4])
def test_a_skins_text_stays_text(inventory, layout):
    odd = "{{ - }} {% if %} {} %s \\1 '); DROP TABLE root; -- \" | <b>\n## Goal"
    content = written()
    content["scenario"] += odd
    content["values"]["truck"]["about"] = content["messages"]["the_truck_carries_at"] = odd
    content["tables"][0]["rows"][0][0] = odd.replace("\\1", "")[:60]
    for k, row in enumerate(content["sets"]["Product"]["members"]):
        row[0] = f'O\'Neil "{{{k}}}"; --'
    odd_faults = faults(content, example("inventory"))
    assert all("stray number" in fault for fault in odd_faults)
    instance = inventory.dressed(skin_of(example("inventory"), content), layout)
    assert_plays_alike(inventory, instance.skin, layout)
    prompt = instance.play().prompt
    assert prompt.count(" ".join(odd.split())) == 2 and prompt.count("\n## Goal") == 1
    assert "O'Neil" in str(everything_free(instance)[2:]) + prompt


def test_a_skin_outlives_a_new_let_and_a_new_message():
    source = example("inventory").source.replace("sold", "available")
    family = vhd.loads(source.replace("the truck carries", "it holds"))
    assert faults(written(), family, stored=True) == []
    episode = wearing(family.sample(seed=1)).play("informed")
    assert "Let `available_2 = min(available, " in episode.prompt
    assert "it holds at most 6" in episode.call("fetch_crates", {"crates": [5, 5, 5]}).text


def test_a_dressed_instance_can_be_pickled_and_undressed(inventory):
    instance = wearing(inventory, "sql")
    seen = everything_free(instance)
    assert everything_free(pickle.loads(pickle.dumps(instance))) == seen
    assert instance.plain.play().prompt == inventory.play().prompt
    with pytest.raises(vhd.DataError, match="is for routing"):
        inventory.dressed(evolve(instance.skin, family="routing"))


JUNK = [
    None,
    True,
    -1,
    1e400,
    10**400,
    "",
    "\ud800",
    "\0",
    "x" * 30_000,
    [],
    {},
    [[]],
    [{}],
    [None],
]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_no_call_raises_whatever_is_sent(layout):
    family = spec(AWKWARD)
    instance, chance = family.sample(seed=1).dressed(skin_of(family), layout), random.Random(1)
    for function in (tool["function"] for tool in instance.play().tools):
        names = function["parameters"]["properties"]
        for junk in JUNK if "code" not in names else ():
            mixed = {name: chance.choice(JUNK) for name in names}
            for sent in (junk, dict.fromkeys(names, junk), mixed):
                episode = instance.play()
                assert episode.call(function["name"], sent).text.encode()
                assert episode.error is None
