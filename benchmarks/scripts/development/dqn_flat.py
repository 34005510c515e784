"""DQN on a vector environment, in one block."""

import random
from dataclasses import dataclass

import gymnasium as gym
import numpy as np
import torch
import torch.nn as nn
import torch.nn.functional as F


@dataclass
class Args:  # all choice
    env_id: str = "CartPole-v1"
    seed: int = 1
    total_timesteps: int = 50000
    learning_rate: float = 1e-3
    buffer_size: int = 10000
    gamma: float = 0.99
    target_network_frequency: int = 200
    batch_size: int = 64
    start_e: float = 1.0
    end_e: float = 0.05
    exploration_steps: int = 8000
    learning_starts: int = 1000
    train_frequency: int = 4


def make_env(env_id):
    def thunk():
        env = gym.make(env_id)
        env = gym.wrappers.RecordEpisodeStatistics(env)  # choice
        return env

    return thunk


class QNetwork(nn.Module):
    def __init__(self, envs):
        super().__init__()
        self.network = nn.Sequential(  # choice
            nn.Linear(envs.single_observation_space.shape[0], 64),
            nn.ReLU(),
            nn.Linear(64, 64),
            nn.ReLU(),
            nn.Linear(64, envs.single_action_space.n),
        )

    def forward(self, x):
        return self.network(x)


if __name__ == "__main__":
    args = Args()  # choice
    random.seed(args.seed)  # choice
    np.random.seed(args.seed)  # choice
    torch.manual_seed(args.seed)  # choice

    envs = gym.vector.SyncVectorEnv(
        [make_env(args.env_id)], autoreset_mode=gym.vector.AutoresetMode.SAME_STEP
    )
    envs.action_space.seed(args.seed)  # choice

    q_network = QNetwork(envs)
    target_network = QNetwork(envs)
    target_network.load_state_dict(q_network.state_dict())  # choice
    optimizer = torch.optim.Adam(q_network.parameters(), lr=args.learning_rate)

    rb_obs = torch.zeros((args.buffer_size, *envs.single_observation_space.shape))
    rb_next_obs = torch.zeros_like(rb_obs)
    rb_actions = torch.zeros((args.buffer_size, 1), dtype=torch.long)
    rb_rewards = torch.zeros(args.buffer_size)
    rb_dones = torch.zeros(args.buffer_size)

    obs, _ = envs.reset(seed=args.seed)
    for global_step in range(args.total_timesteps):  # choice
        epsilon = np.interp(global_step, [0, args.exploration_steps], [args.start_e, args.end_e])  # choice
        if random.random() < epsilon:
            actions = envs.action_space.sample()
        else:
            with torch.no_grad():
                q_values = q_network(torch.Tensor(obs))
            actions = torch.argmax(q_values, dim=1).numpy()

        next_obs, rewards, terminations, truncations, infos = envs.step(actions)

        if "final_info" in infos:  # all choice
            print(f"global_step={global_step}, episodic_return={infos['final_info']['episode']['r'][0]}")

        # after a time limit, next_obs already belongs to the new episode
        real_next_obs = next_obs.copy()
        for idx in np.flatnonzero(truncations):
            real_next_obs[idx] = infos["final_obs"][idx]

        pos = global_step % args.buffer_size  # choice
        rb_obs[pos] = torch.from_numpy(obs[0])
        rb_next_obs[pos] = torch.from_numpy(real_next_obs[0])
        rb_actions[pos] = int(actions[0])
        rb_rewards[pos] = float(rewards[0])
        rb_dones[pos] = float(terminations[0])

        obs = next_obs

        if global_step > args.learning_starts:  # choice
            if global_step % args.train_frequency == 0:  # choice
                filled = min(global_step + 1, args.buffer_size)  # choice
                inds = torch.randint(filled, (args.batch_size,))
                with torch.no_grad():
                    next_q, _ = target_network(rb_next_obs[inds]).max(dim=1)
                    td_target = rb_rewards[inds] + args.gamma * next_q * (1 - rb_dones[inds])
                q_taken = q_network(rb_obs[inds]).gather(1, rb_actions[inds]).squeeze(1)
                loss = F.mse_loss(q_taken, td_target)

                optimizer.zero_grad()
                loss.backward()
                optimizer.step()

            if global_step % args.target_network_frequency == 0:  # choice
                target_network.load_state_dict(q_network.state_dict())

    envs.close()  # choice
