"""An actor-critic that learns after each step."""

import gymnasium as gym
import torch
from torch import nn

env = gym.make("CartPole-v1")
actor = nn.Sequential(nn.Linear(4, 32), nn.ReLU(), nn.Linear(32, 2), nn.Softmax(-1))
critic = nn.Sequential(nn.Linear(4, 32), nn.ReLU(), nn.Linear(32, 1))
actor_optimizer, critic_optimizer = (torch.optim.Adam(each.parameters(), 1e-3) for each in (actor, critic))
for _ in range(500):
    state, done = torch.tensor(env.reset()[0]), False
    while not done:
        probs = actor(state)
        action = torch.multinomial(probs, 1).item()
        observation, reward, terminated, truncated, _ = env.step(action)
        next_state, done = torch.tensor(observation), terminated or truncated
        error = reward + 0.99 * critic(next_state).item() * (not terminated) - critic(state)
        critic_optimizer.zero_grad()
        (error**2).backward()
        critic_optimizer.step()
        actor_optimizer.zero_grad()
        (-torch.log(probs[action]) * error.item()).backward()
        actor_optimizer.step()
        state = next_state
