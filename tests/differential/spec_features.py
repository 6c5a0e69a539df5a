"""One hand-written opening per feature of the language.

Random code cannot promise that a feature matters: its value may be constant, or never be read.
Each opening applies one to the arguments of a decision and adds the outcome to a total.
"""

from collections import namedtuple

# `plans` and `decisions` are upper bounds.
Opening = namedtuple("Opening", "text plans decisions")

# These read `x` in -2..2, `y` in 1..2, and `r`, a real made from both.
_EXPRESSIONS = {
    "+": "x + y + r",
    "-": "x - y - r",
    "*": "x * y * r",
    "/": "r / y + x / (y + 2)",
    "//": "(3 * x + 1) // (y + 1) + 5 * x // -3",
    "%": "(3 * x + 1) % (y + 2) + x % -3",
    "**": "x ** y + r ** 2 - y ** 0.5",
    "negate": "-(x * y) * -r",
    "<": "(x < y) + 2 * (r < 0.25)",
    "<=": "(x <= y - 1) + 2 * (r <= 0.25)",
    ">": "(x > y) + 2 * (r > 0.25)",
    ">=": "(x >= y) + 2 * (r >= 0.25)",
    "==": "(x == y) + 2 * (r == 0.25)",
    "!=": "(x != y) + 2 * (r != 0.25)",
    "chain": "(-1 < x <= y) + 2 * (1 > r >= -0.5 != x)",
    "and": "x != 0 and 6 // x > 2 * y",
    "or": "x == 0 or y / x < 0",
    "not": "not x < y - 1",
    "conditional": "demand[x + 1] if 0 <= x < last(Day) else r",
    "bool arithmetic": "(x > 0) * r - (y == 2) + (x < 0) * (y == 1)",
    "member comparison": "(north if y > 1 else south) == (north if x > 0 else south)",
    "index": "grid[first(Item) if x > 0 else last(Item), y] + demand[y]",
    "abs": "abs(x - y) + abs(r)",
    "floor": "floor(r)",
    "ceil": "ceil(r)",
    "round": "round(r) + round(x / 2)",
    "round digits": "round(r, 1) + round(x / 3, 2)",
    "sqrt": "sqrt(x + 2) + sqrt(y + r * r)",
    "exp": "exp(r)",
    "log": "log(x + y + 2)",
    "len": "x % len(Item)",
    "first": "weight[first(Item) if x > 0 else last(Item)] + (y == first(Day))",
    "last": "weight[last(Item) if x > 0 else first(Item)] + (x == last(Day) - 1)",
    "sum": "sum(abs(weight[i] - x) * y for i in Item)",
    "sum array": "sum(row)",
    "sum filter": "sum(price[i] for i in Item if weight[i] * x > 0 or x == y)",
    "sum several fors": "sum(abs(weight[i]) * t for i in Item for t in Day if t <= x)",
    "any": "any(t == x for t in Day if t >= y)",
    "any array": "any(flags)",
    "all": "all(t != x for t in Day if t >= y)",
    "all array": "all(flags)",
}
for _name in ("min", "max"):
    _EXPRESSIONS |= {
        _name: f"{_name}(x, y - 1) + {_name}(r, x, 0.5)",
        f"{_name} array": f"{_name}(row)",
        f"{_name} generator": f"{_name}(price[i] * x + y for i in Item)",
        f"{_name} filter": f"{_name}(demand[t] * y for t in Day if t >= x)",
        f"{_name} default": f"{_name}(demand[t] for t in Day if t <= x, default = r)",
        f"arg{_name}": f"weight[arg{_name}(price[i] * x for i in Item)]",
        f"arg{_name} tie": f"demand[arg{_name}(min(t, y) * x for t in Day)]",
        f"arg{_name} filter": f"demand[arg{_name}(t * x for t in Day if t >= y)]",
    }

_ARRAYS = {
    "row": "let row[i in Item] = abs(weight[i]) * x + y",
    "flags": "let flags[t in Day] = (x > 0 if t == 1 else y > 1)",
}

# Blocks of that same action, one line after each semicolon.
_BLOCKS = {
    "let": "let u = x * y; gain += u * u - 3 * u",
    "let array": "let u[t in Day] = t * x - demand[t]; gain += u[y]",
    "var": "var u: int = x; u += y; u = u * x; u -= 1; gain += u",
    "=": "tally = x * y; tally = tally - 1; gain += abs(tally)",
    "+=": "tally += x; tally += tally + y; gain += abs(tally)",
    "-=": "tally -= x * y; loss -= abs(tally); gain -= r",
    "indexed update": "bins[y] += x; bins[abs(x) % 2 + 1] -= 1; gain += bins[1] * 2 - bins[2]",
    "if": "if x < y:;     gain += 3 * x",
    "elif": "if x > 0:;     gain += y; elif x > -y:;     gain += 4",
    "else": "if r > 0:;     gain -= y; else:;     gain += 2 * y",
    "for": "for t in Day:;     tally += x * t;     gain += abs(tally - y)",
    "repeat": "repeat cap + 1:;     tally += x;     gain += min(tally, y)",
    "nested loops": "for t in Day:;     repeat t:;         tally += x;         gain += tally % 3",
    "break": "for t in Day:;     if t > x:;         break;     gain += 2 * t - y",
    "stop": "if x >= y:;     stop; gain += 3 * x",
    "require": 'require abs(x) != 2 and x != y "not that"; gain += 4 * x',
    "require in branch": 'if y == 2:;     require x == 0 "not that";     gain += 3; gain += x',
    "reveal": "let u = x * y; reveal u; reveal demand[t] for t in Day if t <= x; gain += u",
    "say": 'if x > 0:;     say "The cap is {cap}.";     gain += y',
    "hidden param": "gain += secret[first(Item) if x > 0 else last(Item)] * y",
}

