"""Random expressions that nearly agree are never proved equal. Python is the judge."""

import random
from itertools import product

from tests.review.edits import shop
from vhd.compiler import ir
from vhd.compiler.check import check_source
from vhd.compiler.compare import Pairing
from vhd.compiler.compare.algebra import Algebra
from vhd.compiler.compare.cases import Cases
from vhd.compiler.compare.expressions import Evaluator

NUMBERS = ["N + N", "N - N", "2 * N", "N * N", "min(N, N)", "max(N, N)", "abs(N)", "N if B else N"]
NUMBERS += ["B * N", "sum(N * (room[i] > N) for i in Item)", "sum(min(room[i], N) for i in Item)"]
TESTS = ["N < N", "N <= N", "N == N", "N != N", "not B", "B and B", "B or B"]
LEAVES = ["a", "a", "n", "n", "t", "len(Day)", "rate", "0", "1", "2"]
WORLDS = [
    {"a": a, "n": n, "t": t, "Day": range(days), "rate": rate, "room": room, "Item": range(2)}
    for a, n, (t, days), (rate, room) in product(
        range(-3, 5),
        range(4),
        [(1, 1), (1, 3), (2, 3), (3, 3)],
        [(-1.5, [0, 2]), (0.25, [-1, 1]), (1.0, [1, 1]), (2.5, [3, -2])],
    )
]


def expression(rng, kind, depth):
    if kind == "N" and (depth <= 0 or rng.random() < 0.15):
        return rng.choice(LEAVES)
    form = rng.choice(NUMBERS if kind == "N" else TESTS if depth > 0 else TESTS[:4])
    return f"({''.join(expression(rng, c, depth - 1) if c in 'NB' else c for c in form)})"


def trial(seed, count):
    """Proves what it can of each expression and its nearest others. Returns how many are new."""
    rng = random.Random(seed)
    texts = sorted(
        {expression(rng, rng.choice("NNB"), rng.choice([1, 2, 2])) for _ in range(count)}
    )
    family = check_source(shop("; ".join(f"let x{k} = {t}" for k, t in enumerate(texts))), "spec")
    algebra = Algebra()
    evaluator = Evaluator(Pairing(family, family), algebra)
    terms = [evaluator.value(let.value.cell) for let in ir.find(family.play, ir.Define)]
    codes = [compile(text, "expression", "eval") for text in texts]
    tables = [[eval(code, world) for world in WORLDS] for code in codes]
    found = 0
    for k, table in enumerate(tables):
        apart = {j: sum(x != y for x, y in zip(table, tables[j])) for j in range(k)}
        for j in sorted(apart, key=apart.get)[:4]:
            excess = algebra.subtract(terms[j], terms[k])
            if excess is not algebra.zero and Cases(algebra).vanishes(excess):
                assert not apart[j], (texts[j], texts[k])
                found += 1
    return found


def test_what_is_proved_by_cases_holds():
    assert trial(0, 150) > 10
