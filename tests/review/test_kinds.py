"""Each change has the right kind, and a place in both files."""

import pytest

from tests.review.edits import changes, example_and_edit, kinds, shop

# An example, the kind, and edits to it; the first edit's texts mark the places.
EDITS = [
    ("inventory", "wording", '"stocked products"', '"goods"'),
    ("inventory", "wording", "the truck carries at most", "the truck takes only"),
    (
        "inventory",
        "wording",
        "for t in Day:",
        "for day in Day:",
        "t])\n ",
        "day])\n ",
        "t]) for",
        "day]) for",
    ),
    ("negotiation", "wording", 'The seller accepts."\n ', 'Deal."\n '),
    (
        "routing",
        "wording",
        "reveal delivered",
        "reveal dropped",
        "delivered =",
        "dropped =",
        "= delivered",
        "= dropped",
    ),
    ("inventory", "interface", "probe audit", "probe inspect"),
    ("inventory", "interface", "order(qty[", "order(units[", "qty", "units"),
    ("inventory", "interface", "param margin", "param profit", "margin[", "profit["),
    ("inventory", "interface", "family inventory", "family stock"),
    ("inventory", "interface", "set Product", "set Good", "Product", "Good"),
    ("routing", "interface", "action end_day", "action go_home", "end_day", "go_home"),
    ("inventory", "distribution", "randint(0, 4)", "randint(0, 5)"),
    ("inventory", "distribution", "set Product = 3", "set Product = 4"),
    ("inventory", "distribution", "Day = 12", "Day = 14"),
    ("inventory", "visibility", "visible param holding", "hidden param holding"),
    ("inventory", "visibility", "reveal demand[p, :]", "reveal demand[p, 1]"),
    ("inventory", "constraint", "<= truck", "< truck"),
    ("inventory", "constraint", "0..shelf", "0..truck"),
    ("inventory", "transition", "stock[Product]: int = 0", "stock[Product]: int = 1"),
    ("inventory", "transition", "on_hand - sold", "on_hand"),
    ("routing", "transition", "break", "stop"),
    ("routing", "transition", "repeat len(Site)", "repeat len(Site) - 1"),
    ("inventory", "objective", "sales - costs", "sales - 2 * costs"),
    ("inventory", "objective", "maximize", "minimize"),
    ("inventory", "objective", "costs += setup", "costs += 2 * setup"),
    ("inventory", "objective", "if sum(qty) > 0", "if sum(qty) > 1"),
    ("inventory", "default", "min(2, forecast", "min(1, forecast"),
    ("lp_allocation", "default", "let even = min(", "let even = 0.5 * min("),
    ("inventory", "budget", "turns 2 *", "turns 3 *"),
    ("tardiness", "budget", "limit checks", "limit checks + 1"),
    ("inventory", "admission", "gap >= 10", "gap >= 20"),
]


def line_of(source, text):
    return source[: source.index(text)].count("\n") + 1


@pytest.mark.parametrize("case", EDITS, ids=lambda case: f"{case[1]}: {case[3]}")
def test_one_edit_is_one_change_at_its_line(case):
    name, kind, *edits = case
    old, new = example_and_edit(name, *edits)
    (change,) = changes(old, "# a new first line\n" + new)
    line = line_of(old, edits[0])
    assert (change.kind, change.old.line, change.new.line) == (kind, line, line + 1)


def test_a_refactor_beside_a_real_edit_is_left_out():
    old, new = example_and_edit(
        "knapsack",
        *("bill", "price_today", "left -= price_today", "left = left - price_today"),
        *("<= shelf", "<= shelf + 1"),
    )
    assert [(c.kind, c.new.line) for c in changes(old, new)] == [
        ("constraint", line_of(old, "<= shelf"))
    ]


def test_a_local_has_the_kind_of_each_thing_that_reads_it():
    old, new = example_and_edit("knapsack", "let bill = sum(", "let bill = 1 + sum(")
    found = changes(old, new)
    assert {change.kind for change in found} == {"constraint", "transition"}
    assert {change.new.line for change in found} == {line_of(old, "let bill")}


