"""Off-policy Monte Carlo's loop: play a whole episode with the behaviour policy, then learn from it."""

if __name__ == "__main__":  # Reads the flags and trains.
    from common.launch import launch

    launch(__file__)

from common.env import Env
from common.progress import Progress

from .agent import Agent


def train_episode(env: Env, agent: Agent, progress: Progress) -> None:
    config = agent.config
    epsilon = progress.linear(config.epsilon_start, config.epsilon_end, config.epsilon_fraction)
    episode = []
    state, _ = env.reset()
    done = False
    while not done:
        mask = env.mask
        action, probability = agent.explore(state, epsilon, mask)
        next_state, reward, terminated, truncated, _ = env.step(action)
        episode.append((state, action, reward, mask, probability))
        state, done = next_state, terminated or truncated
    # If the episode was truncated, the table estimates what the greedy policy would have got from there.
    agent.learn(episode, 0.0 if terminated else agent.value(state, env.mask))
    progress.log(epsilon=epsilon)
