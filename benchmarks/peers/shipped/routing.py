"""One capacitated round a day, with a backlog that is capped at each site."""

from ..standard.routing import with_didppy

__all__ = ["with_didppy"]
