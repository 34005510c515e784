"""Twin delayed DDPG on a vector environment, in one block."""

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
    total_timesteps: int = 15000
    learning_rate: float = 2e-3
    buffer_size: int = 100000
    gamma: float = 0.98
    tau: float = 0.02
    batch_size: int = 128
    policy_noise: float = 0.2
    noise_clip: float = 0.5
    exploration_noise: float = 0.1
    learning_starts: int = 600
    policy_frequency: int = 2


class QNetwork(nn.Module):
    def __init__(self, obs_dim, act_dim):
        super().__init__()
        self.net = nn.Sequential(  # choice
            nn.Linear(obs_dim + act_dim, 64), nn.ReLU(), nn.Linear(64, 64), nn.ReLU(), nn.Linear(64, 1)
        )

    def forward(self, x, a):
        return self.net(torch.cat([x, a], 1)).view(-1)


class Actor(nn.Module):
    def __init__(self, obs_dim, act_dim, low, high):
        super().__init__()
        self.net = nn.Sequential(  # choice
            nn.Linear(obs_dim, 64), nn.ReLU(), nn.Linear(64, 64), nn.ReLU(), nn.Linear(64, act_dim)
        )
        self.register_buffer("action_scale", (high - low) / 2.0)
        self.register_buffer("action_bias", (high + low) / 2.0)

    def forward(self, x):
        return torch.tanh(self.net(x)) * self.action_scale + self.action_bias


if __name__ == "__main__":
    args = Args()  # choice
    torch.manual_seed(args.seed)  # choice

    envs = gym.vector.SyncVectorEnv([lambda: gym.wrappers.RecordEpisodeStatistics(gym.make(args.env_id))])
    envs.action_space.seed(args.seed)  # choice
    obs_dim = envs.single_observation_space.shape[0]
    act_dim = envs.single_action_space.shape[0]
    low = torch.tensor(envs.single_action_space.low)
    high = torch.tensor(envs.single_action_space.high)

    actor = Actor(obs_dim, act_dim, low, high)
    actor_target = Actor(obs_dim, act_dim, low, high)
    qf1, qf2 = QNetwork(obs_dim, act_dim), QNetwork(obs_dim, act_dim)
    qf1_target, qf2_target = QNetwork(obs_dim, act_dim), QNetwork(obs_dim, act_dim)
    actor_target.load_state_dict(actor.state_dict())  # choice
    qf1_target.load_state_dict(qf1.state_dict())  # choice
    qf2_target.load_state_dict(qf2.state_dict())  # choice
    q_optimizer = optim.Adam([*qf1.parameters(), *qf2.parameters()], lr=args.learning_rate)
    actor_optimizer = optim.Adam(actor.parameters(), lr=args.learning_rate)

    rb = {
        "obs": np.zeros((args.buffer_size, obs_dim), dtype=np.float32),
        "next_obs": np.zeros((args.buffer_size, obs_dim), dtype=np.float32),
        "actions": np.zeros((args.buffer_size, act_dim), dtype=np.float32),
        "rewards": np.zeros(args.buffer_size, dtype=np.float32),
        "dones": np.zeros(args.buffer_size, dtype=np.float32),
    }
    pos, size = 0, 0  # choice

    obs, _ = envs.reset(seed=args.seed)
    autoreset = False
    for global_step in range(args.total_timesteps):  # choice
        if global_step < args.learning_starts:  # choice
            actions = envs.action_space.sample()  # choice
        else:
            with torch.no_grad():
                actions = actor(torch.Tensor(obs))
                actions += torch.randn_like(actions) * actor.action_scale * args.exploration_noise  # choice
                actions = actions.clamp(low, high)  # choice
            actions = actions.numpy()

        next_obs, rewards, terminations, truncations, infos = envs.step(actions)

        if "episode" in infos:  # all choice
            print(f"global_step={global_step}, episodic_return={infos['episode']['r'][0]:.1f}")

        # the step after an episode's last only resets the environment, so it is not stored
        if not autoreset:
            rb["obs"][pos] = obs[0]
            rb["next_obs"][pos] = next_obs[0]
            rb["actions"][pos] = actions[0]
            rb["rewards"][pos] = rewards[0]
            rb["dones"][pos] = terminations[0]
            pos = (pos + 1) % args.buffer_size  # choice
            size = min(size + 1, args.buffer_size)  # choice
        autoreset = terminations[0] or truncations[0]
        obs = next_obs

        if global_step >= args.learning_starts:  # choice
            inds = torch.randint(size, (args.batch_size,)).numpy()
            data = {key: torch.from_numpy(array[inds]) for key, array in rb.items()}
            with torch.no_grad():
                noise = torch.randn_like(data["actions"]) * args.policy_noise  # choice
                noise = noise.clamp(-args.noise_clip, args.noise_clip) * actor.action_scale  # choice
                next_actions = actor_target(data["next_obs"]) + noise
                next_actions = next_actions.clamp(low, high)  # choice
                qf1_next = qf1_target(data["next_obs"], next_actions)
                qf2_next = qf2_target(data["next_obs"], next_actions)
                td_target = data["rewards"] + (1 - data["dones"]) * args.gamma * torch.min(qf1_next, qf2_next)

            qf1_loss = F.mse_loss(qf1(data["obs"], data["actions"]), td_target)
            qf2_loss = F.mse_loss(qf2(data["obs"], data["actions"]), td_target)
            qf_loss = qf1_loss + qf2_loss
            q_optimizer.zero_grad()
            qf_loss.backward()
            q_optimizer.step()

            if global_step % args.policy_frequency == 0:  # choice
                actor_loss = -qf1(data["obs"], actor(data["obs"])).mean()
                actor_optimizer.zero_grad()
                actor_loss.backward()
                actor_optimizer.step()

                for net, target in ((actor, actor_target), (qf1, qf1_target), (qf2, qf2_target)):
                    for param, target_param in zip(net.parameters(), target.parameters(), strict=True):
                        target_param.data.copy_(args.tau * param.data + (1 - args.tau) * target_param.data)

    envs.close()  # choice
