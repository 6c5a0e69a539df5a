import ast
import os
import shutil
import subprocess
import sys
import sysconfig

import pytest

from tests.helpers import ROOT

LAYERS = ["compiler", "runtime", "training", "vhd"]
FOLDERS = [*LAYERS, "codegen_templates", "specs"]


@pytest.mark.parametrize("layer", LAYERS[:-1])
def test_imports_run_one_way(layer):
    allowed = {*LAYERS[: LAYERS.index(layer) + 1], "specs"}
    for path in (ROOT / layer).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom) and node.module.split(".")[0] == "vhd":
                _, package, *inside = node.module.split(".")
                assert package in allowed, f"{path} imports {node.module}"
                if package == "compiler" != layer:
                    assert inside[:1] in ([], ["errors"], ["support"]), f"{path}: {node.module}"


def test_the_wheel_works_outside_the_checkout(tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    for folder in FOLDERS:
        shutil.copytree(
            ROOT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__")
        )
    written = {str(p.relative_to(source)).removeprefix("vhd/") for p in source.rglob("*.*")}
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    pip = [sys.executable, "-m", "pip", "--quiet"]
    subprocess.run(
        [*pip, "wheel", "--no-deps", "--no-build-isolation", "-w", tmp_path, source], check=True
    )
    subprocess.run(
        [*pip, "install", "--no-deps", "--target", site, *tmp_path.glob("*.whl")], check=True
    )
    assert written <= {str(path.relative_to(site / "vhd")) for path in (site / "vhd").rglob("*.*")}

    def vhd(*arguments):
        # Without `site`, the editable install's hook is not loaded, so only the wheel is found.
        path = os.pathsep.join([str(site), sysconfig.get_path("purelib")])
        environment = os.environ | {"PYTHONPATH": path, "VHD_CACHE": str(tmp_path / "cache")}
        command = [sys.executable, "-S", "-m", "vhd", *arguments]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)

    vhd("generate", "inventory", "routing", "knapsack", "-n", "2", "-o", "envs")
    assert "score      1.000" in vhd("play", "envs", "--watch", "optimal")
