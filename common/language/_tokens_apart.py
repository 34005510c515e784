"""How runs with `joint_tokens` off have tokenised their texts. Stored runs need it to keep their scores."""

from collections.abc import Sequence

from ._template import Verbatim
from ._tokens import Tokens


class TokensApart(Tokens):
    """Tokenises and decodes a completion without its prompt, and ends it with the end-of-text token."""

    def is_templated(self, prompt: str) -> bool:
        return isinstance(prompt, Verbatim)

    def start(self, prompt: str) -> list[int]:
        text, plain = self._prompt_text(prompt), not self._config.chat
        return self._encode(text, add_special_tokens=plain, verbose=False) or [self._tokenizer.eos_token_id]

    def text(self, prompt: str, completion: list[int]) -> str:
        return str(self._tokenizer.decode([token for token in completion if token not in self._ends]))

    def split(self, prompts: Sequence[str], texts: Sequence[str]) -> list[tuple[list[int], list[int]]]:
        return [(self.start(prompt), self._alone(text)) for prompt, text in zip(prompts, texts, strict=True)]

    def _alone(self, text: str) -> list[int]:
        tokens = self._encode(text, add_special_tokens=False, verbose=False)
        stops = len(tokens) == self._config.max_tokens or (tokens and self.is_last(tokens[-1]))
        return tokens if stops and not self._always_ends else [*tokens, self._tokenizer.eos_token_id]

    def _end_of_turn(self) -> list[int]:
        return []
