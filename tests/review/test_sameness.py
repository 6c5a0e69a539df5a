"""Refactors that must be silent, and near misses that must not."""

import subprocess
import sys

import pytest

from tests.helpers import ROOT
from tests.review.edits import changes, edited, kinds, shop

SAME = [
    ("a += n", "a = n + a"),
    ("a += n; a += b", "a += b + n"),
    ("stock[j] -= n", "stock[j] = stock[j] - n"),
    ("stock[j] += n; stock[first(Item)] += 1", "stock[first(Item)] += 1; stock[j] += n"),
    ("let x = a; a = b; b = x", "let y = b; b = a; a = y"),
    ("gain += price[j] * (n + 1)", "gain += price[j]; gain += n * price[j]"),
    ("gain += 0.1 * n + 0.2 * n", "gain += 0.3 * n"),
    ("gain += n / 2", "gain += 0.5 * n"),
    ("gain += (n - a) ** 2", "gain += n * n - 2 * a * n + a * a"),
    ("gain += n / rate / cap", "gain += n / (cap * rate)"),
    ("gain += 1 / rate + 1 / cap", "gain += (cap + rate) / (rate * cap)"),
    ("gain += exp(rate) * exp(n)", "gain += exp(rate + n)"),
    ("a = max(0, n - b)", "a = max(n, b) - b"),
    ("a = min(n, min(b, cap))", "a = min(cap, n, b)"),
    ("a = abs(n - b)", "a = max(b - n, n - b)"),
    ("a = n if n < b else b", "a = min(n, b)"),
    ("a += n; if a > cap:; > a = cap", "a = min(a + n, cap)"),
    ("a = n % 2", "a = n - 2 * (n // 2)"),
    ("if n > 0:; > gain += rate", "gain += rate * (n >= 1)"),
    ("if n > 0:; > a = 1; else:; > a = b", "a = b if n <= 0 else 1"),
    ("if n > 0:; > if b > 1:; >> a = 2", "if b > 1 and n > 0:; > a = 2"),
    (
        "if n > 0:; > a = 1; elif b > 1:; > a = 2",
        "if n > 0:; > a = 1; else:; > if b > 1:; >> a = 2",
    ),
    ("if n > 0:; > a = 1; > b = 0; else:; > a = 2; > b = 0", "a = 1 if n > 0 else 2; b = 0"),
    ("if n == 0:; > stop; a += n", "if n != 0:; > a += n; else:; > stop"),
    ('require n <= b and a < 3 "no"', 'require n <= b "no"; require 3 > a "no"'),
    ('if n > 1:; > require a < 3 "no"', 'require n <= 1 or a < 3 "no"'),
    ('require n <= b "no"; a += n', 'a += n; require n <= b "no"'),
    ('require 0 < n < cap "no"', 'require n > 0 and n < cap "no"'),
    (
        'require any(stock[i] > n for i in Item) "no"',
        'require not all(n >= stock[i] for i in Item) "no"',
    ),
    (
        "gain += sum(price[i] for i in Item if room[i] > n)",
        "gain += sum(price[k] * (room[k] > n) for k in Item)",
    ),
    ("gain += rate * sum(price)", "for i in Item:; > gain += price[i] * rate"),
    ("gain += sum(want)", "gain += sum(want[i, d] for d in Day for i in Item)"),
    ("a = sum(room)", "var s: int = 0; for i in Item:; > s = s + room[i]; a = s"),
    ("gain += max(price)", "gain -= min(-price[i] for i in Item)"),
    (
        "for i in Item:; > stock[i] += n; > gain += stock[i]",
        "for i in Item:; > stock[i] += n; gain += sum(stock)",
    ),
    ("let more[i in Item] = room[i] + n; a = more[j]", "a = n + room[j]"),
    ("reveal want[j, :]", "for d in Day:; > reveal want[j, d]"),
    ("reveal want[j, t]; reveal mood", "reveal mood; reveal want[j, t]"),
    (
        "gain += 1; repeat cap:; > a = a * 2 + 1; > gain += a",
        "repeat cap:; > a = 1 + a + a; > gain += a; gain += 1",
    ),
    (
        "var x: int = n; repeat cap:; > x = x * 2; a = x",
        "var y: int = n; repeat cap:; > y += y; a = y",
    ),
    ("let x = cap // parts; a = x + x", "a = 2 * (cap // parts)"),
    ('say "a" "b"', 'say "a b"'),
    ('for i in Item:; > require room[i] > n "no"', 'require all(room[i] > n for i in Item) "no"'),
    # The same branches, drawn in another way.
    ("gain += rate * max(0, n - b)", "if n > b:; > gain += rate * (n - b)"),
    ("gain += 2 * abs(n - b)", "gain += max(0, 2 * n - 2 * b) + 2 * max(0, b - n)"),
    ("gain += abs(rate - a) ** 2", "gain += (a - rate) ** 2"),
    ("a = min(max(b, 1), 5)", "a = max(min(b, 5), 1)"),
    (
        "if a > 2:; > b = 1; elif a > 0:; > b = 2",
        "if a <= 2 and a >= 1:; > b = 2; b = 1 if a > 2 else b",
    ),
    ("if a > b:; > gain += 1; elif a < b:; > gain += 2", "gain += 0 if a == b else 1 + (b > a)"),
    ("if a != n:; > a = n", "a = n"),
    ("if n > 0:; > gain += rate * n", "gain += rate * n"),
    ("gain += (n != 0) + (t != first(Day))", "gain += (n > 0) + (t > 1)"),
    ("gain += t < last(Day)", "gain += t != last(Day)"),
    ("a = not any(room[i] == n for i in Item)", "a = sum(room[i] == n for i in Item) == 0"),
    (
        "for i in Item:; > if stock[i] > 2:; >> gain += price[i] * (stock[i] - 2)",
        "gain += sum(price[i] * max(0, stock[i] - 2) for i in Item)",
    ),
    (
        "if mood > 1:; > let x = 1; > reveal x; else:; > let x = 2; > reveal x",
        "let x = 1 if mood > 1 else 2; reveal x",
    ),
]

