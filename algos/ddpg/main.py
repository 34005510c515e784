"""DDPG's loop: a few steps in every environment, then a few updates."""

if __name__ == "__main__":  # Reads the flags and trains.
    from common.launch import launch

    launch(__file__)

from common.env import Copies
from common.progress import Progress

from .agent import Agent


def train_rollout(envs: Copies, agent: Agent, progress: Progress) -> None:
    """Plays a few steps in every environment, and then makes a few updates."""
    config = agent.config
    for _ in range(config.train_every):
        states = envs.states
        actions = agent.explore(states, warming_up=progress.steps < config.learning_starts)
        next_states, rewards, terminated, _ = envs.step(actions)
        agent.replay.add_each(states, actions, rewards, next_states, terminated)

    if progress.steps >= config.learning_starts:
        lr = progress.linear(config.lr, config.lr * (1 - config.lr_decay))
        agent.actor_optimizer.lr = agent.critic_optimizer.lr = lr
        for _ in range(config.gradient_steps):
            progress.log(**agent.learn(), lr=lr)
