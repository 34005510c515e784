"""Environments whose observations are prompts, and whose actions are whole completions."""

from typing import Any

from gymnasium import spaces

from ..errors import UsageError
from ._actions import BadAction, Decoder
from ._observations import BadObservation, Encoder


def text_translations(observations: spaces.Space, actions: spaces.Space) -> tuple[Encoder, Decoder]:
    if not (isinstance(observations, spaces.Text) and isinstance(actions, spaces.Text)):
        raise UsageError("its observations and actions must both be Text, as docs/language.md describes.")

    def prompt(observation: Any) -> str:
        if not isinstance(observation, str):
            raise BadObservation(f"the observation {observation!r:.80}, which is not a text")
        return str(observation)

    def completion(action: Any) -> str:
        if not isinstance(action, str):
            raise BadAction(f"the action {action!r:.80}, which is not a text")
        return str(action)

    return Encoder(observations, prompt), Decoder("text", actions, completion, completion)
