"""What a run of a language model needs beyond any other: a revision, preferences, and scores to compare."""

import sys
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from common._seeding import Stream, advance, derive, seeded_globals
from common.config import NO_TASK, LanguageConfig, PreferenceConfig, RunConfig
from common.data import Pair, Preferences
from common.env import Env, Problem, Task
from common.errors import UsageError

from ..data.preferences import pairs_hash, read_pairs
from ..training.agent import make_agent
from ..training.evaluation import Evaluation, evaluate_agent
from ..training.live import progress_bar
from ..training.trainer import Teacher, Trainer
from ._pairs import from_file, margins, split_by_prompt

if TYPE_CHECKING:
    from common.language import LanguageModel

_PROMPTS_AT_ONCE = 16
_MOST_PROMPTS_IN_VAIN = 200


def pinned(config: RunConfig) -> Any:
    """The config with the revision that its model has now. A folder's is a fingerprint of its files."""
    if not isinstance(config, LanguageConfig):
        return config
    from common.language._base import revision_of

    return replace(config, revision=revision_of(config))


def policy_of(agent: Any) -> "LanguageModel":
    language = sys.modules.get("common.language")
    for name in agent.MODEL:
        if language and isinstance(getattr(agent, name), language.LanguageModel):
            return getattr(agent, name)
    raise UsageError("This run trained no language model, so it has no adapter.")


def open_preferences(config: PreferenceConfig, env: Env, quiet: bool) -> Teacher:
    from common.language import LanguageModel

    with seeded_globals(config.seed, Stream.DATA):
        untrained = LanguageModel(config)
        if config.dataset:
            source, pairs = f"the file {Path(config.dataset).name}", from_file(config, untrained)
        else:
            source, pairs = (
                "the task's reward, with no human label",
                _from_reward(config, env, untrained, quiet),
            )
    preferences = split_by_prompt(pairs, config.held_out)
    files = pairs_hash(read_pairs(config.dataset).values()) if config.dataset else ""
    record = {"source": source, "pairs": len(pairs), "files": files, "content": pairs_hash(pairs)}
    if config.env != NO_TASK:
        return Teacher(preferences, record)
    return Teacher(preferences, record, partial(_evaluate_on_pairs, _held_out(config, preferences)))


def held_out_pairs(config: PreferenceConfig, agent: Any) -> list[Pair]:
    """Of a run on a file that names no task."""
    return _held_out(config, split_by_prompt(from_file(config, policy_of(agent)), config.held_out))


def final_evaluation(config: RunConfig, env: Env, agent: Any) -> Evaluation:
    """On the task, or on held-out pairs where a run has only a file."""
    arguments = env, agent, config.eval_episodes, config.seed, Stream.FINAL
    if isinstance(config, PreferenceConfig) and config.env == NO_TASK:
        return _evaluate_on_pairs(held_out_pairs(config, agent), *arguments)
    return evaluate_agent(*arguments)


def _held_out(config: PreferenceConfig, preferences: Preferences) -> list[Pair]:
    if not preferences.held_out:
        raise UsageError(
            f"--held-out {config.held_out:g} leaves no prompt of {config.dataset} to score the run on. Give "
            "more prompts, raise --held-out, or name a task to score it on with --env."
        )
    return preferences.held_out


def _evaluate_on_pairs(
    pairs: list[Pair], _env: Env, agent: Any, most: int, seed: int, stream: Stream
) -> Evaluation:
    """A pair counts 1 if its chosen answer has the higher implicit reward, and ½ if neither has."""
    drawn = np.random.default_rng(derive(seed, stream)).permutation(len(pairs))[:most]
    own, reference = margins(policy_of(agent), [pairs[place] for place in sorted(drawn)])
    return Evaluation((np.sign(own - reference).astype(float) + 1) / 2, {})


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
    evaluate = trainer.teacher.evaluate
    before = evaluate(env, make_agent(config, env), config.eval_episodes, config.seed, Stream.FINAL)
    scores = {"mean": before.mean, "std": before.std} | before.measures
    summary = {f"untrained_{name}": value for name, value in scores.items()}
    if isinstance(given := trainer.teacher.given, Preferences) and given.held_out:
        summary |= _preferred(policy_of(agent), given.held_out)
    return summary


def _preferred(policy: "LanguageModel", pairs: list[Pair]) -> dict[str, float]:
    own, reference = margins(policy, pairs)
    return {
        "held_out_pairs": len(pairs),
        "preference_accuracy": float((own > reference).mean()),
        "chosen_likelier": float((own > 0).mean()),
        "untrained_chosen_likelier": float((reference > 0).mean()),
    }
