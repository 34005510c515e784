"""Double DQN with a dueling head, in a class."""

import copy
import random

import gymnasium as gym
import numpy as np
import torch
from torch import nn


class Network(nn.Module):
    def __init__(self):
        super().__init__()
        self.body, self.advantage, self.value = nn.Linear(6, 32), nn.Linear(32, 3), nn.Linear(32, 1)

    def forward(self, x):
        x = self.body(x).relu()
        advantage = self.advantage(x)
        return self.value(x) + advantage - advantage.mean(1, keepdim=True)


class Agent:
    def __init__(self):
        self.online, self.memory, self.steps = Network(), [], 0
        self.target = copy.deepcopy(self.online)
        self.optimizer = torch.optim.Adam(self.online.parameters(), 1e-3)

    def act(self, state):
        self.steps += 1
        if random.random() > 0.05 + 0.5 * 0.999**self.steps:
            return self.online(torch.tensor(state)[None]).argmax().item()
        return random.randrange(3)

    def update(self):
        batch = zip(*random.sample(self.memory, 32), strict=True)
        states, actions, rewards, next_states, ends = (torch.tensor(np.array(each)) for each in batch)
        q = self.online(states).gather(1, actions.unsqueeze(1)).squeeze(1)
        best = self.online(next_states).argmax(1, keepdim=True)
        future = self.target(next_states).gather(1, best).squeeze(1)
        target = rewards.float() + 0.9 * future * (1 - ends.float())
        loss = nn.MSELoss()(q, target.detach())
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()
        if self.steps % 500 == 0:
            self.target.load_state_dict(self.online.state_dict())


env, agent = gym.make("Acrobot-v1"), Agent()
for _ in range(30):
    (state, _), done = env.reset(), False
    while not done:
        action = agent.act(state)
        next_state, reward, terminated, truncated, _ = env.step(action)
        agent.memory.append((state, action, reward, next_state, terminated))
        state, done = next_state, terminated or truncated
        if len(agent.memory) > 100:
            agent.update()
torch.save(agent.online.state_dict(), "model.pt")
