"""Times `vhd diff`, with impact and a cold cache: python -m tests.review.timing [SPEC...]

The edit has no witness, so the search uses all of its budget.
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from vhd.runtime.family import find_spec, shipped


def cpu():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def main(specs):
    for path in map(find_spec, specs or shipped()):
        with tempfile.TemporaryDirectory() as os.environ["VHD_CACHE"]:
            edited = Path(os.environ["VHD_CACHE"], "edited.vhd")
            source = path.read_text(encoding="utf-8")
            edited.write_text(
                source.replace("\nplay:", "\nadmit gap < 1e9\nplay:"), encoding="utf-8"
            )
            before, start = cpu(), time.perf_counter()
            command = [sys.executable, "-m", "vhd", "diff", path, edited]
            assert subprocess.run(command, capture_output=True).returncode == 1
            wall = time.perf_counter() - start
            print(f"{path.stem:<16}{cpu() - before:5.1f} s CPU{wall:7.1f} s wall", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
