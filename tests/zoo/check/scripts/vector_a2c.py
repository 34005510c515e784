"""A2C with five-step returns, on environments that reset in the step that ends an episode."""

import gymnasium as gym
import torch
from torch import nn

mode = {"autoreset_mode": gym.vector.AutoresetMode.SAME_STEP}
envs = gym.make_vec("CartPole-v1", num_envs=4, vectorization_mode="sync", vector_kwargs=mode)
actor = nn.Sequential(nn.Linear(4, 32), nn.ReLU(), nn.Linear(32, 2))
critic = nn.Sequential(nn.Linear(4, 32), nn.ReLU(), nn.Linear(32, 1))
optimizer = torch.optim.RMSprop([*actor.parameters(), *critic.parameters()], 1e-3)
states, _ = envs.reset()
for _ in range(5000):
    log_probs, values, rewards, masks = [], [], [], []
    for _ in range(5):
        dist = torch.distributions.Categorical(logits=actor(torch.tensor(states)))
        values.append(critic(torch.tensor(states)).squeeze(1))
        action = dist.sample()
        states, reward, terminated, truncated, _ = envs.step(action.numpy())
        log_probs.append(dist.log_prob(action))
        rewards.append(torch.tensor(reward).float())
        masks.append(torch.tensor(~(terminated | truncated)))
    total, returns = critic(torch.tensor(states)).squeeze(1).detach(), []
    for t in reversed(range(5)):
        total = rewards[t] + 0.99 * total * masks[t]
        returns.insert(0, total)
    advantage = torch.cat(returns) - torch.cat(values)
    loss = -(torch.cat(log_probs) * advantage.detach()).mean() + 0.5 * advantage.pow(2).mean()
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
