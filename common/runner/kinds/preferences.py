"""`train_update(preferences, agent, progress)`: a language model learns from pairs of answers."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from common._seeding import Stream, derive, seeded_globals
from common.config import NO_TASK, PreferenceConfig
from common.data import Pair, Preferences
from common.env import Env
from common.errors import UsageError

from ..data.preferences import holds_conversations, pairs_hash, read_pairs
from ..loading.algorithm import Algorithm
from ..loading.description import Description
from ..loading.environment import EnvFactory
from ..training.agent import language_model_of
from ..training.evaluation import Evaluation
from ..training.kind import Loop
from ._pairs import from_file, from_reward, margins, split_by_prompt
from .text import Text


class Preferring(Text):
    """A run on a file that names no task is scored on the file's held-out pairs."""

    rank = 2
    _preferences: Preferences | None = None

    @staticmethod
    def takes(algorithm: Algorithm) -> bool:
        return issubclass(algorithm.config_class, PreferenceConfig)

    def loop(self, env: Env, description: Description, quiet: bool) -> Loop:
        from common.language import LanguageModel

        config = self.config
        with seeded_globals(config.seed, Stream.DATA):
            untrained = LanguageModel(config)
            pairs = (
                from_file(config, untrained) if config.dataset else from_reward(config, env, untrained, quiet)
            )
        source = (
            f"the file {Path(config.dataset).name}"
            if config.dataset
            else "the task's reward, with no human label"
        )
        record = {
            "source": source,
            "pairs": len(pairs),
            "files": self.files_hash(),
            "content": pairs_hash(pairs),
        }
        return Loop(self._split(pairs), ticks=1, learned_from=record)

    @classmethod
    def located(cls, settings: Mapping[str, Any]) -> dict[str, Any]:
        file = settings.get("dataset")
        return super().located(settings) | (
            {"dataset": str(Path(file).expanduser().resolve())} if file else {}
        )

    @classmethod
    def implied(cls, chosen: Mapping[str, Any], factory: EnvFactory | None) -> dict[str, Any]:
        if not chosen.get("dataset"):
            return super().implied(chosen, factory)
        return {"env": NO_TASK, "chat": holds_conversations(chosen["dataset"])} | dict(chosen)

    def files_hash(self) -> str:
        return pairs_hash(read_pairs(self.config.dataset).values()) if self.config.dataset else ""

    def evaluate(self, env: Env, agent: Any, episodes: int, stream: Stream) -> Evaluation:
        """A pair counts 1 if its chosen answer has the higher implicit reward, and ½ if neither has."""
        if self.config.env != NO_TASK:
            return super().evaluate(env, agent, episodes, stream)
        pairs = self._held_out(agent)
        drawn = np.random.default_rng(derive(self.config.seed, stream)).permutation(len(pairs))[:episodes]
        own, reference = margins(language_model_of(agent), [pairs[place] for place in sorted(drawn)])
        return Evaluation((np.sign(own - reference).astype(float) + 1) / 2, {})

    def scores(self, env: Env, agent: Any, ticks: int, result: Evaluation) -> dict[str, Any]:
        scores = super().scores(env, agent, ticks, result)
        if not (pairs := self._held_out(agent)):
            return scores
        own, reference = margins(language_model_of(agent), pairs)
        return scores | {
            "held_out_pairs": len(pairs),
            "preference_accuracy": float((own > reference).mean()),
            "chosen_likelier": float((own > 0).mean()),
            "untrained_chosen_likelier": float((reference > 0).mean()),
        }

    def score_text(self, mean: float, std: float, episodes: int, measures: dict, remark: str = "") -> str:
        if self.config.env != NO_TASK:
            return super().score_text(mean, std, episodes, measures, remark)
        meaning = f"the share of {episodes:,} held-out pairs that it ranks as the file does"
        return f"Score: {mean:.4g}, {meaning}{remark}"

    def remarks(self, summary: Mapping[str, Any]) -> list[str]:
        lines = [] if self.config.env == NO_TASK else super().remarks(summary)
        if "held_out_pairs" in summary:
            lines.append(
                "Of {held_out_pairs:,} held-out pairs, the chosen answer has the higher implicit reward in "
                "{preference_accuracy:.0%}. It is the likelier one in {chosen_likelier:.0%} "
                "({untrained_chosen_likelier:.0%} before training).".format(**summary)
            )
        return lines

    def transcript(self, env: Env, agent: Any, episodes: int) -> Iterator[str]:
        if self.config.env != NO_TASK:
            yield from super().transcript(env, agent, episodes)
            return
        agents = {"before:": self._untrained(env), "after:": agent}
        for prompt in list(dict.fromkeys(pair.prompt for pair in self._held_out(agent)))[:episodes]:
            yield repr(prompt)
            yield from (f"  {name:<7} {each.act(prompt)!r}" for name, each in agents.items())

    def _split(self, pairs: list[Pair]) -> Preferences:
        config = self.config
        self._preferences = split_by_prompt(pairs, config.held_out)
        if config.env == NO_TASK and not self._preferences.held_out:
            raise UsageError(
                f"--held-out {config.held_out:g} leaves no prompt of {config.dataset} to score the run on. "
                "Give more prompts, raise --held-out, or name a task to score it on with --env."
            )
        return self._preferences

    def _held_out(self, agent: Any) -> list[Pair]:
        """A stored run reads its file again."""
        return (self._preferences or self._split(from_file(self.config, language_model_of(agent)))).held_out


KIND = Preferring
