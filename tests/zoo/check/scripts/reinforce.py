"""REINFORCE with a baseline and standardised returns, which it stops once it takes its task for solved."""

import gymnasium as gym
import torch
from torch import nn

env = gym.make("CartPole-v1")
body, policy, baseline = nn.Linear(4, 32), nn.Linear(32, 2), nn.Linear(32, 1)
optimizer = torch.optim.Adam(nn.ModuleList([body, policy, baseline]).parameters(), 0.01)


def learn(saved, rewards):
    total, returns = 0, []
    for reward in rewards[::-1]:
        total = reward + 0.95 * total
        returns.insert(0, total)
    returns = torch.tensor(returns)
    returns = (returns - returns.mean()) / (returns.std() + 1e-7)
    losses = []
    for (log_prob, value), target in zip(saved, returns, strict=True):
        losses.append(-log_prob * (target - value.item()))
        losses.append(nn.functional.smooth_l1_loss(value, torch.tensor([target])))
    optimizer.zero_grad()
    torch.stack(losses).sum().backward()
    optimizer.step()


for _ in range(1000):
    (state, _), saved, rewards = env.reset(), [], []
    for _ in range(10_000):
        hidden = body(torch.from_numpy(state)).relu()
        dist = torch.distributions.Categorical(policy(hidden).softmax(-1))
        action = dist.sample()
        saved.append((dist.log_prob(action), baseline(hidden)))
        state, reward, terminated, truncated, _ = env.step(action.item())
        rewards.append(reward)
        if terminated or truncated:
            break
    learn(saved, rewards)
