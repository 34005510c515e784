"""REINFORCE's loop: play a whole episode, then learn from it."""

if __name__ == "__main__":  # Reads the flags and trains.
    from common.launch import launch

    launch(__file__)

from common.env import Env
from common.networks import to_tensor
from common.progress import Progress

from .agent import Agent, continued_return, discounted_returns


def train_episode(env: Env, agent: Agent, progress: Progress) -> None:
    """Plays one episode, and takes one gradient step on its returns."""
    config = agent.config
    decay = progress.linear(1, 1 - config.lr_decay)
    agent.policy_optimizer.lr, agent.baseline_optimizer.lr = decay * config.lr, decay * config.baseline_lr
    states, actions, rewards = [], [], []
    state, _ = env.reset()
    done = False
    while not done:
        action = agent.explore(state)
        next_state, reward, terminated, truncated, _ = env.step(action)
        states.append(state)
        actions.append(action)
        rewards.append(reward)
        state, done = next_state, terminated or truncated

    last_value = 0.0
    if not terminated:  # The episode was truncated, so the rest of its return is estimated.
        estimate = agent.value(state)
        last_value = continued_return(rewards, config.gamma) if estimate is None else estimate
    returns = discounted_returns(rewards, config.gamma, last_value)
    seen, played, targets = (to_tensor(column, agent.device) for column in (states, actions, returns))
    progress.log(**agent.learn(seen, played, targets), lr=agent.policy_optimizer.lr)
