"""The state behind the pages Step, Compare and Play."""

from .comparing import Comparing
from .playing import Playing
from .stepping import Stepping

__all__ = ["Comparing", "Playing", "Stepping"]
