"""An environment as a language model's loop sees it."""

from typing import NamedTuple

from ._single import Env

HELD_OUT = {"held_out": True}  # The options of each reset in an evaluation.


class Problem(NamedTuple):
    prompt: str
    seed: int  # A reset with it gives this prompt.


class Task:
    """An environment for a language model, in which one prompt can be answered many times."""

    def __init__(self, env: Env) -> None:
        self._env = env

    def draw(self, count: int) -> list[Problem]:
        """New problems for training."""
        seeds = [self._env.tracker.next_seed() for _ in range(count)]
        return [Problem(self._env.reset(seed=seed)[0], seed) for seed in seeds]

    def reward(self, problem: Problem, completion: str) -> float:
        """Plays the completion. It counts as one step, and as one episode."""
        tracker = self._env.tracker
        if self._env.reset(seed=problem.seed)[0] != problem.prompt:
            tracker.fail("The environment gave two prompts for one seed", "Draw from its np_random alone.")
        _, reward, terminated, truncated, _ = self._env.step(completion)
        if not (terminated or truncated):
            tracker.fail("The episode went on after a completion", "Return terminated=True from step().")
        return reward
