"""Environments whose observations are prompts, and whose actions are whole completions."""

from typing import TYPE_CHECKING, Any, NamedTuple

from gymnasium import spaces

from ..errors import UsageError
from ._actions import BadAction, Decoder
from ._observations import BadObservation, Encoder

if TYPE_CHECKING:
    from ._single import Env

HELD_OUT = {"held_out": True}  # The options of each reset in an evaluation.


class Problem(NamedTuple):
    prompt: str
    seed: int  # A reset with it gives this prompt.


class Task:
    """An environment for a language model, in which one prompt can be answered many times."""

    def __init__(self, env: "Env") -> None:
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


def text_translations(observations: spaces.Space, actions: spaces.Space) -> tuple[Encoder, Decoder]:
    if not (isinstance(observations, spaces.Text) and isinstance(actions, spaces.Text)):
        raise UsageError("its observations and actions must both be Text, as docs/language.md describes.")

    def prompt(observation: Any) -> str:
        if not isinstance(observation, str):
            raise BadObservation(f"the observation {observation!r:.80}, which is not a text")
        return str(observation)

    def completion(action: Any) -> str:
        if not isinstance(action, str):
            raise BadAction(f"the action {action!r:.80}, which is not a text")
        return str(action)

    return Encoder(observations, prompt), Decoder("text", actions, completion, completion)
