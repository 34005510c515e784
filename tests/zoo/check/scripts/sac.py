"""SAC with a learned temperature, whose critics take the action in a layer of its own."""

import random

import gymnasium as gym
import numpy as np
import torch
from torch import nn


class Actor(nn.Module):
    def __init__(self):
        super().__init__()
        self.body, self.mean, self.std = nn.Linear(3, 32), nn.Linear(32, 1), nn.Linear(32, 1)

    def forward(self, state):
        hidden = self.body(state).relu()
        dist = torch.distributions.Normal(self.mean(hidden), nn.functional.softplus(self.std(hidden)))
        drawn = dist.rsample()
        action = drawn.tanh()
        return action, dist.log_prob(drawn) - torch.log(1 - action.pow(2) + 1e-7)


class Critic(nn.Module):
    def __init__(self):
        super().__init__()
        self.state, self.action, self.out = nn.Linear(3, 16), nn.Linear(1, 16), nn.Linear(32, 1)
        self.optimizer = torch.optim.Adam(self.parameters(), 1e-3)

    def forward(self, state, action):
        return self.out(torch.cat([self.state(state), self.action(action)], 1).relu())


def step(optimizer, loss):
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()


env, memory, actor = gym.make("Pendulum-v1"), [], Actor()
critics, targets = [Critic(), Critic()], [Critic(), Critic()]
log_alpha = torch.tensor(np.log(0.2), requires_grad=True)
actor_optimizer, alpha_optimizer = (
    torch.optim.Adam(actor.parameters(), 1e-3),
    torch.optim.Adam([log_alpha], 1e-3),
)
state, _ = env.reset()
for _ in range(20_000):
    action = actor(torch.tensor(state))[0].item()
    next_state, reward, _, truncated, _ = env.step([2 * action])
    memory.append((state, [action], [reward / 10], next_state))
    state = env.reset()[0] if truncated else next_state
    if len(memory) < 380:
        continue
    s, a, r, s2 = (
        torch.tensor(np.array(each)).float() for each in zip(*random.sample(memory, 64), strict=True)
    )
    with torch.no_grad():
        a2, log_prob = actor(s2)
        lower = torch.min(targets[0](s2, a2), targets[1](s2, a2))
        target = r + 0.98 * (lower - log_alpha.exp() * log_prob)
    for critic in critics:
        step(critic.optimizer, nn.functional.smooth_l1_loss(critic(s, a), target))
    own, log_prob = actor(s)
    step(
        actor_optimizer,
        (log_alpha.exp() * log_prob - torch.min(critics[0](s, own), critics[1](s, own))).mean(),
    )
    step(alpha_optimizer, -(log_alpha * (log_prob - 1).detach()).mean())
    for critic, its_target in zip(critics, targets, strict=True):
        for weight, old in zip(critic.parameters(), its_target.parameters(), strict=True):
            old.data.copy_(0.99 * old.data + 0.01 * weight.data)
