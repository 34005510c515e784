"""GRPO's loop: draw prompts, write a group of completions for each, score them, and learn from them."""

if __name__ == "__main__":  # Reads the flags and trains.
    from common.launch import launch

    launch(__file__)

import numpy as np

from common.env import Task
from common.progress import Progress

from .agent import Agent


def train_rollout(task: Task, agent: Agent, progress: Progress) -> None:
    """Draws prompts, writes and scores a group of completions for each, and learns from them."""
    config = agent.config
    agent.optimizer.lr = progress.linear(config.lr, config.lr * (1 - config.lr_decay))
    problems = [problem for problem in task.draw(config.prompts) for _ in range(config.group_size)]
    completions = agent.explore([problem.prompt for problem in problems])
    rewards = [task.reward(problem, text) for problem, text in zip(problems, completions.texts, strict=True)]
    groups = np.reshape(rewards, (config.prompts, config.group_size))
    progress.log(**agent.learn(completions, groups), lr=agent.optimizer.lr)
