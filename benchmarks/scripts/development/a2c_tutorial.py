"""Advantage actor-critic with one body and two heads, updated every few steps."""

from collections import namedtuple
from itertools import count

import gymnasium as gym
import torch
import torch.nn.functional as F
from torch import nn, optim
from torch.distributions import Categorical

GAMMA = 0.98  # choice
LR = 3e-3  # choice
N_STEPS = 32  # choice
ENTROPY_WEIGHT = 0.01  # choice
MAX_EPISODES = 500  # choice
LOG_INTERVAL = 20  # choice
SEED = 7  # choice

env = gym.make("CartPole-v1")
env.reset(seed=SEED)  # choice
torch.manual_seed(SEED)  # choice

SavedStep = namedtuple("SavedStep", ["log_prob", "value", "entropy"])


class ActorCritic(nn.Module):
    def __init__(self, n_observations, n_actions):
        super().__init__()
        self.body = nn.Linear(n_observations, 128)  # choice
        self.policy_head = nn.Linear(128, n_actions)  # choice
        self.value_head = nn.Linear(128, 1)  # choice

    def forward(self, x):
        x = F.relu(self.body(x))  # choice
        return F.softmax(self.policy_head(x), dim=-1), self.value_head(x)


model = ActorCritic(env.observation_space.shape[0], env.action_space.n)
optimizer = optim.Adam(model.parameters(), lr=LR)
saved_steps = []
saved_rewards = []


def select_action(state):
    probs, value = model(torch.from_numpy(state).float())
    m = Categorical(probs)
    action = m.sample()
    saved_steps.append(SavedStep(m.log_prob(action), value, m.entropy()))
    return action.item()


def optimize_model(last_state):
    """Learn from the saved steps. last_state follows them, and is None if it is final."""
    R = 0.0
    if last_state is not None:
        with torch.no_grad():
            _, last_value = model(torch.from_numpy(last_state).float())
        R = last_value.item()

    returns = []
    for r in reversed(saved_rewards):
        R = r + GAMMA * R
        returns.append(R)
    returns.reverse()
    returns = torch.tensor(returns)

    batch = SavedStep(*zip(*saved_steps, strict=True))
    log_probs = torch.stack(batch.log_prob)
    values = torch.cat(batch.value)
    advantages = returns - values.detach()

    policy_loss = -(log_probs * advantages).sum()
    value_loss = F.smooth_l1_loss(values, returns, reduction="sum")
    loss = policy_loss + value_loss
    loss -= ENTROPY_WEIGHT * torch.stack(batch.entropy).sum()  # choice

    optimizer.zero_grad()
    loss.backward()
    optimizer.step()

    saved_steps.clear()
    saved_rewards.clear()


def main():
    running_reward = 20.0  # choice
    for i_episode in range(1, MAX_EPISODES + 1):  # choice
        state, _ = env.reset()
        ep_reward = 0  # choice
        for t in count(1):
            action = select_action(state)
            state, reward, terminated, truncated, _ = env.step(action)
            saved_rewards.append(reward)
            ep_reward += reward  # choice

            if terminated or truncated:
                optimize_model(None if terminated else state)
                break
            if t % N_STEPS == 0:  # choice
                optimize_model(state)

        running_reward += 0.05 * (ep_reward - running_reward)  # choice
        if i_episode % LOG_INTERVAL == 0:  # all choice
            print(f"Episode {i_episode}\tLast reward: {ep_reward:.0f}\tRunning reward: {running_reward:.1f}")
        if running_reward > env.spec.reward_threshold:  # all choice
            print(f"Solved after {i_episode} episodes")
            break


if __name__ == "__main__":
    main()
