"""Compile `.vhd` specs into solved, tool-calling environments."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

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

# The rest is imported on first use, so that `vhd check` does not wait for the runtime.
if TYPE_CHECKING:
    from vhd.runtime.audit import audit
    from vhd.runtime.datasets.reading import Dataset, open_dataset
    from vhd.runtime.datasets.writing import generate
    from vhd.runtime.episode import Episode, Reply
    from vhd.runtime.family import Family, load, loads
    from vhd.runtime.instance import Instance
    from vhd.runtime.players import player_steps
    from vhd.runtime.regret import dense_return, dense_rewards, regrets
    from vhd.runtime.skins.skin import Skin, open_skins

_HOMES = {
    "audit": "runtime.audit",
    "Dataset": "runtime.datasets.reading",
    "open_dataset": "runtime.datasets.reading",
    "generate": "runtime.datasets.writing",
    "Episode": "runtime.episode",
    "Reply": "runtime.episode",
    "Family": "runtime.family",
    "load": "runtime.family",
    "loads": "runtime.family",
    "Instance": "runtime.instance",
    "player_steps": "runtime.players",
    "dense_return": "runtime.regret",
    "dense_rewards": "runtime.regret",
    "regrets": "runtime.regret",
    "Skin": "runtime.skins.skin",
    "open_skins": "runtime.skins.skin",
}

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
    "Skin",
    "SpecError",
    "VhdError",
    "audit",
    "dense_return",
    "dense_rewards",
    "generate",
    "load",
    "loads",
    "open_dataset",
    "open_skins",
    "player_steps",
    "regrets",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'vhd' has no attribute {name!r}")
        return getattr(import_module(f"vhd.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
