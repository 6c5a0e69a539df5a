"""Random convex QPs that are built around a known optimum, at every scale."""

import random
from operator import mul

import pytest

import vhd
from tests.helpers import spec

FAMILY = spec("""
    family squares
    set V = 1
    set Row = 1
    set Square = 1
    visible param low[V]: real = 0
    visible param high[V]: real = 5
    visible param price[V]: real = 1
    visible param row[Row, V]: real = 1
    visible param most[Row]: real = 1
    visible param base[Square, V]: real = 1
    visible param weight: real = 1
    visible total costs
    minimize costs
    turns 1
    play:
        action go(x[v in V]: real in low[v]..high[v]):
            require all(sum(row[r, v] * x[v] for v in V) <= most[r] for r in Row) "no"
            costs += sum(price[v] * x[v] for v in V)
            costs += weight * sum(sum(base[s, v] * x[v] for v in V) ** 2 for s in Square)
        default go(x = [low[v] for v in V])
""")


def dot(a, b):
    return sum(map(mul, a, b))


def with_known_optimum(rng):
    """The prices are those at which `best` meets the conditions of Karush, Kuhn and Tucker."""
    n, unit, wide = rng.randint(1, 12), rng.choice([1, 1, 1e4]), rng.choice([5, 1e3, 1e6])
    best = [rng.randint(-5, 5) * unit for _ in range(n)]
    row, base = (
        [[rng.randint(-3, 3) for _ in best] for _ in range(rng.randint(1, n))] for _ in "rb"
    )
    row_prices, bound_prices = ([rng.choice([0, 0, 2]) for _ in each] for each in (row, best))
    squared = [dot(terms, best) for terms in base]
    price = [
        own - 2 * dot(squared, in_squares) / unit - dot(row_prices, in_rows)
        for own, in_squares, in_rows in zip(bound_prices, zip(*base), zip(*row))
    ]
    data = {"V": n, "Row": len(row), "Square": len(base), "row": row, "base": base}
    data["low"] = [x - (not paid) * wide * unit for x, paid in zip(best, bound_prices)]
    data["high"] = [x + wide * unit for x in best]
    data["most"] = [dot(terms, best) + (not paid) * unit for terms, paid in zip(row, row_prices)]
    data |= {"price": price, "weight": 1 / unit}
    return data, dot(price, best) + dot(squared, squared) / unit


def test_the_known_optimum_is_found():
    for seed in range(200):
        data, expected = with_known_optimum(random.Random(seed))
        assert FAMILY.solve(data).optimum == pytest.approx(expected, rel=1e-7, abs=1e-5), seed


@pytest.mark.parametrize("short", [1, 5e-4, 5e-6])
def test_rows_that_barely_conflict_leave_no_legal_plan(short):
    with pytest.raises(vhd.NoLegalPlan):
        FAMILY.solve({"V": 2, "Row": 2, "row": [[1, 1], [-1, -1]], "most": [1, -1 - short]})
