"""The differential test at length: python -m tests.differential.campaign FIRST COUNT [loops]"""

import os
import random
import sys
import tempfile
import traceback

import pytest

import vhd
from tests.differential.oracle import (
    assert_dp_matches_enumeration,
    assert_engines_match_enumeration,
    assert_no_random_plan_wins,
)
from tests.differential.spec_generator import FEATURES, continuous_spec, finite_spec
from tests.differential.spec_loops import loops_spec


def source_for(seed):
    rng = random.Random(seed)
    if seed % 4 == 3:
        return continuous_spec(rng)
    return finite_spec(rng, rng.choice(FEATURES) if seed % 2 else None)


def main(first, count, kind="general"):
    failures = 0
    for seed in range(first, first + count):
        try:
            if kind == "loops":
                assert_dp_matches_enumeration(vhd.loads(loops_spec(random.Random(seed))))
            elif seed % 4 == 3:
                assert_no_random_plan_wins(vhd.loads(source_for(seed)), seed)
            else:
                assert_engines_match_enumeration(vhd.loads(source_for(seed)), {})
        except (Exception, pytest.fail.Exception) as error:
            failures += 1
            place = traceback.extract_tb(error.__traceback__)[-1]
            summary = f"{type(error).__name__} in {place.name}: {error}".split("\n")[0]
            print(f"seed {seed}: {summary}", flush=True)
    print(f"{count - failures} passed, {failures} failed")
    return failures > 0


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as os.environ["VHD_CACHE"]:
        sys.exit(main(int(sys.argv[1]), int(sys.argv[2]), *sys.argv[3:]))
