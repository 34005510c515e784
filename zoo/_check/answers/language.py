"""The tiny model on zoo/Letters-v0. Every completion can be listed, so the policy to reach is known."""

import json
import math
from collections.abc import Sequence
from contextlib import ExitStack
from itertools import permutations, product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from common.config import TINY_MODEL, Check, PreferenceConfig
from common.errors import RunError
from common.runner import (
    Algorithm,
    Stream,
    checked,
    field_types,
    language_model_of,
    prepare,
    resolve,
    seeded_globals,
)
from envs.language.letters import ANSWERS

from .problems import Problem
from .trial import Crash, Trial

_PAIRS = 26  # For each two completions of a prompt. 19 in 26 is σ(1), to three digits.
ONE_TOKEN = Problem("one token", "A completion is one token, and one of them has the reward 1.", 1, {})
TWO_TOKENS = Problem("two tokens", "A completion has up to two tokens, and one has the reward 1.", 1, {})
UNSCALED = Problem("no normalisation", "The same, without scaled rewards or a division by length.", 1, {})
LANGUAGE: dict[str, tuple[Problem, dict[str, Any]]] = {
    ONE_TOKEN.name: (ONE_TOKEN, {"max_tokens": 1}),
    TWO_TOKENS.name: (TWO_TOKENS, {"max_tokens": 2}),
    UNSCALED.name: (UNSCALED, {"max_tokens": 2, "scale_rewards": False, "divide_by": "max_tokens"}),
}
TOLERANCE = 0.06  # On each completion's probability.


def completions(max_tokens: int) -> list[str]:
    return ["".join(letters) for count in range(max_tokens + 1) for letters in product("ab?", repeat=count)]


def probabilities(policy: Any, prompt: str, texts: Sequence[str], reference: bool = False) -> np.ndarray:
    _, tokens, starts, ends, _ = policy.encode([prompt] * len(texts), texts)
    log_probs = (policy.reference if reference else policy)(tokens).detach().cpu().numpy()
    return np.exp([row[start:end].sum() for row, start, end in zip(log_probs, starts, ends, strict=True)])


def optimum(reference: np.ndarray, rewards: np.ndarray, beta: float) -> np.ndarray:
    """π* ∝ π_ref exp(r / β) has the highest reward − β KL(π ‖ π_ref)."""
    weights = reference * np.exp((rewards - rewards.max()) / beta)
    return weights / weights.sum()


def mean_advantages(chance: float, size: int, scale: bool) -> np.ndarray:
    """Of a wrong completion and of a right one, if each other one of the group is right with that chance."""
    means = np.zeros(2)
    for own, others in product((0, 1), range(size)):
        right = own + others
        deviation = math.sqrt(right * (size - right) / (size * (size - 1))) + 1e-4 if scale else 1
        share = math.comb(size - 1, others) * chance**others * (1 - chance) ** (size - 1 - others)
        means[own] += share * (own - right / size) / deviation
    return means


def group_fixed_point(
    paths: Sequence[str],
    reference: np.ndarray,
    right: np.ndarray,
    beta: float,
    size: int,
    scale: bool = True,
    by_length: bool = True,
) -> np.ndarray:
    """The policy at which GRPO's expected gradient is zero. It is not π*.

    A path has a character for each token of a completion. Each token's log π is pulled up by
    (A + β (π_ref / π − 1)) / length, and the pulls are followed in a table until they cancel.
    """
    prefixes = sorted({path[: end + 1] for path in paths for end in range(len(path))})
    uses = np.array([[path.startswith(prefix) for prefix in prefixes] for path in paths], float)
    siblings = np.array([[one[:-1] == other[:-1] for other in prefixes] for one in prefixes], float)
    first = reference @ uses / (siblings @ (reference @ uses))  # π_ref of each prefix's last token.
    weights, chances = 1 / uses.sum(1) if by_length else 1, first
    for _ in range(3000):
        policy = np.exp(uses @ np.log(chances))
        advantages = mean_advantages(policy @ right, size, scale)[right.astype(int)]
        mass = (policy * weights) @ uses
        pulls = (policy * weights * advantages) @ uses + mass * beta * (first / chances - 1)
        gradient = pulls - chances * (siblings @ pulls)
        chances = chances * np.exp(np.clip(0.1 * gradient / (mass * (1 + beta)), -0.3, 0.3))
        chances = np.maximum(chances / (siblings @ chances), 1e-12)
    return policy


def write_preferences(path: Path, max_tokens: int) -> None:
    """Each answer is chosen over each other in the share σ(r − r′) of their pairs, as DPO assumes."""
    lines = []
    for (prompt, answer), (one, other) in product(ANSWERS.items(), permutations(completions(max_tokens), 2)):
        share = 1 / (1 + math.exp((other == answer) - (one == answer)))
        lines += [json.dumps({"prompt": prompt, "chosen": one, "rejected": other})] * round(_PAIRS * share)
    path.write_text("\n".join(lines))


def expected_policy(config: Any, reference: np.ndarray, answer: str) -> np.ndarray:
    texts = completions(config.max_tokens)
    right = np.array([text == answer for text in texts], float)
    if not hasattr(config, "group_size"):
        return optimum(reference, right, max(config.beta, 1e-9))
    paths = [f"{text}."[: config.max_tokens] for text in texts]
    scale, by_length = (
        getattr(config, "scale_rewards", True),
        getattr(config, "divide_by", "") != "max_tokens",
    )
    return group_fixed_point(paths, reference, right, config.beta, config.group_size, scale, by_length)


def run_language_trial(
    algorithm: Algorithm, check: Check, name: str, seed: int, given: dict[str, Any]
) -> Trial:
    (problem, own), fields = LANGUAGE[name], field_types(algorithm.config_class)
    trial = Trial(problem, False, skipped=check.skip.get(name, ""))
    if missing := {"beta", *own} - fields.keys():
        trial.skipped = f"it has no {min(missing)} to set"
    if trial.skipped:
        return trial
    settings = check.settings | checked(algorithm, given) | own
    settings |= {"env": "zoo/Letters-v0", "model": TINY_MODEL, "seed": seed, "eval_every": 0, "keep": "last"}
    with ExitStack() as stack:
        if issubclass(algorithm.config_class, PreferenceConfig):
            path = Path(stack.enter_context(TemporaryDirectory()), "preferences.jsonl")
            write_preferences(path, settings["max_tokens"])
            settings |= {"dataset": str(path), "held_out": 0.0, "end_answers": False}
        trainer = prepare(resolve(algorithm, settings), stack)
        stack.enter_context(seeded_globals(seed, Stream.TRAINING))
        try:
            trainer.train(lambda _: None)
            trial.faults = _faults(trainer.config, language_model_of(trainer.agent))
        except RunError as error:
            trial.stopped = True
            trial.faults.append(f"Training stopped. {error}".removesuffix(" Try a lower --lr."))
        except (Exception, SystemExit) as error:
            raise Crash(trial.name) from error
    return trial


def _faults(config: Any, policy: Any) -> list[str]:
    texts, faults = completions(config.max_tokens), []
    for prompt, answer in ANSWERS.items():
        reference, found = (probabilities(policy, prompt, texts, frozen) for frozen in (True, False))
        expected = expected_policy(config, reference, answer)
        worst = abs(found - expected).argmax()
        if not abs(found - expected)[worst] <= TOLERANCE:
            faults.append(
                f"π({texts[worst]!r} after {prompt!r}), at first {reference[worst]:.2f}: "
                f"expected {expected[worst]:.2f}, found {found[worst]:.2f}"
            )
    return faults
