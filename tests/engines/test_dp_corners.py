"""Shapes of play that the spec generators do not make, on each path of the DP."""

from textwrap import dedent, indent

import pytest

import vhd
from tests.differential.oracle import (
    DP_PATHS,
    assert_engines_match_enumeration,
    enumerated,
    every_value,
    moves_at,
    taking,
)
from vhd.runtime import engines
from vhd.runtime.problem import Problem, Run

HEAD = """family corner
set One = 1
set Side = {left, right}
ordered set Step = 2
visible state x: int = 1
visible state z: int = 3
visible state r: real = 1e200
visible state cube[One, Side, Step]: int = 1
visible total gain
maximize gain
turns 2
play:
"""

BLOCKS = {
    "a let hoisted past its namesake": """
        if n > x:
            let y = 0
            gain += y
        let y = 5 * n
        gain += y * x
    """,
    "a let hoisted past a loop's variable": """
        for k in Step:
            x += k
        let k = n - 1
        gain += k * x
    """,
    "a read after a break": """
        gain += n
        break
        gain += z
    """,
    "a read after arms that all leave": """
        gain += n
        if n > x:
            stop
        else:
            break
        gain += z
    """,
    "an int that would grow on after a stop": """
        x += n
        repeat 100:
            if x > 50:
                stop
            x = x * 2
            gain += 1
    """,
    "a vast power behind a test": "gain += 2 ** (40 * n + x) if n < 2 else 0",
    "a vast square behind a test": """
        r = r * n / 2
        gain += r ** 2 + 3 if r < 5 else 1
    """,
    "no number in a refused row": """
        require n != x "no"
        r = (n - 1) / (n - x)
        x = floor(r) % 3
        gain += r
    """,
    "three axes of mixed kinds": """
        cube[first(One), side, 1 + n % 2] += x
        for k in Step:
            cube[first(One), left, k] -= cube[first(One), side, k] // 2
        gain += max(cube) - sum(cube[o, side, k] * k for o in One for k in Step)
    """,
    "a written table that reads state": """
        let pay[Side, Step] = [[x, n], [6 // n if n > 0 else z, z - x]]
        x = pay[side, 1]
        gain += pay[side, 2]
    """,
    "a var in loops that rows leave apart": """
        repeat 3:
            var taken: int = n
            for k in Step:
                if taken + x > 4:
                    break
                elif side == left and x > 2:
                    stop
                taken += k
            x += taken - 1
            gain += taken
    """,
    "long chains": f"""
        x = min({", ".join(f"n + {k}" for k in range(250))})
        gain += {" and ".join(f"6 // (x + 1) > {2 - k}" for k in range(250))}
    """,
}


def family_of(play):
    return vhd.loads(HEAD + indent(dedent(play).strip("\n"), "    ") + "\n")


def played_twice(block):
    body = indent(dedent(block).strip("\n"), " " * 8)
    action = f"    action go(n: int in 0..2, side: Side):\n{body}"
    return family_of(f"repeat 2:\n{action}\n    default go(n = 0, side = left)")


@pytest.mark.parametrize("corner", BLOCKS)
def test_it_is_solved_from_the_start_and_after_each_first_move(corner):
    problem = Problem(played_twice(BLOCKS[corner]), {}, None, None)
    firsts = moves_at(problem, Run(problem).decision, every_value)
    optima = [(moves, enumerated(problem, moves)) for moves in [(), *zip(firsts)]]
    assert optima[0][1] is not None
    for path in DP_PATHS:
        for opening, best in optima:
            if best is not None:
                with taking(path) as engine:
                    found = engines.solve(problem, engine, opening=opening).value
                assert found == pytest.approx(best), (path, opening)


DEAD_END = """
    action go(n: int in {least}..1):
        x = n
    default go(n = 1)
    if x < 1:
        let share = 6 // x
        action pay(m: int in {options}):
            require m > 3 "no"
            gain += share
        default pay(m = 1)
"""


@pytest.mark.parametrize("options", ["1..0", "0..1"])
def test_a_fault_just_before_a_dead_end_counts_if_play_gets_there(options):
    spared = family_of(DEAD_END.format(least=1, options=options))
    assert_engines_match_enumeration(spared, {}, DP_PATHS)
    family = family_of(DEAD_END.format(least=0, options=options))
    for path in DP_PATHS:
        with taking(path) as engine, pytest.raises(vhd.SpecError, match="zero"):
            family.solve({}, engine)


@pytest.mark.parametrize("path", DP_PATHS)
def test_a_score_that_is_vast_only_for_a_while_is_exact_or_refused(path):
    family = family_of(f"""
        action go(n: int in 0..3):
            repeat 5:
                gain += {2**51}
            x = n
        default go(n = 0)
        gain += x == 1
        repeat 5:
            gain -= {2**51}
    """)
    with taking(path) as engine:
        try:
            assert engines.solve(Problem(family, {}, None, None), engine).value == 1
        except vhd.EngineError as refusal:
            assert "cannot compare" in refusal.message
