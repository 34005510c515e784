"""Monte Carlo's loop: play a whole episode, then learn from it."""

if __name__ == "__main__":  # Reads the flags and trains.
    from common.launch import launch

    launch(__file__)

from common.env import Env
from common.progress import Progress

from .agent import Agent, discounted_returns, epsilon_greedy, epsilon_greedy_value


def train_episode(env: Env, agent: Agent, progress: Progress) -> None:
    """Plays one episode, and learns from its returns."""
    config = agent.config
    epsilon = progress.linear(config.epsilon_start, config.epsilon_end, config.epsilon_fraction)
    visits, rewards = [], []
    state, _ = env.reset()
    done = False
    while not done:
        action = epsilon_greedy(agent.q[state], epsilon, agent.rng)
        next_state, reward, terminated, truncated, _ = env.step(action)
        visits.append((state, action))
        rewards.append(reward)
        state, done = next_state, terminated or truncated
    # If the episode was truncated, the table estimates what the same policy would have got from there.
    last_value = 0.0 if terminated else epsilon_greedy_value(agent.q[state], epsilon)
    error = agent.learn(visits, discounted_returns(rewards, config.gamma, last_value))
    progress.log(error=error, epsilon=epsilon)
