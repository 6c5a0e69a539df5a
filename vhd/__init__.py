"""Compile `.vhd` specs into solved, tool-calling environments."""

from pathlib import Path

# In a checkout, `vhd.compiler` and its like are folders beside this one. Python run from there
# finds this copy of the package first, even when another is installed.
if (Path(__file__).parents[1] / "codegen_templates").is_dir():
    __path__.append(str(Path(__file__).parents[1]))

from vhd.compiler.errors import (
    CompileError,
    DataError,
    EngineError,
    NoLegalPlan,
    OptimumBeaten,
    SpecError,
    VhdError,
)
from vhd.runtime.datasets.reading import Dataset, open_dataset
from vhd.runtime.datasets.writing import generate
from vhd.runtime.episode import Episode, Reply
from vhd.runtime.family import Family, load, loads
from vhd.runtime.instance import Instance

__all__ = [
    "CompileError",
    "DataError",
    "Dataset",
    "EngineError",
    "Episode",
    "Family",
    "Instance",
    "NoLegalPlan",
    "OptimumBeaten",
    "Reply",
    "SpecError",
    "VhdError",
    "generate",
    "load",
    "loads",
    "open_dataset",
]
