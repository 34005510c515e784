"""Twin delayed DDPG (TD3) on Pendulum."""

import copy
import random
from collections import deque

import gymnasium as gym
import numpy as np
import torch
import torch.nn as nn
import torch.nn.functional as F


class Config:  # all choice
    env_name = "Pendulum-v1"
    seed = 2
    train_eps = 40
    test_eps = 3
    explore_steps = 600
    memory_capacity = 20000
    batch_size = 100
    hidden_dim = 64
    gamma = 0.98
    tau = 0.02
    actor_lr = 2e-3
    critic_lr = 2e-3
    expl_noise = 0.2
    policy_noise = 0.3
    noise_clip = 0.6
    policy_freq = 2


def build_mlp(n_in, n_out, hidden):  # all choice
    return nn.Sequential(
        nn.Linear(n_in, hidden), nn.ReLU(), nn.Linear(hidden, hidden), nn.ReLU(), nn.Linear(hidden, n_out)
    )


class Actor(nn.Module):
    def __init__(self, n_states, n_actions, max_action, hidden_dim):
        super().__init__()
        self.net = build_mlp(n_states, n_actions, hidden_dim)  # choice
        self.max_action = max_action

    def forward(self, state):
        return self.max_action * torch.tanh(self.net(state))


class TwinCritic(nn.Module):
    def __init__(self, n_states, n_actions, hidden_dim):
        super().__init__()
        self.q1 = build_mlp(n_states + n_actions, 1, hidden_dim)  # choice
        self.q2 = build_mlp(n_states + n_actions, 1, hidden_dim)  # choice

    def forward(self, state, action):
        x = torch.cat([state, action], dim=1)
        return self.q1(x), self.q2(x)


class Agent:
    def __init__(self, n_states, action_space, cfg):
        self.cfg = cfg  # choice
        self.action_space = action_space
        self.max_action = float(action_space.high[0])
        self.actor = Actor(n_states, action_space.shape[0], self.max_action, cfg.hidden_dim)
        self.critic = TwinCritic(n_states, action_space.shape[0], cfg.hidden_dim)
        self.actor_target = copy.deepcopy(self.actor)  # choice
        self.critic_target = copy.deepcopy(self.critic)  # choice
        self.actor_optimizer = torch.optim.Adam(self.actor.parameters(), lr=cfg.actor_lr)
        self.critic_optimizer = torch.optim.Adam(self.critic.parameters(), lr=cfg.critic_lr)
        self.memory = deque(maxlen=cfg.memory_capacity)  # choice
        self.update_count = 0  # choice

    def predict_action(self, state):
        return self.actor(torch.tensor(state, dtype=torch.float32)).detach().numpy()

    def sample_action(self, state):
        if len(self.memory) < self.cfg.explore_steps:  # all choice
            return self.action_space.sample()
        noise = np.random.normal(0, self.cfg.expl_noise, size=self.action_space.shape)  # choice
        return np.clip(self.predict_action(state) + noise, -self.max_action, self.max_action)

    def soft_update(self, target, source):
        for target_param, param in zip(target.parameters(), source.parameters(), strict=True):
            target_param.data.mul_(1 - self.cfg.tau)
            target_param.data.add_(self.cfg.tau * param.data)

    def update(self):
        if len(self.memory) < self.cfg.explore_steps:  # all choice
            return
        columns = zip(*random.sample(self.memory, self.cfg.batch_size), strict=True)
        state, action, reward, next_state, done = (torch.tensor(np.array(c)).float() for c in columns)

        with torch.no_grad():
            noise = torch.randn_like(action) * self.cfg.policy_noise  # choice
            noise = noise.clamp(-self.cfg.noise_clip, self.cfg.noise_clip)  # choice
            next_action = (self.actor_target(next_state) + noise).clamp(-self.max_action, self.max_action)
            next_q1, next_q2 = self.critic_target(next_state, next_action)
            next_q = torch.min(next_q1, next_q2)
            target_q = reward.unsqueeze(1) + self.cfg.gamma * (1 - done.unsqueeze(1)) * next_q

        q1, q2 = self.critic(state, action)
        critic_loss = F.mse_loss(q1, target_q) + F.mse_loss(q2, target_q)
        self.critic_optimizer.zero_grad()
        critic_loss.backward()
        self.critic_optimizer.step()

        self.update_count += 1  # choice
        if self.update_count % self.cfg.policy_freq == 0:  # choice
            actor_loss = -self.critic(state, self.actor(state))[0].mean()
            self.actor_optimizer.zero_grad()
            actor_loss.backward()
            self.actor_optimizer.step()
            self.soft_update(self.actor_target, self.actor)
            self.soft_update(self.critic_target, self.critic)


def train(cfg, env, agent):
    for i_ep in range(cfg.train_eps):  # choice
        ep_reward = 0  # choice
        state, _ = env.reset()
        while True:
            action = agent.sample_action(state)
            next_state, reward, terminated, truncated, _ = env.step(action)
            agent.memory.append((state, action, reward, next_state, terminated))
            agent.update()
            state = next_state
            ep_reward += reward  # choice
            if terminated or truncated:
                break
        print(f"Episode {i_ep + 1}/{cfg.train_eps}, reward {ep_reward:.1f}")  # choice


def test(cfg, env, agent):  # all choice
    for i_ep in range(cfg.test_eps):
        state, _ = env.reset()
        ep_reward, done = 0, False
        while not done:
            state, reward, terminated, truncated, _ = env.step(agent.predict_action(state))
            ep_reward += reward
            done = terminated or truncated
        print(f"Test {i_ep + 1}/{cfg.test_eps}, reward {ep_reward:.1f}")


def all_seed(env, seed):  # all choice
    env.reset(seed=seed)
    env.action_space.seed(seed)
    random.seed(seed)
    np.random.seed(seed)
    torch.manual_seed(seed)


if __name__ == "__main__":
    cfg = Config()  # choice
    env = gym.make(cfg.env_name)
    all_seed(env, cfg.seed)  # choice
    agent = Agent(env.observation_space.shape[0], env.action_space, cfg)
    train(cfg, env, agent)
    test(cfg, env, agent)  # choice
    env.close()  # choice
