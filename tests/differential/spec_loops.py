"""Random specs in the shapes that the DP rewrites, and in shapes that only look like them.

These are loops over the cells of arrays, rounds that start afresh, and guards on what can fail.
Unlike the general generator's specs, one may meet a spec error.
"""

from tests.differential.spec_play import indent

HEAD = """family loops
ordered set Cell = {cells}
ordered set Round = 2
visible param w[Cell]: int = {w}
visible param d[Cell, Round]: int = {d}
visible param rate[c in Cell]: real = 0.75 * w[c] - 0.5
visible state a[Cell]: int = {a}
visible state b[Cell]: int = 0
visible state on[Cell]: bool = false
visible state heat[Cell]: real = 0.5
visible state grid[Cell, Round]: int = 1
visible state n: int = {n}
visible total gain
{objective}
turns 6
play:"""

# In these, `k` is a loop's variable, `r` the round, `j` a chosen cell and `Q` a chosen amount.
_CELLS = ("a[k]", "a[k]", "a[k]", "w[k]", "d[k, r]", "Q", "Q", "k")
_OWN_RISKS = ("(6 // a[k] if a[k] != 0 else 1)", "6 // (a[k] + k - 4)")
_STRAYS = ("a[1]", "a[j]", "b[k]", "on[k]", "n", "grid[k, r]", "grid[j, r]", "floor(heat[k])")
_RISKS = (
    "(6 // a[k] if a[k] != 0 else 1)",
    "(k < last(Cell) and a[k + 1] > 0)",
    "(k == 1 or w[k - 1] > Q)",
    "any(a[i] == 0 or 4 // a[i] > 1 for i in Cell)",
    "all(b[i] != 1 and 4 // (b[i] - 1) < 0 for i in Cell if i <= k)",
    "max(a[i] for i in Cell if on[i], default = 0)",
    "w[argmin(a[i] for i in Cell if i >= k)]",
    "any(3 // (a[i] + i - 3) != 0 for i in Cell)",
    "5 % (a[k] + Q + 3)",
    "min(w[i] for i in Cell if a[i] < 3)",
)
_UPDATES = (
    *["a[k] = min(3, max(-1, {}))", "a[k] = ({}) % 3", "gain += {}", "gain -= rate[k] * ({})"] * 3,
    *["b[k] += {}", "on[k] = {} > 1", "n += {}", "n = {}", "heat[k] += ({}) / 4"],
    *["grid[k, r] = {}", "grid[k, 1] -= {}", "a[j] = ({}) % 4", "b[1] = {}"],
)
_CHOSEN = (
    "a[j] += 1",
    "on[j] = not on[j]",
    "b[j] -= a[j]",
    "b[j] += 100000 * w[j]",
    "heat[j] = heat[j] / 2",
    "grid[j, r] += n",
    "a[1 + j % len(Cell)] -= 1",
    "gain += a[j] * w[j] - b[j] + heat[j] + on[j]",
)
_RESETS = {
    "a": ("a[k] = 0", "a[k] = 1", "a[k] = d[k, r]", "a[k] = a[k] // 2"),
    "b": ("b[k] = 0",),
    "on": ("on[k] = false", "on[k] = k == r"),
    "heat": ("heat[k] = 0.5",),
}


def loops_spec(rng):
    cells, plain = rng.choice((2, 2, 3)), rng.random() < 0.5

    def table(make):
        return str([make() for _ in range(cells)])

    def value(amount):
        pool = _CELLS * 2 + _OWN_RISKS if plain else _CELLS * 2 + _STRAYS + _RISKS
        first, second = rng.choices(pool, k=2)
        return f"{first} {rng.choice('+-*')} {second}".replace("Q", amount)

    def cell_loop(amount):
        lines = []
        for _ in range(rng.randint(1, 3)):
            line = rng.choice(_UPDATES[: 12 if plain else None]).format(value(amount))
            shape = rng.random()
            if shape < 0.2:
                lines += [f"if {value(amount)} > 1:", *indent([line])]
            elif shape < 0.3:
                name = f"u{rng.randrange(10**9)}"
                lines += [f"let {name} = {value(amount)}", line, f"gain += {name}"]
            elif shape < 0.36 and not plain:
                lines += [line, f'require {value(amount)} < 4 or j == 1 "no"']
            elif shape < 0.42 and not plain:
                lines += [f"if {value(amount)} > 1:", *indent(["break"]), line]
            else:
                lines.append(line)
        return ["for k in Cell:", *indent(lines)]

    def chosen():
        return rng.sample(_CHOSEN[:1] if plain else _CHOSEN, rng.randint(0, 1 if plain else 2))

    if cells == 2 and rng.random() < 0.6:
        head, default, amount = "q[Cell]: int in 0..1", "q = [0 for k in Cell]", "q[k]"
        opening, rounds = ["let j = 1 + q[1]"], 1
    else:
        head, default, amount, opening, rounds = "j: Cell", "j = 1", "j", [], 2
    body = ["gain += peak", *opening, *chosen(), *cell_loop(amount), *chosen()]
    decision = [
        "let peak = max(a) - min(a)",
        f"action move({head}):",
        *indent(body),
        *["or action rest():", "    break"] * (rng.random() < 0.4),
        f"default move({default})",
    ]
    resets = [rng.choice(_RESETS[name]) for name in _RESETS if rng.random() < 0.9]
    reset = ["for k in Cell:", *indent(resets or ["b[k] = 0"])] + ["n = 0"] * (rng.random() < 0.8)
    play = [f"repeat {rounds + (cells == 2 and rounds == 1)}:", *indent(decision)]
    play += ["gain += sum(w[k] * a[k] for k in Cell)"]
    play = rng.choice(([*reset, *play], [*play, *reset], play))
    objective = rng.choice(("maximize gain", "minimize gain", "maximize gain", "minimize gain + n"))
    text = HEAD.format(
        cells=cells,
        w=table(lambda: rng.randint(-3, 3)),
        d=table(lambda: [rng.randint(0, 3), rng.randint(0, 3)]),
        a=rng.choice((0, 0, 1)),
        n=rng.choice((0, 0, 2)),
        objective=objective,
    )
    before = rng.choice(([], [], ["n = 1"], ["for k in Cell:", f"    a[k] = {rng.randint(0, 2)}"]))
    return "\n".join([text, *indent([*before, "for r in Round:", *indent(play)])]) + "\n"
