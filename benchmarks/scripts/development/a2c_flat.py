"""Synchronous advantage actor-critic with n-step returns on parallel environments."""

from collections import deque
from dataclasses import dataclass

import gymnasium as gym
import numpy as np
import torch
import torch.nn as nn
from torch.distributions import Categorical


@dataclass
class Args:  # all choice
    env_id: str = "CartPole-v1"
    seed: int = 1
    total_timesteps: int = 100000
    learning_rate: float = 7e-4
    num_envs: int = 8
    num_steps: int = 5
    gamma: float = 0.99
    ent_coef: float = 0.01
    max_grad_norm: float = 0.5


class Agent(nn.Module):
    def __init__(self, obs_dim, n_actions):
        super().__init__()
        self.actor = nn.Sequential(  # choice
            nn.Linear(obs_dim, 64), nn.Tanh(), nn.Linear(64, 64), nn.Tanh(), nn.Linear(64, n_actions)
        )
        self.critic = nn.Sequential(  # choice
            nn.Linear(obs_dim, 64), nn.Tanh(), nn.Linear(64, 64), nn.Tanh(), nn.Linear(64, 1)
        )

    def get_dist(self, x):
        return Categorical(logits=self.actor(x))

    def get_value(self, x):
        return self.critic(x).squeeze(-1)


if __name__ == "__main__":
    args = Args()  # choice
    torch.manual_seed(args.seed)  # choice

    envs = gym.make_vec(args.env_id, num_envs=args.num_envs, vectorization_mode="sync")
    envs = gym.wrappers.vector.RecordEpisodeStatistics(envs)  # choice

    agent = Agent(envs.single_observation_space.shape[0], envs.single_action_space.n)
    optimizer = torch.optim.RMSprop(agent.parameters(), lr=args.learning_rate, eps=1e-5)

    shape = (args.num_steps, args.num_envs)
    obs = torch.zeros(shape + envs.single_observation_space.shape)
    actions = torch.zeros(shape, dtype=torch.long)
    rewards = torch.zeros(shape)
    terminals = torch.zeros(shape)
    valid = torch.zeros(shape, dtype=torch.bool)

    recent_returns = deque(maxlen=20)  # choice
    batch_size = args.num_envs * args.num_steps  # choice
    next_obs, _ = envs.reset(seed=args.seed)
    autoreset = np.zeros(args.num_envs, dtype=bool)

    for update in range(1, args.total_timesteps // batch_size + 1):  # choice
        for step in range(args.num_steps):
            obs[step] = torch.Tensor(next_obs)
            with torch.no_grad():
                actions[step] = agent.get_dist(obs[step]).sample()

            next_obs, reward, terminations, truncations, infos = envs.step(actions[step].numpy())
            rewards[step] = torch.Tensor(reward)
            terminals[step] = torch.Tensor(terminations)
            # the step after an episode's last only resets the environment: it is no transition
            valid[step] = torch.from_numpy(~autoreset)
            autoreset = np.logical_or(terminations, truncations)

            if "episode" in infos:  # all choice
                recent_returns.extend(infos["episode"]["r"][infos["_episode"]])

        values = agent.get_value(obs)
        with torch.no_grad():
            returns = torch.zeros(shape)
            next_return = agent.get_value(torch.Tensor(next_obs))
            for t in reversed(range(args.num_steps)):
                returns[t] = rewards[t] + args.gamma * (1.0 - terminals[t]) * next_return
                # a reset step holds the final observation, which a truncated episode bootstraps from
                next_return = torch.where(valid[t], returns[t], values[t])
        advantages = returns - values

        dist = agent.get_dist(obs)
        pg_loss = -(dist.log_prob(actions) * advantages.detach())[valid].mean()
        v_loss = advantages[valid].pow(2).mean()
        v_loss = 0.5 * v_loss  # choice
        loss = pg_loss + v_loss
        loss = loss - args.ent_coef * dist.entropy()[valid].mean()  # choice

        optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(agent.parameters(), args.max_grad_norm)  # choice
        optimizer.step()

        if update % 100 == 0:  # all choice
            print(f"global_step={update * batch_size}, episodic_return={np.mean(recent_returns):.1f}")

    envs.close()  # choice
