"""Training on compiled environments. Imports `runtime`; only `vhd` imports it."""

from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from vhd.compiler.errors import VhdError

if TYPE_CHECKING:
    from vhd.training.environments import Environments

__all__ = ["Environments"]

EXTRAS = {"train": ("torch", "trl", "peft"), "vllm": ("vllm",)}


def require(extra: str) -> None:
    if missing := [name for name in EXTRAS[extra] if find_spec(name) is None]:
        raise VhdError(
            f"this needs {', '.join(missing)}: in a checkout, run `pip install '.[{extra}]'`"
        )


def __getattr__(name: str) -> Any:
    # Lazy, so that a recipe is read and checked without torch.
    if name != "Environments":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    require("train")
    from vhd.training.environments import Environments

    return Environments