def test_what_is_added_or_removed_has_a_place_in_the_other_file_too():
    old, new = shop("a += n"), shop('a += n; require a < 9 "too many"')
    (added,), (removed,) = changes(old, new), changes(new, old)
    assert (added.kind, added.edit, removed.edit) == ("constraint", "added", "removed")
    assert added.old.line == removed.new.line == line_of(old, "a += n")
    assert added.new.line == removed.old.line == line_of(new, "require")


def test_a_new_action_is_one_change():
    more = "        or action dump():\n            a = 0\n        default"
    (change,) = changes(shop(), shop("gain += n", "        default", more))
    assert (change.kind, change.edit) == ("interface", "added")


def test_the_order_of_two_requires_decides_only_the_message():
    first, second = 'require n > 0 "none"', 'require a < 3 "full"'
    assert kinds(shop(f"{first}; {second}"), shop(f"{second}; {first}")) == {"wording"}


@pytest.mark.parametrize(
    "new",
    [
        shop("gain += n; reveal want[j, t]", "cap: int = 4", "cap: int = 5"),
        shop("gain += n; a = want[j, t]"),
        shop('gain += n; if want[j, t] > n:; > say "more"'),
        shop("gain += n * want[j, t]"),
        shop("gain += n", "hidden param want", "visible param want"),
        shop(
            "gain += n", "visible state a", "visible param hint: int = sum(want)\nvisible state a"
        ),
    ],
)
def test_a_new_route_for_hidden_data_comes_first(new):
    first = changes(shop(), new)[0]
    assert first.new_route and first.kind == "visibility" and "`want`" in first.message


def test_a_rename_or_a_closed_route_opens_none():
    old, new = example_and_edit("routing", "demand", "orders", "survey", "ask", "delivered", "left")
    assert not any(change.new_route for change in changes(old, new))
    assert not any(c.new_route for c in changes(shop("reveal want[j, t]"), shop("a = n")))


def probing(body, arguments="d: Day"):
    lines = body.replace("; ", "\n    ")
    return shop(
        "gain += n", "ask(j: Item):\n    reveal want[j, :]", f"ask({arguments}):\n    {lines}"
    )


@pytest.mark.parametrize(
    ("narrow", "wide"),
    [
        (probing("reveal want[:, d]"), probing("reveal want")),
        (
            probing("reveal want[:, k] for k in Day if k < d"),
            probing("reveal want[:, k] for k in Day if k <= d"),
        ),
        (shop("if n > 1:; > reveal mood"), shop("if n > 0:; > reveal mood")),
        (shop("if n > 1:; > reveal mood"), shop("reveal mood")),
    ],
)
def test_a_wider_reveal_is_a_new_route_and_a_narrower_one_is_not(narrow, wide):
    (widened,), (narrowed,) = changes(narrow, wide), changes(wide, narrow)
    assert widened.kind == narrowed.kind == "visibility"
    assert widened.new_route and not narrowed.new_route


def test_another_formula_for_a_revealed_local_is_a_new_route_only_if_it_reads_hidden_data():
    def flags(array):
        old, new = (probing(f"let x = sum({array}) // {n}; reveal x") for n in (5, 1))
        return [change.new_route for change in changes(old, new)]

    assert (flags("want"), flags("room")) == ([True], [False])


@pytest.mark.parametrize("bounds", ["0..4", "1..3", "0..cap"])
def test_the_bounds_of_a_probe_are_a_constraint(bounds):
    old, new = (probing("let x = mood > k; reveal x", f"k: int in {b}") for b in ("0..3", bounds))
    assert kinds(old, new) == {"constraint"}


def test_a_clue_that_loses_its_noise_is_a_new_route():
    noisy, exact = (
        shop(
            "gain += n",
            "visible state a",
            f"visible param clue[k in Item]: int = {rule}\nvisible state a",
        )
        for rule in ("want[k, 1] + randint(0, 1)", "want[k, 1]")
    )
    assert changes(noisy, exact)[0].new_route
    assert kinds(exact, noisy) == {"distribution"}
