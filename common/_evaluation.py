"""Plays a policy without exploration and without learning."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._agent import Agent, new_agent, set_model
from ._seeding import Stream, advance, derive, seeded_globals
from .config import RunConfig
from .env import Env


@dataclass(frozen=True)
class Evaluation:
    rewards: np.ndarray
    success_rate: float | None  # Where the environment reports `is_success`.

    @property
    def mean(self) -> float:
        return float(self.rewards.mean())

    @property
    def std(self) -> float:
        return float(self.rewards.std())


def play(env: Env, agent: Agent, seed: int) -> Iterator[tuple[Any, float, dict]]:
    """One episode. Yields the state, reward and info after the reset and after each step."""
    if hasattr(agent, "reset"):
        agent.reset()
    state, info = env.reset(seed=seed)
    yield state, 0.0, info
    done = False
    while not done:
        state, reward, terminated, truncated, info = env.step(agent.act(state))
        done = terminated or truncated
        yield state, reward, info
    env._tally.finished.clear()


def evaluate_agent(env: Env, agent: Agent, episodes: int, seed: int, stream: Stream) -> Evaluation:
    rewards, successes = np.zeros(episodes), []
    first_seed = derive(seed, stream)
    with seeded_globals(seed, stream):
        for episode in range(episodes):
            total, success = 0.0, None
            for _, reward, info in play(env, agent, advance(first_seed, episode)):
                total += reward
                success = info.get("is_success", success)
            rewards[episode] = total
            successes.append(success)
    reported = any(success is not None for success in successes)
    return Evaluation(rewards, sum(map(bool, successes)) / episodes if reported else None)


def agent_with(model: dict[str, Any], config: RunConfig, env: Env, stream: Stream = Stream.FINAL) -> Any:
    """A new agent that holds the model. Playing with it changes nothing that training sees."""
    agent = new_agent(config, env, stream)
    set_model(agent, model, "The model")
    return agent
