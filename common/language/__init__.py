"""A pretrained language model as a policy."""

from ._model import Completions, LanguageModel

__all__ = ["Completions", "LanguageModel"]
