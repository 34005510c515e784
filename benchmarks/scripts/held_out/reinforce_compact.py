"""REINFORCE on CartPole."""

import gymnasium as gym
import torch
import torch.nn as nn
import torch.nn.functional as F
import torch.optim as optim
from torch.distributions import Categorical

learning_rate = 0.003  # choice
gamma = 0.98  # choice
n_episodes = 400  # choice
print_interval = 20  # choice


class Policy(nn.Module):
    def __init__(self):
        super().__init__()
        self.data = []
        self.fc1 = nn.Linear(4, 64)  # choice
        self.fc2 = nn.Linear(64, 2)  # choice
        self.optimizer = optim.Adam(self.parameters(), lr=learning_rate)

    def forward(self, x):
        x = F.relu(self.fc1(x))  # choice
        return F.softmax(self.fc2(x), dim=-1)

    def put_data(self, item):
        self.data.append(item)

    def train_net(self):
        G, G_lst, logp_lst = 0.0, [], []
        for r, logp in reversed(self.data):
            G = r + gamma * G
            G_lst.append(G)
            logp_lst.append(logp)
        ret = torch.tensor(G_lst)
        ret = (ret - ret.mean()) / (ret.std() + 1e-8)  # choice
        loss = -(torch.stack(logp_lst) * ret).sum()
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()
        self.data = []


def main():
    env = gym.make("CartPole-v1")
    pi = Policy()
    score = 0.0  # choice

    for n_epi in range(1, n_episodes + 1):  # choice
        s, _ = env.reset()
        done = False
        while not done:
            m = Categorical(pi(torch.from_numpy(s).float()))
            a = m.sample()
            s_prime, r, terminated, truncated, _ = env.step(a.item())
            done = terminated or truncated
            pi.put_data((r / 100.0, m.log_prob(a)))
            s = s_prime
            score += r  # choice
        pi.train_net()

        if n_epi % print_interval == 0:  # all choice
            print(f"episode {n_epi}, avg score {score / print_interval:.1f}")
            score = 0.0
    env.close()  # choice


if __name__ == "__main__":
    main()
