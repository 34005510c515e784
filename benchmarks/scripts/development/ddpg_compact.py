"""A short DDPG for Pendulum, with Ornstein-Uhlenbeck noise."""

import collections
import random

import gymnasium as gym
import numpy as np
import torch
import torch.nn as nn
import torch.nn.functional as F
import torch.optim as optim

lr_mu = 0.001  # choice
lr_q = 0.002  # choice
gamma = 0.98  # choice
tau = 0.01  # choice
batch_size = 64  # choice

memory = collections.deque(maxlen=50000)  # choice


class MuNet(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc1 = nn.Linear(3, 64)  # choice
        self.fc2 = nn.Linear(64, 64)  # choice
        self.fc_mu = nn.Linear(64, 1)  # choice
        self.optimizer = optim.Adam(self.parameters(), lr=lr_mu)

    def forward(self, s):
        h = F.relu(self.fc2(F.relu(self.fc1(s))))  # choice
        return 2 * torch.tanh(self.fc_mu(h))  # the torque is in [-2, 2]

    def train_net(self, q, s):
        loss = -q(s, self(s)).mean()
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()


class QNet(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc_s = nn.Linear(3, 48)  # choice
        self.fc_a = nn.Linear(1, 16)  # choice
        self.fc_h = nn.Linear(64, 64)  # choice
        self.fc_q = nn.Linear(64, 1)  # choice
        self.optimizer = optim.Adam(self.parameters(), lr=lr_q)

    def forward(self, s, a):
        h = torch.cat([self.fc_s(s), self.fc_a(a)], dim=1)
        h = F.relu(self.fc_h(F.relu(h)))  # choice
        return self.fc_q(h)

    def train_net(self, s, a, target):
        loss = F.smooth_l1_loss(self(s, a), target.detach())
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()


class OUNoise:  # all choice
    def __init__(self, theta=0.15, sigma=0.2):
        self.theta, self.sigma, self.x = theta, sigma, 0.0

    def __call__(self):
        self.x += -self.theta * self.x + self.sigma * random.gauss(0, 1)
        return self.x


def sample():
    cols = zip(*random.sample(memory, batch_size), strict=True)
    return [torch.tensor(np.array(c), dtype=torch.float) for c in cols]


def soft_update(net, net_target):
    for p, p_target in zip(net.parameters(), net_target.parameters(), strict=True):
        p_target.data.copy_(tau * p.data + (1.0 - tau) * p_target.data)


def main():
    env = gym.make("Pendulum-v1")
    mu, mu_target, q, q_target = MuNet(), MuNet(), QNet(), QNet()
    mu_target.load_state_dict(mu.state_dict())  # choice
    q_target.load_state_dict(q.state_dict())  # choice
    noise = OUNoise()  # choice
    score = 0.0  # choice

    for n_epi in range(1, 101):  # choice
        s, _ = env.reset()
        done = truncated = False
        while not (done or truncated):
            a = mu(torch.from_numpy(s)).item()
            a = min(max(a + noise(), -2.0), 2.0)  # choice
            s_prime, r, done, truncated, _ = env.step([a])
            memory.append((s, [a], [r / 10.0], s_prime, [0.0 if done else 1.0]))
            s = s_prime
            score += r  # choice

        if len(memory) >= 600:  # choice
            for _ in range(100):  # choice
                bs, ba, br, bs_prime, mask = sample()
                target = br + gamma * mask * q_target(bs_prime, mu_target(bs_prime))
                q.train_net(bs, ba, target)
                mu.train_net(q, bs)
                soft_update(q, q_target)
                soft_update(mu, mu_target)

        if n_epi % 5 == 0:  # all choice
            print(f"episode {n_epi}, avg score {score / 5:.1f}")
            score = 0.0

    env.close()  # choice


if __name__ == "__main__":
    main()
