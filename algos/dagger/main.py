"""DAgger's loop: play a round, have the expert label every state, then learn from all the rounds so far."""

if __name__ == "__main__":  # Reads the flags and trains.
    from common.launch import launch

    launch(__file__)

from common.data import Expert
from common.env import Env
from common.progress import Progress

from .agent import Agent, expert_share


def train_episode(env: Env, agent: Agent, progress: Progress, expert: Expert) -> None:
    """Plays a round of whole episodes that the expert labels, then learns from all rounds so far."""
    config = agent.config
    beta = expert_share(config.beta_decay, agent.rounds)
    states: list = []
    labels: list = []
    while len(states) < config.round_steps:
        state, _ = env.reset()
        expert.reset()
        done = False
        while not done:
            label = expert.act(state)
            states.append(env.plain(state))
            labels.append(label)
            action = label if agent.rng.random() < beta else agent.act(state)
            state, _, terminated, truncated, _ = env.step(action)  # The reward is not used.
            done = terminated or truncated

    agent.aggregate(states, labels)
    agent.optimizer.lr = progress.linear(config.lr, config.lr * (1 - config.lr_decay))
    for _ in range(config.gradient_steps):
        progress.log(loss=agent.learn())
    progress.log(beta=beta, lr=agent.optimizer.lr)
