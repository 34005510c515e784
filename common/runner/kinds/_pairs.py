"""The pairs of a user's file as a model reads them, and a model's scores on held-out pairs."""

from typing import TYPE_CHECKING

import numpy as np

from common._messages import warn
from common.config import PreferenceConfig
from common.data import Pair, Preferences
from common.errors import UsageError

from ..data.preferences import Conversation, Row, read_pairs

if TYPE_CHECKING:
    from common.language import LanguageModel

_PAIRS_AT_ONCE = 16


def from_file(config: PreferenceConfig, policy: "LanguageModel") -> list[Pair]:
    """Conversations are put into the model's chat template here, so that an algorithm sees only texts."""
    pairs, tied, differs = [], [], dict[Pair, bool]()
    for number, row in read_pairs(config.dataset).items():
        try:
            pair = _as_pair(row, config, policy)
            if pair not in differs:
                chosen, rejected = _tokens(pair, config, policy)
                differs[pair] = chosen != rejected
        except UsageError as error:
            raise UsageError(f"{config.dataset}, line {number:,}: {error}") from None
        if differs[pair]:
            pairs.append(pair)
        else:
            tied.append(number)
    if not pairs:
        raise UsageError(f'In each line of {config.dataset}, "chosen" and "rejected" are the same.')
    if tied:
        warn(
            f'"chosen" and "rejected" are the same in {len(tied):,} of the pairs of {config.dataset}, first '
            f"in line {tied[0]:,}. Such a pair prefers nothing, and is left out."
        )
    return pairs


def _as_pair(row: Row, config: PreferenceConfig, policy: "LanguageModel") -> Pair:
    if isinstance(row, Conversation):
        if (template := policy._tokens.template) is None:
            raise UsageError(
                f"it holds messages, and {config.model} has no chat template for them. Choose another "
                "--model, or give plain texts."
            )
        prompt, answers = template.split(row.prompt, [row.chosen, row.rejected], row.options)
        return Pair(prompt, *answers)
    if row.implicit and config.chat and not policy._tokens.is_templated(row.prompt):
        raise UsageError(
            '--chat must know where the user\'s turn ends. Give a "prompt", or leave --chat out.'
        )
    return Pair(row.prompt, row.chosen, row.rejected)


def _tokens(pair: Pair, config: PreferenceConfig, policy: "LanguageModel") -> list[list[int]]:
    advice = f"Shorten it, or raise --max-length from {config.max_length:,} tokens."
    characters = len(pair.prompt) + max(len(pair.chosen), len(pair.rejected))
    if characters > config.max_length * policy._tokens.longest_token:  # Tokenising it could fill the memory.
        raise UsageError(f"it has {characters:,} characters. {advice}")
    both = policy.encode([pair.prompt] * 2, [pair.chosen, pair.rejected])
    if (length := int(both.lengths.max())) > config.max_length:
        raise UsageError(f"it has {length:,} tokens. {advice}")
    return [row[:end] for row, end in zip(both.tokens.tolist(), both.lengths.tolist(), strict=True)]


def split_by_prompt(pairs: list[Pair], share: float) -> Preferences:
    """Holds out the pairs of that share of the prompts, rounded down. They are the same on every seed."""
    prompts = list(dict.fromkeys(pair.prompt for pair in pairs))
    order = np.random.default_rng(0).permutation(len(prompts))
    apart = {prompts[index] for index in order[: min(int(share * len(prompts)), len(prompts) - 1)]}
    return Preferences(*([pair for pair in pairs if (pair.prompt in apart) == side] for side in (0, 1)))


def margins(policy: "LanguageModel", pairs: list[Pair]) -> np.ndarray:
    """How far each chosen answer leads the rejected one: a row for log π, and a row for log π_ref."""
    import torch

    found = []
    for first in range(0, len(pairs), _PAIRS_AT_ONCE):
        prompts, chosen, rejected = zip(*pairs[first : first + _PAIRS_AT_ONCE], strict=True)
        _, tokens, starts, ends, _ = policy.encode(prompts * 2, chosen + rejected)
        places = torch.arange(tokens.shape[1], device=tokens.device)
        with torch.no_grad():
            log_probs = torch.stack([policy(tokens), policy.reference(tokens)])
        sums = (log_probs * ((places >= starts[:, None]) & (places < ends[:, None]))).sum(2)
        found.append(torch.sub(*sums.chunk(2, dim=1)))
    return torch.cat(found, dim=1).cpu().numpy()