# Whole openings, with their plans and decisions. `decide:` stands for the head of that action,
# and `end` for its default.
_PLAYS = {
    "let across decision": (
        "decide:;     tally = x * y; end; let kept = tally; action second(z: int in -1..1):;"
        "     tally = z; default second(z = 0); gain += kept * tally",
        30,
        2,
    ),
    "let array across decision": (
        "decide:;     tally = x * y; end; let kept[t in Day] = tally * t - demand[t];"
        " action second(z: Day):;     tally = 0;     gain += kept[z]; default second(z = 1)",
        30,
        2,
    ),
    "var across decision": (
        "var kept: int = 1; repeat 2:;     decide:;         gain += kept * x;"
        "         kept += x * y;     end",
        100,
        2,
    ),
    "decision in branch": (
        "decide:;     tally = x * y; end; if tally > 0:;     action second(z: bool):;"
        "         gain += 3 * z - tally;     default second(z = false)",
        20,
        2,
    ),
    "decision in for": (
        "for t in Day:;     action step(z: int in 0..t):;         tally += z;"
        "         gain += demand[t] * z - abs(tally - 2);     default step(z = 0)",
        24,
        3,
    ),
    "break in action": (
        "repeat 2:;     decide:;         if x < y - 1:;             break;     end;     gain -= 2",
        100,
        2,
    ),
    "break after decision": (
        "repeat 2:;     decide:;         tally += x;     end;     if tally < 0:;         break;"
        "     gain -= 2",
        100,
        2,
    ),
    "stop after decision": (
        "decide:;     tally = x * y; end; if tally > 1:;     stop; gain += 3 * tally",
        10,
        1,
    ),
    "require after decision": (
        "repeat 2:;     decide:;         tally += x;         gain += x * y;     end;"
        '     require abs(tally) <= 1 "too far"',
        100,
        2,
    ),
    "or action": (
        "decide:;     gain += x * y; or action other(z: bool):;     gain += 4 * z + rate;"
        ' or action rest():;     "Do nothing."; end',
        13,
        1,
    ),
    "conditional default": (
        "repeat 2:;     decide:;         tally += x;         gain += tally * y;"
        "     default open(x = 2, y = 2) if tally > 0;     default open(x = 1, y = 1) if cap > 1;"
        "     end",
        100,
        2,
    ),
    "member argument": (
        "action open(i: Item, w: Way):;     gain += weight[i] * slope[w] + (heading[i] == w);"
        " default open(i = first(Item), w = north)",
        9,
        1,
    ),
    "array argument": (
        "action open(q[i in Item]: int in 0..room[i]):;"
        "     gain += sum(price[i] * q[i] for i in Item) - abs(sum(q) - 2);"
        " default open(q = [0 for i in Item])",
        27,
        1,
    ),
}

# These two also need a line outside the opening, which the generator adds.
_BLOCKS["require at end"] = "tally = x * y; gain += 2 * tally"
_BLOCKS["final state"] = "tally = x * y - 1"

FEATURES = tuple(sorted([*_EXPRESSIONS, *_BLOCKS, *_PLAYS]))


def opening(feature, rng):
    if feature in _PLAYS:
        text, plans, decisions = _PLAYS[feature]
    else:
        block = _BLOCKS.get(feature)
        if block is None:
            value = _EXPRESSIONS[feature]
            lines = [line for name, line in _ARRAYS.items() if f"({name})" in value]
            block = "; ".join([*lines, f"gain += {rng.choice((-3, -2, 2, 3))} * ({value})"])
        text = "decide:;     " + block.replace("; ", ";     ") + "; end"
        plans, decisions = 10, 1
    lines = []
    for line in text.split("; "):
        margin = line[: len(line) - len(line.lstrip())]
        if line.strip() == "decide:":
            # A random tilt moves the best call around, so that every value of x and y gets a turn.
            x, y = (rng.randint(-12, 12) / 4 for _ in range(2))
            lines.append(f"{margin}action open(x: int in -2..2, y: int in 1..2):")
            lines.append(f"{margin}    let r = 0.75 * x + 0.25 * y")
            lines.append(f"{margin}    gain += {x} * x + {y} * y - {rng.randint(0, 2)} * abs(x)")
        elif line.strip() == "end":
            lines.append(f"{margin}default open(x = 0, y = 1)")
        else:
            lines.append(line)
    return Opening("\n".join(lines), plans, decisions)
