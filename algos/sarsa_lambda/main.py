"""Sarsa(λ)'s loop."""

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
    agent.start_episode()
    features = agent.features(env.reset()[0])
    action = agent.explore(features, epsilon, env.mask)
    done = False
    while not done:
        next_state, reward, terminated, truncated, _ = env.step(action)
        next_features = agent.features(next_state)
        next_action = agent.explore(next_features, epsilon, env.mask)
        error = agent.learn(features, action, reward, next_features, next_action, terminated, lr)
        progress.log(td_error=abs(error))
        features, action, done = next_features, next_action, terminated or truncated
    progress.log(epsilon=epsilon, lr=lr)
