"""The example's mechanism, with other numbers."""

from ..direct.inventory import with_didppy, with_pyomo

__all__ = ["with_didppy", "with_pyomo"]
