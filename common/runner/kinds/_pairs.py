"""Pairs from a user's file or from a task's reward, and a model's scores on them."""

import sys
from contextlib import closing
from typing import TYPE_CHECKING

import numpy as np

from common._messages import warn
from common._seeding import Stream, advance, derive
from common.config import PreferenceConfig
from common.data import Pair, Preferences
from common.env import Env, Problem, Task
from common.errors import UsageError

from ..data.preferences import Conversation, Row, read_pairs
from ..training.live import progress_bar

if TYPE_CHECKING:
    from common.language import LanguageModel

_PAIRS_AT_ONCE, _PROMPTS_AT_ONCE = 16, 16
_MOST_PROMPTS_IN_VAIN = 200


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


def from_reward(config: PreferenceConfig, env: Env, untrained: "LanguageModel", quiet: bool) -> list[Pair]:
    """The best and the worst of several completions of a prompt, where their rewards differ."""
    if not quiet:
        made = f"{config.pairs:,} pairs from the task's reward, out of the untrained model's completions"
        print(f"No --dataset was given, so this run first makes {made}.", file=sys.stderr)
    first_seed, pairs, drawn = derive(config.seed, Stream.DATA), list[Pair](), 0
    rng = np.random.default_rng(first_seed)
    with closing(env.another()) as spare, closing(progress_bar("making pairs", config.pairs, quiet)) as bar:
        spare.tracker.where = " of making pairs"
        while len(pairs) < config.pairs:
            if drawn >= _MOST_PROMPTS_IN_VAIN * (len(pairs) + 1):
                raise UsageError(
                    f"Of {drawn:,} prompts, {len(pairs)} had completions with different rewards, which a "
                    "pair needs. Make the task easier, choose another --model, or give --dataset."
                )
            seeds = [advance(first_seed, drawn + number) for number in range(_PROMPTS_AT_ONCE)]
            problems = [Problem(spare.reset(seed=seed)[0], seed) for seed in seeds]
            drawn += len(problems)
            prompts = [problem.prompt for problem in problems for _ in range(config.candidates)]
            written = iter(untrained.sample(prompts, rng).texts)
            for problem in problems:
                texts = [next(written) for _ in range(config.candidates)]
                rewards = np.array([Task(spare).reward(problem, text) for text in texts])
                chosen, rejected = texts[rewards.argmax()], texts[rewards.argmin()]
                if chosen != rejected and len(pairs) < config.pairs:
                    pairs.append(Pair(problem.prompt, chosen, rejected))
                    bar.update()
    return pairs
