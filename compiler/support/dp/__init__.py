"""The machine that `dp.py` runs on."""

from vhd.compiler.support.dp.sweep import solve

__all__ = ["solve"]
