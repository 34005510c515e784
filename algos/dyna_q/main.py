"""Dyna-Q's loop: act, learn the model, learn from the step, and plan."""

if __name__ == "__main__":  # Reads the flags and trains.
    from common.launch import launch

    launch(__file__)

from common.env import Env
from common.progress import Progress

from .agent import Agent, epsilon_greedy


def train_episode(env: Env, agent: Agent, progress: Progress) -> None:
    """Plays one episode. It learns from each step, and then from steps of the model."""
    config = agent.config
    epsilon = progress.linear(config.epsilon_start, config.epsilon_end, config.epsilon_fraction)
    lr = progress.linear(config.lr, config.lr * (1 - config.lr_decay))
    first_step = progress.steps
    state, _ = env.reset()
    done = False
    while not done:
        action = epsilon_greedy(agent.q[state], epsilon, agent.rng)
        next_state, reward, terminated, truncated, _ = env.step(action)
        agent.observe(state, action, reward, next_state, terminated)
        error = agent.learn((state, action), lr)  # The model now holds this very step.
        agent.plan(lr)
        progress.log(td_error=abs(error))
        state, done = next_state, terminated or truncated
    progress.log(epsilon=epsilon, lr=lr, episode_length=progress.steps - first_step)
