"""A model's chat template, and how to recognise a text that has been through it already."""

from collections.abc import Sequence
from typing import Any

from ..errors import UsageError

_QUESTION, _ANSWER = "zooquestion", "zooanswer"  # No template has these words of its own.

Messages = list[dict[str, Any]]


class Verbatim(str):
    """A prompt that the template has written. Nothing is added to it, or to an answer after it."""


def turn(role: str, content: str) -> Messages:
    return [{"role": role, "content": content}]


def shared_length(one: Sequence, other: Sequence) -> int:
    """How many characters or tokens both begin with."""
    shorter = min(len(one), len(other))
    return next((place for place in range(shorter) if one[place] != other[place]), shorter)


class Template:
    def __init__(self, tokenizer: Any) -> None:
        self._tokenizer = tokenizer
        question = turn("user", _QUESTION)
        asked, invited = self._render(question, {}), self.prompt(_QUESTION)
        self._after_question = (
            asked.partition(_QUESTION)[2].strip() or invited.partition(_QUESTION)[2].strip()
        )
        begins = tokenizer.bos_token or ""
        self.beginning = begins if invited.startswith(begins) else ""
        # What closes the assistant's turn, such as Gemma's "<end_of_turn>\n".
        self.ending = self._render(question + turn("assistant", _ANSWER), {}).partition(_ANSWER)[2]

    def has_written(self, prompt: str) -> bool:
        """Whether the text holds the mark with which the template closes a user's turn."""
        return bool(self._after_question) and self._after_question in prompt

    def prompt(self, question: str) -> str:
        """The user's turn, and all that stands before the assistant's first word."""
        return self._render(turn("user", question), {"add_generation_prompt": True})

    def split(self, messages: Messages, answers: list[Messages], options: dict) -> tuple[str, list[str]]:
        """The text of the prompt, and that of each answer after it.

        Some templates write a prompt differently once an answer follows. It ends where the texts part.
        """
        wholes = [self._render(messages + answer, options) for answer in answers]
        invited = self._render(messages, options | {"add_generation_prompt": True})
        end = min(shared_length(invited, whole) for whole in wholes)
        return Verbatim(invited[:end]), [whole[end:] for whole in wholes]

    def _render(self, messages: Messages, options: dict) -> str:
        try:
            return self._tokenizer.apply_chat_template(messages, **options | {"tokenize": False})
        except Exception as error:  # A template is a program, and may raise anything.
            cause = " ".join(str(error).split())
            raise UsageError(f"The model's chat template refuses the conversation: {cause:.200}") from None
