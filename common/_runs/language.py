"""What a run of a language model needs beyond any other: a revision, preferences, and scores to compare."""

import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from .._data.preferences import pairs_hash, read_pairs
from .._seeding import Stream, advance, derive, seeded_globals
from .._training.agent import make_agent
from .._training.evaluation import evaluate_agent
from .._training.live import progress_bar
from .._training.trainer import Teacher, Trainer
from ..config import LanguageConfig, PreferenceConfig, RunConfig
from ..data import Pair, Preferences
from ..env import Env, Problem, Task
from ..errors import UsageError

if TYPE_CHECKING:
    from ..language import LanguageModel

_PROMPTS_AT_ONCE, _PAIRS_AT_ONCE = 16, 16
_MOST_PROMPTS_IN_VAIN = 200


def pinned(config: RunConfig) -> Any:
    """The config with the revision that its model has now. A folder's is a fingerprint of its files."""
    if not isinstance(config, LanguageConfig):
        return config
    from ..language._base import revision_of

    return replace(config, revision=revision_of(config))


def policy_of(agent: Any) -> "LanguageModel":
    language = sys.modules.get("common.language")
    for name in agent.MODEL:
        if language and isinstance(getattr(agent, name), language.LanguageModel):
            return getattr(agent, name)
    raise UsageError("This run trained no language model, so it has no adapter.")


def open_preferences(config: PreferenceConfig, env: Env, quiet: bool) -> Teacher:
    from ..language import LanguageModel

    with seeded_globals(config.seed, Stream.DATA):
        untrained = LanguageModel(config)
        if config.dataset:
            source, pairs = f"the file {Path(config.dataset).name}", _from_file(config, untrained)
        else:
            source, pairs = (
                "the task's reward, with no human label",
                _from_reward(config, env, untrained, quiet),
            )
    prompts = list(dict.fromkeys(pair.prompt for pair in pairs))
    order = np.random.default_rng(0).permutation(len(prompts))  # A file is split alike on every seed.
    apart = {prompts[index] for index in order[: min(int(config.held_out * len(prompts)), len(prompts) - 1)]}
    preferences = Preferences(
        *([pair for pair in pairs if (pair.prompt in apart) == side] for side in (0, 1))
    )
    content = pairs_hash(pairs)
    hashes = {"files": content if config.dataset else "", "content": content}
    return Teacher(preferences, {"source": source, "pairs": len(pairs)} | hashes)


def _from_file(config: PreferenceConfig, untrained: "LanguageModel") -> list[Pair]:
    pairs = read_pairs(config.dataset)
    first_lines = {pair: number for number, pair in reversed(pairs.items())}
    for (prompt, *texts), number in sorted(first_lines.items(), key=lambda item: item[1]):
        try:
            length = int(untrained.encode([prompt, prompt], texts).lengths.max())
            if length > config.max_length:
                raise UsageError(f"It has {length:,} tokens. Shorten it, or raise --max-length.")
        except UsageError as error:
            raise UsageError(f"{config.dataset}, line {number:,}: {error}") from None
    return list(pairs.values())


def _from_reward(config: PreferenceConfig, env: Env, untrained: "LanguageModel", quiet: bool) -> list[Pair]:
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


def comparisons(trainer: Trainer, agent: Any) -> dict[str, Any]:
    """For summary.json: the untrained model on the final evaluation's problems, and the held-out pairs."""
    config, env = trainer.config, trainer.eval_env
    before = evaluate_agent(env, make_agent(config, env), config.eval_episodes, config.seed, Stream.FINAL)
    scores = {"mean": before.mean, "std": before.std} | before.measures
    summary = {f"untrained_{name}": value for name, value in scores.items()}
    if isinstance(given := trainer.teacher.given, Preferences) and given.held_out:
        summary |= _preferred(policy_of(agent), given.held_out)
    return summary


def _preferred(policy: "LanguageModel", pairs: list[Pair]) -> dict[str, float]:
    import torch

    margins = []  # Of the chosen text over the rejected one: log π, and log π_ref.
    for first in range(0, len(pairs), _PAIRS_AT_ONCE):
        prompts, chosen, rejected = zip(*pairs[first : first + _PAIRS_AT_ONCE], strict=True)
        _, tokens, starts, ends, _ = policy.encode(prompts * 2, chosen + rejected)
        places = torch.arange(tokens.shape[1], device=tokens.device)
        with torch.no_grad():
            log_probs = torch.stack([policy(tokens), policy.reference(tokens)])
        sums = (log_probs * ((places >= starts[:, None]) & (places < ends[:, None]))).sum(2)
        margins.append(torch.sub(*sums.chunk(2, dim=1)))
    own, reference = torch.cat(margins, dim=1).cpu().numpy()
    return {
        "held_out_pairs": len(pairs),
        "preference_accuracy": float((own > reference).mean()),
        "chosen_likelier": float((own > 0).mean()),
        "untrained_chosen_likelier": float((reference > 0).mean()),
    }
