"""n-step SARSA's loop."""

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
    # The pairs that have not learned yet, and the rewards since the oldest of them.
    waiting, rewards = [], []
    state, _ = env.reset()
    action = agent.explore(state, epsilon, env.mask)
    done = False
    while not done:
        next_state, reward, terminated, truncated, _ = env.step(action)
        next_action = agent.explore(next_state, epsilon, env.mask)
        waiting.append((state, action))
        rewards.append(reward)
        state, action, done = next_state, next_action, terminated or truncated
        # The oldest pair learns once it has n rewards. At the episode's end, the others learn from fewer.
        while len(waiting) == config.n_step or (done and waiting):
            error = agent.learn(*waiting[0], rewards, state, action, terminated, lr)
            progress.log(td_error=abs(error))
            waiting, rewards = waiting[1:], rewards[1:]
    progress.log(epsilon=epsilon, lr=lr)
