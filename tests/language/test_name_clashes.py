"""A spec may use any name, even one that the emitted code needs, and still mean the same."""

import random
import re

import pytest

import vhd
from vhd.compiler import compile_source
from vhd.compiler.syntax.tokens import RESERVED

SPEC = """\
family clash
set zItem = 3
set zWay = {zUp, zDown}
ordered set zDay = 2
visible param zCap: int = 3
visible param zRate: real = 0.75
visible param zSum[zA in zDay]: int = 2 + (zSum[zA - 1] if zA > 1 else 0)
hidden param zWorth[zItem, zDay]: real = [[4, 1.5], [2, 6], [3, 3]]
visible state zHeld[zItem]: bool = false
hidden state zLoad: int = 0
visible total zGain
maximize zGain - zLoad
turns 9
probe zAsk(zB: zItem):
    let zBest = max(zWorth[zB, :])
    reveal zBest
    cost zRate
play:
    var zCount: int = 1
    for zT in zDay:
        let zRow[zC in zItem] = zWorth[zC, zT] * zRate
        action zTake(zI: zItem, zN[zD in zWay]: int in 0..zCap):
            require not zHeld[zI] and sum(zN) <= zSum[zT] "no"
            zHeld[zI] = true
            zLoad += abs(zN[zUp] - 1) // 2
            zGain += round(zRow[zI] * min(zN[zDown], zCount)) + sum(zHeld[zE] for zE in zItem)
            zCount += zN[zUp]
        or action zQuit():
            break
        default zTake(zI = argmin(zHeld[zF] for zF in zItem), zN = 0)
"""
NAME = re.compile(r"\bz[A-Z]\w*")


def outcomes(family, probe, overrides):
    instances = [family.solve(overrides, engine) for engine in ("dp", "milp")]
    episode = instances[0].play()
    (argument,) = family.interface["probes"][probe]["arguments"]
    schema = next(t["function"] for t in episode.tools if t["function"]["name"] == probe)
    member = schema["parameters"]["properties"][argument]["enum"][1]
    reply = episode.call(probe, {argument: member}).data
    return (
        [(i.optimum, i.baseline) for i in instances],
        [*reply["revealed"].values()],
        reply["cost"],
    )


@pytest.mark.parametrize("seed", range(8))
def test_names_from_the_emitted_code(seed):
    plain, cap = vhd.loads(SPEC), 30 if seed % 2 else 3  # for both sizes of sweep
    code = "".join(text for name, text in compile_source(SPEC, "spec").items() if ".py" in name)
    words = set(re.findall(r"(?<![\w.])[A-Za-z_]\w*", re.sub(r'(?s)""".*?"""|#[^\n]*', "", code)))
    words -= {*RESERVED, *NAME.findall(SPEC), "int", "real", "bool"}
    names = sorted(set(NAME.findall(SPEC)))
    renamed = dict(zip(names, random.Random(seed).sample(sorted(words), len(names))))
    clashing = vhd.loads(NAME.sub(lambda found: renamed[found[0]], SPEC))
    found = outcomes(clashing, renamed["zAsk"], {renamed["zCap"]: cap})
    assert found == outcomes(plain, "zAsk", {"zCap": cap}), renamed
