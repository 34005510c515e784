"""TD3 for the pendulum, written out step by step."""

import copy
import random

import gymnasium as gym
import matplotlib.pyplot as plt
import numpy as np
import torch
import torch.nn as nn

env = gym.make("Pendulum-v1")
max_torque = 2.0

episodes = 60  # choice
gamma = 0.98  # choice
tau = 0.02  # choice
batch_size = 100  # choice
start_steps = 600  # choice
policy_delay = 2  # choice


def make_network(inputs, outputs):  # all choice
    return nn.Sequential(
        nn.Linear(inputs, 64), nn.ReLU(), nn.Linear(64, 64), nn.ReLU(), nn.Linear(64, outputs)
    )


# the critics get the 3 numbers of the state and the action
actor = make_network(3, 1)
critic1 = make_network(4, 1)
critic2 = make_network(4, 1)
target_actor = copy.deepcopy(actor)  # choice
target_critic1 = copy.deepcopy(critic1)  # choice
target_critic2 = copy.deepcopy(critic2)  # choice

actor_optimizer = torch.optim.Adam(actor.parameters(), lr=0.001)
critic1_optimizer = torch.optim.Adam(critic1.parameters(), lr=0.002)
critic2_optimizer = torch.optim.Adam(critic2.parameters(), lr=0.002)
mse = nn.MSELoss()


def move_target(target, source):
    with torch.no_grad():
        for old, new in zip(target.parameters(), source.parameters(), strict=True):
            old += tau * (new - old)


buffer = []
all_rewards = []  # choice
steps = 0  # choice

for episode in range(episodes):  # choice
    state, info = env.reset()
    episode_reward = 0  # choice
    done = False

    while not done:
        if steps < start_steps:  # choice
            action = env.action_space.sample()  # choice
        else:
            action = max_torque * torch.tanh(actor(torch.FloatTensor(state))).detach().numpy()
            action = action + np.random.normal(0, 0.2, size=1)  # choice
            action = np.clip(action, -max_torque, max_torque)  # choice

        next_state, reward, terminated, truncated, info = env.step(action)
        done = terminated or truncated
        buffer.append([state, action, reward, next_state, float(terminated)])
        if len(buffer) > 50000:  # all choice
            buffer.pop(0)

        state = next_state
        episode_reward += reward  # choice
        steps += 1  # choice

        if steps < start_steps:  # all choice
            continue

        batch = random.sample(buffer, batch_size)
        states = torch.FloatTensor(np.array([x[0] for x in batch]))
        actions = torch.FloatTensor(np.array([x[1] for x in batch]))
        rewards = torch.FloatTensor([x[2] for x in batch]).reshape(-1, 1)
        next_states = torch.FloatTensor(np.array([x[3] for x in batch]))
        dones = torch.FloatTensor([x[4] for x in batch]).reshape(-1, 1)

        with torch.no_grad():
            # trick 1: add some noise to the target action
            noise = torch.clamp(0.2 * torch.randn(batch_size, 1), -0.5, 0.5)  # choice
            next_actions = max_torque * torch.tanh(target_actor(next_states)) + noise
            next_actions = torch.clamp(next_actions, -max_torque, max_torque)  # choice
            # trick 2: believe the smaller of the two critics
            next_inputs = torch.cat([next_states, next_actions], dim=1)
            next_q = torch.min(target_critic1(next_inputs), target_critic2(next_inputs))
            y = rewards + gamma * (1 - dones) * next_q

        inputs = torch.cat([states, actions], dim=1)
        loss1 = mse(critic1(inputs), y)
        critic1_optimizer.zero_grad()
        loss1.backward()
        critic1_optimizer.step()

        loss2 = mse(critic2(inputs), y)
        critic2_optimizer.zero_grad()
        loss2.backward()
        critic2_optimizer.step()

        # trick 3: update the actor and the targets less often
        if steps % policy_delay == 0:  # choice
            new_actions = max_torque * torch.tanh(actor(states))
            actor_loss = -critic1(torch.cat([states, new_actions], dim=1)).mean()
            actor_optimizer.zero_grad()
            actor_loss.backward()
            actor_optimizer.step()

            move_target(target_actor, actor)
            move_target(target_critic1, critic1)
            move_target(target_critic2, critic2)

    all_rewards.append(episode_reward)  # choice
    print("Episode", episode, "reward", round(episode_reward))  # choice

torch.save(actor.state_dict(), "td3_actor.pth")  # choice
plt.plot(all_rewards)  # choice
plt.title("TD3 on Pendulum")  # choice
plt.savefig("td3_rewards.png")  # choice
