"""Turns texts into tokens and back.

A tokenizer reads the start of a text in its own way: Llama 2's adds a space there, and drops it again when it
decodes. So a completion is always tokenised and decoded together with its prompt, as in TRL's DPOTrainer.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from typing import Any

from ..config import LanguageConfig, PreferenceConfig
from ..errors import UsageError
from ._template import Template, Verbatim, shared_length, turn


class Tokens:
    def __init__(self, config: LanguageConfig, tokenizer: Any, ends: Iterable[int | None]) -> None:
        """`ends` are the tokens with which the model itself says that it ends a text."""
        if config.chat and not tokenizer.chat_template:
            raise UsageError(
                f"{config.model} has no chat template, which --chat and a file of messages need. Choose "
                "another --model, or give plain texts."
            )
        self._config, self._tokenizer = config, tokenizer
        self._encode = lru_cache(maxsize=4096)(tokenizer.encode)
        self._always_ends = isinstance(config, PreferenceConfig) and config.dataset and config.end_answers
        self.template = Template(tokenizer) if tokenizer.chat_template else None
        self._ends = {end for end in (tokenizer.eos_token_id, *ends, *self._end_of_turn()) if end is not None}
        self._end_texts = [self._decode([token]) for token in self._ends]

    @cached_property
    def longest_token(self) -> int:
        """In characters. It bounds the length of a text that has a given number of tokens."""
        return max(map(len, self._tokenizer.get_vocab()))

    def is_last(self, token: int) -> bool:
        return token in self._ends or (self._config.one_line and "\n" in self._decode([token]))

    def is_templated(self, prompt: str) -> bool:
        return isinstance(prompt, Verbatim) or bool(self.template and self.template.has_written(prompt))

    def start(self, prompt: str) -> list[int]:
        """The tokens after which the model writes."""
        return self._tokenize(prompt, self._prompt_text(prompt))

    def text(self, prompt: str, completion: list[int]) -> str:
        """What those tokens add to the prompt. In a chat, they are a message of their own."""
        shown = [token for token in completion if token not in self._ends]
        start = [] if self._is_turn(prompt) else self.start(prompt)
        whole = self._decode(start + shown)
        return whole[shared_length(self._decode(start), whole) :]

    def split(self, prompts: Sequence[str], texts: Sequence[str]) -> list[tuple[list[int], list[int]]]:
        """The tokens of each prompt, and those of its completion.

        A token can span the end of a prompt. All completions of that prompt then begin at that token, so that
        their probabilities can be compared.
        """
        rows = list(zip(prompts, texts, strict=True))
        wholes = {row: self._whole(*row) for row in set(rows)}
        starts = {prompt: self.start(prompt) for prompt in set(prompts)}
        for (prompt, _), whole in wholes.items():
            starts[prompt] = whole[: shared_length(starts[prompt], whole)]
        return [(starts[prompt], wholes[prompt, text][len(starts[prompt]) :]) for prompt, text in rows]

    def _whole(self, prompt: str, completion: str) -> list[int]:
        text, ending = self._whole_text(prompt, completion)
        if not self._always_ends:  # A sampled completion can also stop at a line break or at `max_tokens`.
            tokens = self._tokenize(prompt, text)
            written = tokens[shared_length(self.start(prompt), tokens) :]
            if len(written) == self._config.max_tokens or (written and self.is_last(written[-1])):
                return tokens
        return self._tokenize(prompt, text + ending)

    def _whole_text(self, prompt: str, completion: str) -> tuple[str, str]:
        """The prompt with its completion, and the ending that they still lack."""
        if isinstance(prompt, Verbatim):
            return prompt + completion, ""
        text, ending = self._prompt_text(prompt), self._tokenizer.eos_token
        if self.template and (self._config.chat or self.is_templated(prompt)):
            ending = self.template.ending
        marks = (*self._end_texts, ending.strip())
        if any(mark and completion.rstrip().endswith(mark) for mark in marks):
            return text + completion, ""
        if self.template and self._is_turn(prompt):
            text, (answer,) = self.template.split(turn("user", prompt), [turn("assistant", completion)], {})
            return (text + answer).removesuffix(ending), ending
        return text + completion, ending

    def _prompt_text(self, prompt: str) -> str:
        if self.template is None or isinstance(prompt, Verbatim):
            return prompt
        if self.is_templated(prompt):
            return self.template.beginning + prompt.removeprefix(self.template.beginning)
        return self.template.prompt(prompt) if self._config.chat else prompt

    def _is_turn(self, prompt: str) -> bool:
        return self._config.chat and not self.is_templated(prompt)

    def _tokenize(self, prompt: str, text: str) -> list[int]:
        """Of a text that begins with that prompt. A template writes the token that begins a text itself."""
        begun = self._config.chat or self.is_templated(prompt)
        if self._tokenizer.bos_token not in (None, self._tokenizer.eos_token):
            begun |= prompt.startswith(self._tokenizer.bos_token)
        tokens = self._encode(text, add_special_tokens=not begun, verbose=False)
        if self._is_turn(prompt) or self._encode(prompt, add_special_tokens=not begun, verbose=False):
            return tokens
        return [self._tokenizer.eos_token_id, *tokens]  # The model needs one token to begin with.

    def _decode(self, tokens: list[int]) -> str:
        return str(self._tokenizer.decode(tokens, clean_up_tokenization_spaces=False))

    def _end_of_turn(self) -> list[int]:
        """The token with which the template closes an answer. Not every model lists it among its ends."""
        tokens = self._encode(self.template.ending, add_special_tokens=False) if self.template else []
        added = self._tokenizer.added_tokens_decoder
        return [token for token in tokens if token in added and added[token].content.strip()][:1]
