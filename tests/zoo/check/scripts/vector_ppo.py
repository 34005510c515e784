"""PPO on a vector of wrapped environments, with a clipped value loss."""

import gymnasium as gym
import numpy as np
import torch
from torch import nn
from torch.distributions import Normal

T, N, gamma, lam, clip = 128, 4, 0.99, 0.95, 0.2


def make_env():
    env = gym.wrappers.ClipAction(gym.wrappers.RecordEpisodeStatistics(gym.make("InvertedPendulum-v5")))
    return gym.wrappers.NormalizeReward(gym.wrappers.NormalizeObservation(env))


def mlp():
    return nn.Sequential(nn.Linear(4, 32), nn.Tanh(), nn.Linear(32, 1))


class Agent(nn.Module):
    def __init__(self):
        super().__init__()
        self.critic, self.mean, self.log_std = mlp(), mlp(), nn.Parameter(torch.zeros(1, 1))

    def both(self, x, action=None):
        dist = Normal(self.mean(x), self.log_std.exp())
        action = dist.sample() if action is None else action
        return action, dist.log_prob(action).sum(1), dist.entropy().sum(1), self.critic(x)


envs, agent = gym.vector.AsyncVectorEnv([make_env] * N), Agent()
optimizer = torch.optim.Adam(agent.parameters(), 3e-4)
obs, actions = torch.zeros(T, N, 4), torch.zeros(T, N, 1)
logprobs, rewards, dones, values = (torch.zeros(T, N) for _ in range(4))
next_obs, next_done = torch.Tensor(envs.reset(seed=1)[0]), torch.zeros(N)
for _ in range(100):
    for step in range(T):
        obs[step], dones[step] = next_obs, next_done
        with torch.no_grad():
            action, logprob, _, value = agent.both(next_obs)
        values[step] = value.flatten()
        actions[step] = action
        logprobs[step] = logprob
        next_obs, reward, terminations, truncations, infos = envs.step(action.numpy())
        rewards[step] = torch.tensor(reward).view(-1)
        next_obs, next_done = torch.Tensor(next_obs), torch.Tensor(np.logical_or(terminations, truncations))
    with torch.no_grad():
        advantages, last = torch.zeros_like(rewards), 0
        for t in reversed(range(T)):
            going = 1.0 - (next_done if t == T - 1 else dones[t + 1])
            next_values = agent.critic(next_obs).reshape(1, -1) if t == T - 1 else values[t + 1]
            delta = rewards[t] + gamma * next_values * going - values[t]
            advantages[t] = last = delta + gamma * lam * going * last
        returns = advantages + values
    for _ in range(4):
        for rows in np.random.permutation(T * N).reshape(4, -1):
            _, new, entropy, value = agent.both(obs.reshape(-1, 4)[rows], actions.reshape(-1, 1)[rows])
            ratio = (new - logprobs.reshape(-1)[rows]).exp()
            chosen = advantages.reshape(-1)[rows]
            chosen = (chosen - chosen.mean()) / (chosen.std() + 1e-8)
            policy_loss = torch.max(-chosen * ratio, -chosen * torch.clamp(ratio, 1 - clip, 1 + clip)).mean()
            value, old, target = value.view(-1), values.reshape(-1)[rows], returns.reshape(-1)[rows]
            near = old + torch.clamp(value - old, -clip, clip)
            value_loss = 0.5 * torch.max((value - target) ** 2, (near - target) ** 2).mean()
            optimizer.zero_grad()
            (policy_loss - 0.01 * entropy.mean() + 0.5 * value_loss).backward()
            nn.utils.clip_grad_norm_(agent.parameters(), 0.5)
            optimizer.step()
