"""TRPO's loop: play a rollout, take one step of the policy within the trust region, and fit the critic."""

if __name__ == "__main__":  # Reads the flags and trains.
    from common.launch import launch

    launch(__file__)

from common.env import Copies, stack
from common.progress import Progress

from .agent import Agent, Rollout


def train_rollout(envs: Copies, agent: Agent, progress: Progress) -> None:
    config = agent.config
    agent.optimizer.lr = progress.linear(config.lr, config.lr * (1 - config.lr_decay))
    steps = []
    for _ in range(config.rollout_steps):
        states, masks = envs.states, envs.masks
        actions = agent.explore(states, masks)
        next_states, rewards, terminated, truncated = envs.step(actions)
        steps.append((states, actions, rewards, next_states, terminated, truncated, masks))

    rollout = Rollout(*map(stack, zip(*steps, strict=True)))
    batch = agent.prepare(rollout)
    progress.log(**agent.improve_policy(batch))
    for _ in range(config.epochs):
        for minibatch in agent.minibatches(batch):
            progress.log(value_loss=agent.fit_critic(minibatch))
    agent.update_state_normalizer(rollout)
    progress.log(**agent.diagnostics(batch), lr=agent.optimizer.lr)