DIFFERENT = [
    # A fault that moves, comes or goes.
    (
        "if parts > 0:; > a = cap // parts",
        "let x = cap // parts; if parts > 0:; > a = x",
        "transition",
    ),
    ("a = 0", "a = 0 * (cap // parts)", "transition"),
    ("gain += n", "gain += n * parts / parts", "transition"),
    (
        "if t > 1 and want[j, t - 1] > 0:; > a = 1",
        "if want[j, t - 1] > 0 and t > 1:; > a = 1",
        "transition",
    ),
    ('require n > 0 "no"; a = cap // n', 'a = cap // n; require n > 0 "no"', "transition"),
    (
        "a = max(room[i] for i in Item if room[i] > n)",
        "a = max(room[i] for i in Item if room[i] > n, default = 0)",
        "transition",
    ),
    (
        "a = any(room[i] > 1 or cap // n > 0 for i in Item)",
        "a = sum(room[i] > 1 or cap // n > 0 for i in Item) > 0",
        "transition",
    ),
    # Ints and reals.
    ("gain += n // 2", "gain += n / 2", "objective"),
    ("gain += 2 ** (n - 1)", "gain += 2.0 ** (n - 1)", "objective"),
    ("gain += rate", "gain += rate + 1e20 - 1e20", "objective"),
    ('require rate <= n "no"', 'require rate < n + 1 "no"', "constraint"),
    ('require rate <= n "no"', 'require rate * 1e-7 <= n * 1e-7 "no"', "constraint"),
    ("gain += sqrt(a - n) ** 2", "gain += a - n", "objective"),
    ("gain += sqrt((a - n) ** 2)", "gain += a - n", "objective"),
    # Order.
    ("a += n; b = a", "b = a; a += n", "transition"),
    ("a = n; a += 1", "a += 1; a = n", "transition"),
    ("let x = a; a += n; gain += x", "a += n; gain += a", "objective"),
    ("stock[j] = n; stock[first(Item)] = 1", "stock[first(Item)] = 1; stock[j] = n", "transition"),
    ('a += n; require a <= cap "no"', 'require a <= cap "no"; a += n', "constraint"),
    ("mood += n; reveal mood", "reveal mood; mood += n", "visibility"),
    ("gain += n; if n > 1:; > stop", "if n > 1:; > stop; gain += n", "objective"),
    ('say "a"; say "b"', 'say "b"; say "a"', "visibility"),
    # Rounds of a loop that are not independent.
    (
        "for i in Item:; > stock[i] += n; > gain += stock[j]",
        "for i in Item:; > stock[i] += n; gain += len(Item) * stock[j]",
        "objective",
    ),
    (
        "for i in Item:; > a += n; > gain += a",
        "for i in Item:; > a += n; for i in Item:; > gain += a",
        "objective",
    ),
    ("for i in Item:; > a = room[i]", "a = sum(room)", "transition"),
    (
        "for i in Item:; > a += 1; > if room[i] > n:; >> break",
        "for i in Item:; > a += 1",
        "transition",
    ),
    ("a = sum(link[j, :])", "a = sum(link[:, j])", "transition"),
    (
        "a = sum(max(link[i, k] for k in Item) for i in Item)",
        "a = sum(max(link[k, i] for k in Item) for i in Item)",
        "transition",
    ),
    (
        "stock[argmin(room[i] for i in Item)] = n",
        "stock[argmax(room[i] for i in Item)] = n",
        "transition",
    ),
    # Cases that do not quite meet.
    ("gain += a != 0", "gain += a > 0", "objective"),
    ("gain += max(0, rate - a)", "if rate >= a + 1:; > gain += rate - a", "objective"),
    ("gain += min(rate, 0) + min(rate, 1)", "gain += min(2 * rate, 1)", "objective"),
    ("a = any(room[i] > 0 for i in Item)", "a = sum(room) != 0", "transition"),
    # Words that tell.
    (
        "if mood > 1:; > let x = 1; > reveal x; else:; > let x = 1; > reveal x",
        "if mood > 1:; > let x = 1; > reveal x; else:; > let y = 1; > reveal y",
        "visibility",
    ),
    (
        'if want[j, t] > n:; > say "ok"; else:; > say "ok"',
        'if want[j, t] > n:; > say "ok"; else:; > say "OK"',
        "visibility",
    ),
    (
        'if want[j, t] > n:; > say "low"; else:; > say "high"',
        'if want[j, t] > n:; > say "high"; else:; > say "low"',
        "visibility",
    ),
]

