"""The example's mechanism, with other numbers."""

from ..direct.knapsack import with_pyomo
from ..standard.knapsack import with_didppy

__all__ = ["with_didppy", "with_pyomo"]
