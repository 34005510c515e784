"""Off-policy Monte Carlo's loop: play a whole episode with the behaviour policy, then learn from it."""

if __name__ == "__main__":  # Reads the flags and trains.
    from common.launch import launch

    launch(__file__)

from common.env import Env
from common.progress import Progress

from .agent import Agent, epsilon_greedy_probabilities


def train_episode(env: Env, agent: Agent, progress: Progress) -> None:
    """Plays one episode with the ε-greedy policy b, and learns the greedy policy's values from it."""
    config = agent.config
    epsilon = progress.linear(config.epsilon_start, config.epsilon_end, config.epsilon_fraction)
    episode = []
    state, _ = env.reset()
    done = False
    while not done:
        probabilities = epsilon_greedy_probabilities(agent.q[state], epsilon)
        action = int(agent.rng.choice(len(probabilities), p=probabilities))
        next_state, reward, terminated, truncated, _ = env.step(action)
        episode.append((state, action, reward, probabilities[action]))
        state, done = next_state, terminated or truncated
    # If the episode was truncated, the table estimates what the greedy policy would have got from there.
    last_value = 0.0 if terminated else agent.value(state)
    agent.learn(episode, last_value)
    progress.log(epsilon=epsilon)
