"""A short DQN for CartPole."""

import collections
import random

import gymnasium as gym
import numpy as np
import torch
import torch.nn as nn
import torch.nn.functional as F
import torch.optim as optim

lr = 0.001  # choice
gamma = 0.98  # choice
buffer_limit = 20000  # choice
batch_size = 32  # choice
sync_interval = 10  # choice

memory = collections.deque(maxlen=buffer_limit)  # choice


class Qnet(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc1 = nn.Linear(4, 64)  # choice
        self.fc2 = nn.Linear(64, 64)  # choice
        self.fc_q = nn.Linear(64, 2)  # choice

    def forward(self, x):
        x = F.relu(self.fc2(F.relu(self.fc1(x))))  # choice
        return self.fc_q(x)

    def act(self, s, eps):
        if random.random() < eps:
            return random.randrange(2)
        return self(torch.from_numpy(s)).argmax().item()

    def train_net(self, q_target, optimizer):
        for _ in range(20):  # choice
            cols = zip(*random.sample(memory, batch_size), strict=True)
            s, a, r, s_prime, mask = (torch.tensor(np.array(c), dtype=torch.float) for c in cols)
            q_a = self(s).gather(1, a.long())
            q_prime = q_target(s_prime).max(1, keepdim=True)[0]
            y = r + gamma * mask * q_prime
            loss = F.smooth_l1_loss(q_a, y.detach())

            optimizer.zero_grad()
            loss.backward()
            optimizer.step()


def main():
    env = gym.make("CartPole-v1")
    q, q_target = Qnet(), Qnet()
    q_target.load_state_dict(q.state_dict())  # choice
    optimizer = optim.Adam(q.parameters(), lr=lr)
    score = 0.0  # choice

    for n_epi in range(1, 401):  # choice
        eps = max(0.02, 0.5 - n_epi / 300)  # choice
        s, _ = env.reset()
        done = False

        while not done:
            a = q.act(s, eps)
            s_prime, r, terminated, truncated, _ = env.step(a)
            done = terminated or truncated
            mask = 0.0 if terminated else 1.0
            memory.append((s, [a], [r / 10.0], s_prime, [mask]))
            s = s_prime
            score += r  # choice

        if len(memory) > 500:  # choice
            q.train_net(q_target, optimizer)

        if n_epi % sync_interval == 0:  # choice
            q_target.load_state_dict(q.state_dict())

        if n_epi % 20 == 0:  # all choice
            print(f"episode {n_epi}, score {score / 20:.1f}, buffer {len(memory)}, eps {eps:.2f}")
            score = 0.0

    env.close()  # choice


if __name__ == "__main__":
    main()
