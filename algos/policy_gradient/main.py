"""REINFORCE's loop: play a whole episode, then learn from it."""

if __name__ == "__main__":  # Read the flags, load this folder as a package of its own, and train.
    try:
        from common.launch import launch
    except ModuleNotFoundError:
        raise SystemExit("Study Zoo is not installed. Run: pip install -r requirements.txt") from None
    launch(__file__)

from common.env import Env, stack
from common.networks import to_tensor
from common.progress import Progress

from .agent import Agent, continued_return, discounted_returns


def train_episode(env: Env, agent: Agent, progress: Progress) -> None:
    config = agent.config
    decay = progress.linear(1, 1 - config.lr_decay)
    agent.policy_optimizer.lr, agent.baseline_optimizer.lr = decay * config.lr, decay * config.baseline_lr
    states, masks, actions, rewards = [], [], [], []
    state, _ = env.reset()
    done = False
    while not done:
        masks.append(env.mask)
        action = agent.explore(state, env.mask)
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
    progress.log(**agent.learn(seen, played, targets, stack(masks)), lr=agent.policy_optimizer.lr)