SAME_PARAM = [
    ("randint(1, 5)", "1 + randint(0, 4)"),
    ("round(uniform(2, 4))", "round(2 + 2 * uniform(0, 1))"),
    ("randint(0, 1) if cap > 2 else poisson(3)", "poisson(3) if cap <= 2 else randint(0, 1)"),
    ("sum(randint(0, cap) for i in Item)", "sum(randint(0, cap) for k in Item)"),
]

DIFFERENT_PARAM = [
    ("2 * randint(0, 4)", "randint(0, 4) + randint(0, 4)"),
    ("randint(0, 4) + poisson(2)", "poisson(2) + randint(0, 4)"),
    ("randint(0, 4) - randint(0, 4)", "0"),
    ("randint(0, 4) if cap > 9 else 0", "randint(0, 4) * (cap > 9)"),
    ("sum(randint(0, 4) for i in Item)", "len(Item) * randint(0, 4)"),
    ("bernoulli(0.5) and cap > 9", "cap > 9 and bernoulli(0.5)"),
    ("0 < randint(0, 4) < 3", "0 < randint(0, 4) and randint(0, 4) < 3"),
]


@pytest.mark.parametrize(("old", "new"), SAME)
def test_a_refactor_is_no_change(old, new):
    assert changes(shop(old), shop(new)) == changes(shop(new), shop(old)) == []


@pytest.mark.parametrize(("old", "new", "kind"), DIFFERENT)
def test_a_near_miss_is_a_change(old, new, kind):
    assert kind in kinds(shop(old), shop(new)) & kinds(shop(new), shop(old))


def with_room(rule):
    return edited(shop(), "randint(1, 3)", rule)


@pytest.mark.parametrize(("old", "new"), SAME_PARAM)
def test_the_same_draws_are_no_change(old, new):
    assert changes(with_room(old), with_room(new)) == []


@pytest.mark.parametrize(("old", "new"), DIFFERENT_PARAM)
def test_the_number_and_order_of_draws_count(old, new):
    assert kinds(with_room(old), with_room(new)) == {"distribution"}


def test_a_transposed_array_is_a_change_though_its_indexes_have_no_names():
    def with_copy(rule):
        return edited(
            shop(),
            "hidden param want",
            f"visible param to[Item, Item]: int = {rule}\nhidden param want",
        )

    turned = with_copy("[link[k, i] for i in Item for k in Item]")
    assert kinds(with_copy("link"), turned) == {"distribution"}


def test_actions_arguments_and_admit_lines_may_come_in_any_order():
    buy = "action buy(n: int in 0..cap, j: Item):\n            gain += n"
    old = shop("gain += n", "probe ask", "admit cap > 1\nadmit gap > 2\nprobe ask")
    rest = old[old.index("action rest") : old.index("\n        default")]
    new = edited(
        old,
        *(f"{buy}\n        or {rest}", f"{rest}\n        or {buy}"),
        *("n: int in 0..cap, j: Item", "j: Item, n: int in 0..cap"),
        *("admit cap > 1\nadmit gap > 2", "admit 2 < gap and cap >= 2"),
    )
    assert changes(old, new) == []


def test_a_let_may_cross_a_decision_unless_an_action_changes_what_it_reads():
    before = shop(
        "gain += x * n", "        action buy", "        let x = a + t\n        action buy"
    )
    assert changes(before, shop("gain += (a + t) * n")) == []
    outside = shop("a += 1; gain += x", "    for t in Day", "    let x = a + 0\n    for t in Day")
    assert kinds(outside, shop("let x = a + 0; a += 1; gain += x")) == {"objective"}


def test_a_let_that_only_the_default_reads_can_fail_only_there():
    inline = shop("gain += n", "default rest()", "default buy(n = cap // parts, j = first(Item))")
    named = edited(
        inline, "cap // parts", "x", "action buy", "let x = cap // parts\n        action buy"
    )
    assert changes(inline, named) == []
    assert kinds(named, edited(named, "gain += n", "gain += n + 0 * x")) >= {"transition"}


def test_sympy_is_loaded_only_when_normal_forms_differ_and_it_could_help():
    script = (
        "import sys; from tests.review.edits import *\n"
        "assert not changes(shop('gain += n / rate'), shop('gain += (1 / rate) * n'))\n"
        "assert changes(shop('a += n'), shop('a -= n')) and 'sympy' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], cwd=ROOT, check=True)


def test_a_long_chain_of_branches_is_compared_without_blowing_up():
    body = "; ".join(f"if a + n > {k}:; > a = min(a * n + {k}, b); > gain += a" for k in range(16))
    assert changes(shop(body), shop(body.replace("a + n", "n + a"))) == []
    assert "transition" in kinds(shop(body), shop(body.replace("+ 15,", "+ 14,")))
