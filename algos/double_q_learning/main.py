"""Double Q-learning's loop."""

if __name__ == "__main__":  # Reads the flags and trains.
    from common.launch import launch

    launch(__file__)

from common.env import Env
from common.progress import Progress

from .agent import Agent, epsilon_greedy


def train_episode(env: Env, agent: Agent, progress: Progress) -> None:
    """Plays one episode, and learns from each step."""
    config = agent.config
    epsilon = progress.linear(config.epsilon_start, config.epsilon_end, config.epsilon_fraction)
    lr = progress.linear(config.lr, config.lr * (1 - config.lr_decay))
    state, _ = env.reset()
    done = False
    while not done:
        action = epsilon_greedy(agent.action_values(state), epsilon, agent.rng)
        next_state, reward, terminated, truncated, _ = env.step(action)
        error = agent.learn(state, action, reward, next_state, terminated, lr)
        progress.log(td_error=abs(error))
        state, done = next_state, terminated or truncated
    progress.log(epsilon=epsilon, lr=lr)
