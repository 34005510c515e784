"""Plays at random."""

if __name__ == "__main__":  # Reads the flags and trains.
    from common.launch import launch

    launch(__file__)

from common.env import Env
from common.progress import Progress

from .agent import Agent


def train_episode(env: Env, agent: Agent, progress: Progress) -> None:
    """Plays one episode, and learns nothing."""
    state, _ = env.reset()
    done = False
    while not done:
        state, _, terminated, truncated, _ = env.step(agent.act(state))
        done = terminated or truncated
