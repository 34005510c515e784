"""`train_rollout(task, agent, progress)`: a language model answers the prompts of a task."""

import textwrap
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from common._seeding import Stream, advance, derive, seeded_globals
from common.config import NO_TASK, TINY_MODEL
from common.env import Env, Task
from common.env._task import HELD_OUT
from common.errors import UsageError

from ..loading.algorithm import Algorithm
from ..loading.description import Description
from ..loading.environment import EnvFactory
from ..training.agent import new_agent
from ..training.evaluation import Evaluation, episode_seeds, evaluate_agent, play
from ..training.kind import Kind, Loop


class Text(Kind):
    packages = ("peft", "tokenizers", "transformers")

    @staticmethod
    def takes(algorithm: Algorithm) -> bool:
        return algorithm.writes_text

    def loop(self, env: Env, description: Description, quiet: bool) -> Loop:
        return Loop(Task(env))

    @classmethod
    def located(cls, settings: Mapping[str, Any]) -> dict[str, Any]:
        model = settings.get("model")
        is_folder = model and model != TINY_MODEL and Path(model).expanduser().is_dir()
        return {"model": str(Path(settings["model"]).expanduser().resolve())} if is_folder else {}

    @classmethod
    def implied(cls, chosen: Mapping[str, Any], factory: EnvFactory | None) -> dict[str, Any]:
        if chosen.get("env") == NO_TASK:
            raise UsageError(f"{NO_TASK} is only for a run on a file of preferences: dpo with --dataset.")
        return {}

    def pinned(self, changed: Mapping[str, Any]) -> dict[str, Any]:
        """The revision that the model has now. A folder's is a fingerprint of its files."""
        from common.language._base import revision_of

        another = "model" in changed and "revision" not in changed
        return {"revision": revision_of(replace(self.config, revision="") if another else self.config)}

    def first_action(self, env: Env, agent: Any, state: Any) -> Any:
        return agent.act(state)  # A prompt may be too long for the model.

    def evaluate(self, env: Env, agent: Any, episodes: int, stream: Stream) -> Evaluation:
        seed = self.config.seed
        if hasattr(agent, "act_on_all"):  # It writes many completions at once.
            with seeded_globals(seed, stream):
                resets = (
                    env.reset(seed=each, options=HELD_OUT) for each in episode_seeds(seed, stream, episodes)
                )
                prompts = list(dict.fromkeys(prompt for prompt, _ in resets))
                ready, act = dict(zip(prompts, agent.act_on_all(prompts), strict=True)), agent.act
            agent = SimpleNamespace(act=lambda prompt: ready[prompt] if prompt in ready else act(prompt))
        return evaluate_agent(env, agent, episodes, seed, stream, HELD_OUT)

    def scores(self, env: Env, agent: Any, ticks: int, result: Evaluation) -> dict[str, Any]:
        """The untrained model on the final evaluation's problems. Random characters would be no baseline."""
        before = self.evaluate(env, self._untrained(env), self.config.eval_episodes, Stream.FINAL)
        scores = {"mean": before.mean, "std": before.std} | before.measures
        return {f"untrained_{name}": value for name, value in scores.items()}

    def remarks(self, summary: Mapping[str, Any]) -> list[str]:
        before = {name.removeprefix("untrained_"): x for name, x in summary.items() if "untrained_" in name}
        text = self.score_text(before["mean"], before["std"], self.config.eval_episodes, before)
        return ["Before training, on the same problems:", textwrap.indent(text, "  ")]

    def transcript(self, env: Env, agent: Any, episodes: int) -> Iterator[str]:
        """For the final evaluation's first prompts. Each text is quoted, so that all its characters show."""
        agents, seed = {"before:": self._untrained(env), "after:": agent}, self.config.seed
        with seeded_globals(seed, Stream.FINAL):
            for episode in range(episodes):
                for number, (name, each) in enumerate(agents.items()):
                    (prompt, _, _), *_ = play(
                        env, each, advance(derive(seed, Stream.FINAL), episode), HELD_OUT
                    )
                    if number == 0:
                        yield repr(prompt)
                    completion = env.tracker.episode()["actions"][0]
                    yield f"  {name:<7} reward {env.tracker.score:<8.3g}{completion!r}"

    def _untrained(self, env: Env) -> Any:
        return new_agent(self.algorithm, self.config, env)


KIND = Text
