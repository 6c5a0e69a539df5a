"""Tries the flow check against play itself: python -m tests.language.leak_oracle FIRST_SEED COUNT

Small random programs are played in every world. A program leaks if two worlds that have looked the
same to the player so far differ in whether, or with what words, they refuse the same call.
"""

import random
import sys
from collections import Counter, defaultdict
from itertools import product

from vhd.compiler.check import analyse
from vhd.compiler.emit.replay import replay_module
from vhd.compiler.support.scalar import Refusal

HEAD = """\
family sample
ordered set Day = 2
hidden param secret[Day]: int = 0
hidden state mood: int = 0
visible state stock: int = {opening}
visible state bins[Day]: int = 0
maximize stock
turns 99
play:
    var count: int = 0
"""
CALLS = 5
KINDS = [
    "state",
    "state",
    "var",
    "local",
    "if",
    "if",
    "loop",
    "loop",
    "decision",
    "decision",
    "break",
    "break",
    "stop",
    "require",
]


class Program:
    def __init__(self, seed):
        self.rng, self.names = random.Random(seed), 0
        self.lines = []
        # Each program does without some kinds of statement, so that the others meet more often.
        self.kinds = [kind for kind in KINDS if self.rng.random() < 0.75] + ["var"]
        self.block(1, ["count"], [], looping=False, acting=False)
        self.decision(1, ["count"], [], looping=False)
        opening = self.rng.choice(["0", "0", "0", "secret[1]"])
        self.source = HEAD.format(opening=opening) + "\n".join(self.lines) + "\n"

    def write(self, depth, text):
        self.lines.append("    " * depth + text)

    def fresh(self, stem):
        self.names += 1
        return f"{stem}{self.names}"

    def value(self, names, days, secrecy):
        day = self.rng.choice([*days, *days, "1", "2"])
        if self.rng.random() < secrecy:
            return self.rng.choice([f"secret[{day}]"] * 4 + ["mood"])
        return self.rng.choice([*names, *names[-2:], "stock", "stock", f"bins[{day}]", day])

    def test(self, names, days, secrecy):
        return f"{self.value(names, days, secrecy)} {self.rng.choice(['>', '!=', '<='])} " + (
            self.rng.choice(["0", "1", "1", "2", self.value(names, days, 0)])
        )

    def decision(self, depth, names, days, looping):
        tool, argument = self.fresh("go"), self.fresh("n")
        self.write(depth, f'action {tool}({argument}: int in 0..1): "Go."')
        if self.rng.random() < 0.7:
            read = self.rng.choice([name for name in names if name[0] != "n"])
            self.write(depth + 1, f'require {argument} == 0 "{{{read}}}"')
        self.block(depth + 1, [*names, argument], days, looping, acting=True, least=0)
        self.write(depth, f"default {tool}({argument} = 0)")

    def block(self, depth, names, days, looping, acting, least=1):
        rng, names = self.rng, list(names)
        for _ in range(rng.randint(least, 4 if depth < 3 else 2)):
            barred = {"if": depth > 4, "loop": depth > 2, "decision": acting, "break": not looping}
            kinds = [kind for kind in self.kinds if not barred.get(kind)]
            kind, sign = rng.choice(kinds), rng.choice(["=", "+=", "+=", "-="])
            if kind == "state":
                day = rng.choice([*days, "1", "2"])
                target = rng.choice(["stock", "stock", "stock", f"bins[{day}]", "mood"])
                self.write(depth, f"{target} {sign} {self.value(names, days, 0.4)}")
            elif kind == "var":
                target = rng.choice([name for name in names if name[0] in "cv"])
                self.write(
                    depth, f"{target} {sign} {rng.choice(['1', self.value(names, days, 0)])}"
                )
            elif kind == "local":
                value, name = self.value(names, days, 0.05), self.fresh(rng.choice("lv"))
                declared = f"let {name}" if name[0] == "l" else f"var {name}: int"
                self.write(depth, f"{declared} = {value}")
                names.append(name)
            elif kind == "if":
                self.write(depth, f"if {self.test(names, days, 0.5)}:")
                self.block(depth + 1, names, days, looping, acting)
                if rng.random() < 0.3:
                    self.write(depth, "else:")
                    self.block(depth + 1, names, days, looping, acting)
            elif kind == "loop":
                day = [self.fresh("t")] * (rng.random() < 0.5)
                self.write(
                    depth, f"for {day[0]} in Day:" if day else f"repeat {rng.randint(2, 3)}:"
                )
                self.block(depth + 1, names, days + day, True, acting)
            elif kind == "decision":
                self.decision(depth, names, days, looping)
            elif kind == "require":
                self.write(depth, f'require {self.test(names, days, 0)} "no"')
            else:
                self.write(depth, f"if {self.test(names, days, 0.7)}: {kind}")


def leaks(family):
    replay = {}
    exec(replay_module(family), replay)

    def seen(world, moves):
        """What the last of the moves shows."""
        steps = replay["play"]({"Day": range(1, 3), "secret": list(world)}, [])
        try:
            for move in [None, *moves]:
                decision = steps.send(move)
        except Refusal as refusal:
            return f"refused: {refusal.message}"
        except StopIteration:
            return "over"
        state = decision.state
        return decision.actions[0], str((decision.loops, state["stock"], state["bins"]))

    def explore(worlds, moves):
        alike = defaultdict(list)
        for world in worlds:
            alike[seen(world, moves)].append(world)
        if moves and len(alike) > 1 and any("refused" in str(sight) for sight in alike):
            return True
        return len(moves) < CALLS and any(
            explore(same, [*moves, (sight[0], [n])])
            for sight, same in alike.items()
            if isinstance(sight, tuple) and len(same) > 1
            for n in (0, 1)
        )

    return explore(list(product(range(3), repeat=2)), [])


def verdicts(seeds):
    """For each program: its seed, whether the check accepts it, and whether it leaks."""
    for seed in seeds:
        family, errors, _ = analyse(Program(seed).source)
        yield seed, not errors, leaks(family)


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:])
    tally = Counter()
    for seed, accepted, leaking in verdicts(range(first, first + count)):
        tally["accepted" if accepted else "refused", "leaks" if leaking else "no leak seen"] += 1
        if accepted and leaking:
            print(f"seed {seed} is accepted, and leaks", flush=True)
    print(*(f"{n} {' and '.join(key)}" for key, n in sorted(tally.items())), sep="\n")
    sys.exit(tally["accepted", "leaks"] > 0)
