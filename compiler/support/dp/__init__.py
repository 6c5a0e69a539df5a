"""The machine that `dp.py` runs on."""

from vhd.compiler.support.dp.sweep import Sweep

__all__ = ["Sweep"]
