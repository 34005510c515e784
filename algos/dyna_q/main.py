"""Dyna-Q's loop: act, learn the model, learn from the step, and plan."""

if __name__ == "__main__":  # Reads the flags and trains.
    from common.launch import launch

    launch(__file__)

from common.env import Env
from common.progress import Progress

from .agent import Agent


def train_episode(env: Env, agent: Agent, progress: Progress) -> None:
    config = agent.config
    epsilon = progress.linear(config.epsilon_start, config.epsilon_end, config.epsilon_fraction)
    lr = progress.linear(config.lr, config.lr * (1 - config.lr_decay))
    state, _ = env.reset()
    first_step, done = progress.steps, False
    while not done:
        mask = env.mask
        action = agent.explore(state, epsilon, mask)
        next_state, reward, terminated, truncated, _ = env.step(action)
        agent.observe((state, action), mask, (reward, next_state, terminated, env.mask))
        error = agent.learn((state, action), lr)  # The model now holds this very step.
        agent.plan(lr)
        progress.log(td_error=abs(error))
        state, done = next_state, terminated or truncated
    progress.log(epsilon=epsilon, lr=lr, episode_length=progress.steps - first_step)
