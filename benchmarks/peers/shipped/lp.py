"""The mechanism of the example `lp_allocation`, with other numbers."""

from ..direct.lp_allocation import with_pyomo

__all__ = ["with_pyomo"]
