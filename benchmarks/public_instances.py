"""Solves instances with published optima: python -m benchmarks.public_instances FOLDER

FOLDER holds `optima.json`, and for each problem PROBLEM/PROBLEM.vhd and PROBLEM/NAME.json.
Each instance goes through `vhd solve` in a process of its own, whose start is part of the time.
"""

import json
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import click


def attempt(folder: Path, entry: dict[str, Any], seconds: float) -> tuple[bool, str]:
    problem = folder / entry["problem"]
    spec, data = problem / f"{entry['problem']}.vhd", problem / f"{entry['name']}.json"
    command = [sys.executable, "-m", "vhd", "solve", str(spec), "--data", str(data), "--json"]
    try:
        run = subprocess.run(command, capture_output=True, text=True, timeout=seconds)
    except subprocess.TimeoutExpired:
        return False, "timed out"
    if run.returncode:
        return False, run.stderr.strip().split("\n")[0]
    found = json.loads(run.stdout)
    right = abs(found["optimum"] - entry["optimum"]) <= entry["tolerance"]
    verdict = "as published" if right else f"WRONG: published {entry['optimum']}"
    return right, f"{found['engine']:4} {found['optimum']:.10g}, {verdict}"


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--stretch", is_flag=True, help="Try the instances marked stretch instead.")
@click.option("--seconds", default=20.0, show_default=True, help="Allowed for each instance.")
def main(folder: Path, stretch: bool, seconds: float) -> None:
    entries = json.loads((folder / "optima.json").read_text(encoding="utf-8"))
    results = []
    for entry in (entry for entry in entries if entry.get("stretch", False) == stretch):
        start = time.perf_counter()
        right, outcome = attempt(folder, entry, seconds)
        results.append(right)
        name = f"{entry['problem']}/{entry['name']}"
        print(f"{name:42} {time.perf_counter() - start:5.1f} s  {outcome}", flush=True)
    print(f"{sum(results)} passed, {len(results) - sum(results)} failed")
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
