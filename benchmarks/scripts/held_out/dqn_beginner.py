"""My first deep Q-network, for CartPole."""

import random

import gymnasium as gym
import matplotlib.pyplot as plt
import numpy as np
import torch
import torch.nn as nn

EPISODES = 200  # choice
GAMMA = 0.99  # choice
LEARNING_RATE = 0.001  # choice
BATCH_SIZE = 64  # choice
MEMORY_SIZE = 10000  # choice
TARGET_UPDATE = 100  # choice

random.seed(1)  # choice
torch.manual_seed(1)  # choice

env = gym.make("CartPole-v1")
state_size = env.observation_space.shape[0]
action_size = env.action_space.n


class QNetwork(nn.Module):
    def __init__(self):
        super().__init__()
        self.layer1 = nn.Linear(state_size, 64)  # choice
        self.layer2 = nn.Linear(64, 64)  # choice
        self.layer3 = nn.Linear(64, action_size)  # choice

    def forward(self, x):
        x = torch.relu(self.layer1(x))  # choice
        x = torch.relu(self.layer2(x))  # choice
        return self.layer3(x)


model = QNetwork()
target_model = QNetwork()
target_model.load_state_dict(model.state_dict())  # choice
optimizer = torch.optim.Adam(model.parameters(), lr=LEARNING_RATE)
loss_function = nn.MSELoss()

memory = []
scores = []  # choice
epsilon = 1.0  # choice
steps = 0  # choice

for episode in range(EPISODES):  # choice
    state, info = env.reset()
    score = 0  # choice
    done = False

    while not done:
        # Explore or exploit
        if random.random() < epsilon:
            action = env.action_space.sample()
        else:
            with torch.no_grad():  # choice
                q_values = model(torch.tensor(state))
            action = torch.argmax(q_values).item()

        next_state, reward, terminated, truncated, info = env.step(action)
        done = terminated or truncated

        # Remember what happened, and forget the oldest step when the memory is full
        memory.append((state, action, reward, next_state, terminated))
        if len(memory) > MEMORY_SIZE:  # all choice
            memory.pop(0)

        state = next_state
        score += reward  # choice
        steps += 1  # choice

        # Learn from a random batch of old steps
        if len(memory) >= 300:  # choice
            batch = random.sample(memory, BATCH_SIZE)
            states = torch.tensor(np.array([item[0] for item in batch]))
            actions = torch.tensor([int(item[1]) for item in batch])
            rewards = torch.tensor([item[2] for item in batch], dtype=torch.float32)
            next_states = torch.tensor(np.array([item[3] for item in batch]))
            dones = torch.tensor([item[4] for item in batch], dtype=torch.float32)

            current_q = model(states).gather(1, actions.unsqueeze(1)).squeeze(1)
            next_q = target_model(next_states).max(1)[0].detach()
            target_q = rewards + GAMMA * next_q * (1 - dones)

            loss = loss_function(current_q, target_q)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()

        if steps % TARGET_UPDATE == 0:  # choice
            target_model.load_state_dict(model.state_dict())

    epsilon = max(0.05, epsilon * 0.97)  # choice
    scores.append(score)  # choice
    if (episode + 1) % 10 == 0:  # all choice
        print("Episode:", episode + 1, "Score:", np.mean(scores[-10:]), "Epsilon:", round(epsilon, 2))
    if len(scores) >= 20 and np.mean(scores[-20:]) > 195:  # all choice
        print("Good enough!")
        break

env.close()  # choice
torch.save(model.state_dict(), "dqn_cartpole.pth")  # choice

plt.plot(scores)  # choice
plt.xlabel("Episode")  # choice
plt.ylabel("Score")  # choice
plt.savefig("dqn_scores.png")  # choice
