"""n-step SARSA's loop."""

if __name__ == "__main__":  # Reads the flags and trains.
    from common.launch import launch

    launch(__file__)

from common.env import Env
from common.progress import Progress

from .agent import Agent, epsilon_greedy


def train_episode(env: Env, agent: Agent, progress: Progress) -> None:
    """Plays one episode, and learns from each step once n rewards have followed it."""
    config = agent.config
    epsilon = progress.linear(config.epsilon_start, config.epsilon_end, config.epsilon_fraction)
    lr = progress.linear(config.lr, config.lr * (1 - config.lr_decay))
    # The pairs that have not learned yet, and the rewards since the oldest of them.
    waiting, rewards = [], []
    state, _ = env.reset()
    action = epsilon_greedy(agent.q[state], epsilon, agent.rng)
    done = False
    while not done:
        next_state, reward, terminated, truncated, _ = env.step(action)
        next_action = epsilon_greedy(agent.q[next_state], epsilon, agent.rng)
        waiting.append((state, action))
        rewards.append(reward)
        state, action, done = next_state, next_action, terminated or truncated
        # The oldest pair learns once it has n rewards. At the episode's end, the others learn from fewer.
        while len(waiting) == config.n_step or (done and waiting):
            old_state, old_action = waiting.pop(0)
            error = agent.learn(old_state, old_action, rewards, state, action, terminated, lr)
            rewards.pop(0)
            progress.log(td_error=abs(error))
    progress.log(epsilon=epsilon, lr=lr)
