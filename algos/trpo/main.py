"""TRPO's loop: play a rollout, take one step of the policy within the trust region, and fit the critic."""

if __name__ == "__main__":  # Reads the flags and trains.
    from common.launch import launch

    launch(__file__)

from common.diagnostics import critic_fit
from common.env import Copies, Rollout
from common.progress import Progress

from .agent import Agent


def train_rollout(envs: Copies, agent: Agent, progress: Progress) -> None:
    """Plays a rollout, takes one step of the policy, and then fits the critic for several epochs."""
    config = agent.config
    agent.optimizer.lr = progress.linear(config.lr, config.lr * (1 - config.lr_decay))
    steps = []
    for _ in range(config.rollout_steps):
        states = envs.states
        actions = agent.explore(states)
        next_states, rewards, terminated, truncated = envs.step(actions)
        steps.append((states, actions, rewards, next_states, terminated, truncated))

    rollout = Rollout.of(steps)
    batch = agent.prepare(rollout)
    progress.log(**agent.improve_policy(batch))
    for _ in range(config.epochs):
        for minibatch in agent.minibatches(batch):
            progress.log(value_loss=agent.fit_critic(minibatch))
    progress.log(explained_variance=critic_fit(agent, batch), lr=agent.optimizer.lr)
