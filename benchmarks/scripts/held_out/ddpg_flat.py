"""Deep deterministic policy gradient on Pendulum, with a vector environment."""

import time
from dataclasses import dataclass

import gymnasium as gym
import numpy as np
import torch
import torch.nn as nn
import torch.nn.functional as F
import torch.optim as optim


@dataclass
class Args:  # all choice
    env_id: str = "Pendulum-v1"
    seed: int = 1
    num_envs: int = 2
    total_timesteps: int = 14_000
    learning_rate: float = 2e-3
    buffer_size: int = 50_000
    gamma: float = 0.98
    tau: float = 0.01
    batch_size: int = 128
    exploration_noise: float = 0.1
    learning_starts: int = 600


def make_env(env_id):
    def thunk():
        env = gym.make(env_id)
        env = gym.wrappers.RecordEpisodeStatistics(env)  # choice
        return env

    return thunk


class QNetwork(nn.Module):
    def __init__(self, obs_dim, act_dim):
        super().__init__()
        self.net = nn.Sequential(  # choice
            nn.Linear(obs_dim + act_dim, 64), nn.ReLU(), nn.Linear(64, 64), nn.ReLU(), nn.Linear(64, 1)
        )

    def forward(self, x, a):
        return self.net(torch.cat([x, a], dim=1))


class Actor(nn.Module):
    def __init__(self, obs_dim, act_dim, low, high):
        super().__init__()
        self.net = nn.Sequential(  # choice
            nn.Linear(obs_dim, 64), nn.ReLU(), nn.Linear(64, 64), nn.ReLU(), nn.Linear(64, act_dim)
        )
        self.register_buffer("action_scale", torch.tensor((high - low) / 2))
        self.register_buffer("action_bias", torch.tensor((high + low) / 2))

    def forward(self, x):
        return torch.tanh(self.net(x)) * self.action_scale + self.action_bias


if __name__ == "__main__":
    args = Args()  # choice
    np.random.seed(args.seed)  # choice
    torch.manual_seed(args.seed)  # choice

    envs = gym.vector.SyncVectorEnv(
        [make_env(args.env_id) for _ in range(args.num_envs)],
        autoreset_mode=gym.vector.AutoresetMode.SAME_STEP,
    )
    envs.action_space.seed(args.seed)  # choice
    obs_dim = envs.single_observation_space.shape[0]
    act_dim = envs.single_action_space.shape[0]
    low, high = envs.single_action_space.low, envs.single_action_space.high

    actor = Actor(obs_dim, act_dim, low, high)
    qf = QNetwork(obs_dim, act_dim)
    target_actor = Actor(obs_dim, act_dim, low, high)
    target_qf = QNetwork(obs_dim, act_dim)
    target_actor.load_state_dict(actor.state_dict())  # choice
    target_qf.load_state_dict(qf.state_dict())  # choice
    actor_optimizer = optim.Adam(actor.parameters(), lr=args.learning_rate)
    q_optimizer = optim.Adam(qf.parameters(), lr=args.learning_rate)

    rb_obs = torch.zeros((args.buffer_size, obs_dim))  # choice
    rb_next_obs = torch.zeros((args.buffer_size, obs_dim))  # choice
    rb_actions = torch.zeros((args.buffer_size, act_dim))  # choice
    rb_rewards = torch.zeros(args.buffer_size)  # choice
    rb_dones = torch.zeros(args.buffer_size)  # choice
    start_time = time.time()  # choice

    obs, _ = envs.reset(seed=args.seed)
    for global_step in range(0, args.total_timesteps, args.num_envs):  # choice
        if global_step < args.learning_starts:  # choice
            actions = envs.action_space.sample()
        else:
            with torch.no_grad():
                actions = actor(torch.Tensor(obs))
                noise = torch.randn_like(actions) * actor.action_scale * args.exploration_noise  # choice
                actions = (actions + noise).numpy().clip(low, high)

        next_obs, rewards, terminations, truncations, infos = envs.step(actions)

        if "final_info" in infos:  # all choice
            episodic_return = infos["final_info"]["episode"]["r"][infos["_final_info"]].mean()
            sps = int(global_step / (time.time() - start_time))
            print(f"global_step={global_step}, episodic_return={episodic_return:.1f}, SPS={sps}")

        # Where an episode has ended, next_obs already belongs to the next one.
        real_next_obs = next_obs.copy()
        for idx in np.flatnonzero(terminations | truncations):
            real_next_obs[idx] = infos["final_obs"][idx]

        slots = (global_step + torch.arange(args.num_envs)) % args.buffer_size  # choice
        rb_obs[slots] = torch.Tensor(obs)
        rb_next_obs[slots] = torch.Tensor(real_next_obs)
        rb_actions[slots] = torch.Tensor(actions)
        rb_rewards[slots] = torch.tensor(rewards, dtype=torch.float32)
        rb_dones[slots] = torch.tensor(terminations, dtype=torch.float32)
        rb_size = min(global_step + args.num_envs, args.buffer_size)  # choice

        obs = next_obs

        if global_step >= args.learning_starts:  # choice
            inds = torch.randint(rb_size, (args.batch_size,))
            with torch.no_grad():
                next_actions = target_actor(rb_next_obs[inds])
                next_q = target_qf(rb_next_obs[inds], next_actions).view(-1)
                td_target = rb_rewards[inds] + (1 - rb_dones[inds]) * args.gamma * next_q
            q_values = qf(rb_obs[inds], rb_actions[inds]).view(-1)
            qf_loss = F.mse_loss(q_values, td_target)

            q_optimizer.zero_grad()
            qf_loss.backward()
            q_optimizer.step()

            actor_loss = -qf(rb_obs[inds], actor(rb_obs[inds])).mean()
            actor_optimizer.zero_grad()
            actor_loss.backward()
            actor_optimizer.step()

            for param, target_param in zip(actor.parameters(), target_actor.parameters(), strict=True):
                target_param.data.copy_(args.tau * param.data + (1 - args.tau) * target_param.data)
            for param, target_param in zip(qf.parameters(), target_qf.parameters(), strict=True):
                target_param.data.copy_(args.tau * param.data + (1 - args.tau) * target_param.data)

    envs.close()  # choice
