"""Soft actor-critic with a learned temperature on Pendulum."""

import collections
import random

import gymnasium as gym
import numpy as np
import torch
import torch.nn as nn
import torch.nn.functional as F
import torch.optim as optim
from torch.distributions import Normal

lr_pi = 0.002  # choice
lr_q = 0.003  # choice
lr_alpha = 0.001  # choice
init_alpha = 0.02  # choice
target_entropy = -1.0  # choice
gamma = 0.98  # choice
tau = 0.02  # choice
batch_size = 64  # choice
buffer_limit = 20000  # choice
print_interval = 4  # choice


class ReplayBuffer:
    def __init__(self):
        self.buffer = collections.deque(maxlen=buffer_limit)  # choice

    def put(self, s, a, r, s_prime, done):
        self.buffer.append((s, a, [r], s_prime, [0.0 if done else 1.0]))

    def sample(self, n):
        cols = zip(*random.sample(self.buffer, n), strict=True)
        return [torch.tensor(np.array(col), dtype=torch.float) for col in cols]


class PolicyNet(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc1 = nn.Linear(3, 64)  # choice
        self.fc2 = nn.Linear(64, 64)  # choice
        self.fc_mu = nn.Linear(64, 1)  # choice
        self.fc_std = nn.Linear(64, 1)  # choice
        self.optimizer = optim.Adam(self.parameters(), lr=lr_pi)
        self.log_alpha = torch.tensor(init_alpha).log().requires_grad_()  # choice
        self.alpha_optimizer = optim.Adam([self.log_alpha], lr=lr_alpha)

    def forward(self, x):
        x = F.relu(self.fc2(F.relu(self.fc1(x))))  # choice
        std = F.softplus(self.fc_std(x)) + 1e-4  # choice
        dist = Normal(self.fc_mu(x), std)
        u = dist.rsample()
        a = torch.tanh(u)
        log_prob = dist.log_prob(u) - torch.log(1 - a.pow(2) + 1e-6)
        return a, log_prob

    def train_net(self, q1, q2, s):
        a, log_prob = self(s)
        min_q = torch.min(q1(s, a), q2(s, a))
        loss = (self.log_alpha.exp().detach() * log_prob - min_q).mean()
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()

        alpha_loss = -(self.log_alpha * (log_prob.detach() + target_entropy)).mean()
        self.alpha_optimizer.zero_grad()
        alpha_loss.backward()
        self.alpha_optimizer.step()


class QNet(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc1 = nn.Linear(4, 64)  # choice
        self.fc2 = nn.Linear(64, 64)  # choice
        self.fc_out = nn.Linear(64, 1)  # choice
        self.optimizer = optim.Adam(self.parameters(), lr=lr_q)

    def forward(self, s, a):
        x = torch.cat([s, a], dim=1)
        x = F.relu(self.fc2(F.relu(self.fc1(x))))  # choice
        return self.fc_out(x)

    def train_net(self, s, a, target):
        loss = F.smooth_l1_loss(self(s, a), target)
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()

    def soft_update(self, net_target):
        for p_target, p in zip(net_target.parameters(), self.parameters(), strict=True):
            p_target.data.copy_(p_target.data * (1.0 - tau) + p.data * tau)


def train(pi, q1, q2, q1_target, q2_target, memory):
    s, a, r, s_prime, mask = memory.sample(batch_size)
    with torch.no_grad():
        a_prime, log_prob = pi(s_prime)
        min_q = torch.min(q1_target(s_prime, a_prime), q2_target(s_prime, a_prime))
        target = r + gamma * mask * (min_q - pi.log_alpha.exp() * log_prob)
    q1.train_net(s, a, target)
    q2.train_net(s, a, target)
    pi.train_net(q1, q2, s)
    q1.soft_update(q1_target)
    q2.soft_update(q2_target)


def main():
    env = gym.make("Pendulum-v1")
    memory = ReplayBuffer()
    pi, q1, q2, q1_target, q2_target = PolicyNet(), QNet(), QNet(), QNet(), QNet()
    q1_target.load_state_dict(q1.state_dict())  # choice
    q2_target.load_state_dict(q2.state_dict())  # choice
    score = 0.0  # choice

    for n_epi in range(1, 61):  # choice
        s, _ = env.reset()
        done = False
        while not done:
            a = pi(torch.from_numpy(s).float())[0].detach().numpy()
            s_prime, r, terminated, truncated, _ = env.step(2.0 * a)
            done = terminated or truncated
            memory.put(s, a, r / 10.0, s_prime, terminated)
            s = s_prime
            score += r  # choice

        if len(memory.buffer) > 500:  # choice
            for _ in range(100):  # choice
                train(pi, q1, q2, q1_target, q2_target, memory)

        if n_epi % print_interval == 0:  # all choice
            alpha = pi.log_alpha.exp().item()
            print(f"episode {n_epi}, avg score {score / print_interval:.1f}, alpha {alpha:.4f}")
            score = 0.0
    env.close()  # choice


if __name__ == "__main__":
    main()
