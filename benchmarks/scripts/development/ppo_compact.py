"""A short PPO for CartPole."""

import gymnasium as gym
import numpy as np
import torch
import torch.nn as nn
import torch.nn.functional as F
import torch.optim as optim
from torch.distributions import Categorical

lr = 0.001  # choice
gamma = 0.98  # choice
lmbda = 0.95  # choice
eps_clip = 0.2  # choice
n_epochs = 3  # choice
horizon = 32  # choice


class PPO(nn.Module):
    def __init__(self):
        super().__init__()
        self.data = []
        self.fc = nn.Linear(4, 128)  # choice
        self.fc_pi = nn.Linear(128, 2)  # choice
        self.fc_v = nn.Linear(128, 1)  # choice
        self.optimizer = optim.Adam(self.parameters(), lr=lr)

    def pi(self, x):
        x = F.relu(self.fc(x))  # choice
        return F.softmax(self.fc_pi(x), dim=-1)

    def v(self, x):
        x = F.relu(self.fc(x))  # choice
        return self.fc_v(x)

    def make_batch(self):
        cols = [torch.tensor(np.array(c), dtype=torch.float) for c in zip(*self.data, strict=True)]
        self.data = []
        return cols

    def train_net(self):
        s, a, r, s_prime, old_prob, mask = self.make_batch()

        for _ in range(n_epochs):  # choice
            with torch.no_grad():
                td_target = r + gamma * mask * self.v(s_prime)
                delta = td_target - self.v(s)

            # a batch never crosses the end of an episode
            adv, gae = torch.zeros_like(delta), 0.0
            for t in reversed(range(len(delta))):
                gae = delta[t].item() + gamma * lmbda * gae
                adv[t] = gae

            prob = self.pi(s).gather(1, a.long())
            ratio = torch.exp(prob.log() - old_prob.log())
            surr = torch.min(ratio * adv, ratio.clamp(1 - eps_clip, 1 + eps_clip) * adv)
            loss = -surr.mean() + F.smooth_l1_loss(self.v(s), td_target)

            self.optimizer.zero_grad()
            loss.backward()
            self.optimizer.step()


def main():
    env = gym.make("CartPole-v1")
    model = PPO()
    score = 0.0  # choice

    for n_epi in range(1, 501):  # choice
        s, _ = env.reset()
        done = False
        while not done:
            for _ in range(horizon):  # choice
                prob = model.pi(torch.from_numpy(s))
                a = Categorical(prob).sample().item()
                s_prime, r, terminated, truncated, _ = env.step(a)
                done = terminated or truncated
                model.data.append((s, [a], [r / 100.0], s_prime, [prob[a].item()], [1.0 - terminated]))
                s = s_prime
                score += r  # choice
                if done:
                    break
            model.train_net()

        if n_epi % 20 == 0:  # all choice
            print(f"episode {n_epi}, avg score {score / 20:.1f}")
            score = 0.0

    env.close()  # choice


if __name__ == "__main__":
    main()
