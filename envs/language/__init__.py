"""Tasks for language models. An observation is a prompt, and an action is a whole completion."""

from .task import TextTask

__all__ = ["TextTask"]
