"""A soft actor-critic agent that tunes its own temperature."""

import random
from collections import deque

import gymnasium as gym
import numpy as np
import torch
import torch.nn as nn
import torch.nn.functional as F
from torch.distributions import Normal


class Config:  # all choice
    env_name = "Pendulum-v1"
    seed = 2
    train_eps = 60
    test_eps = 5
    gamma = 0.98
    tau = 0.02
    actor_lr = 2e-3
    critic_lr = 3e-3
    alpha_lr = 1e-3
    init_alpha = 0.2
    capacity = 50000
    warmup_steps = 400
    batch_size = 64
    hidden_dim = 64


def build_net(n_in, width, n_out):  # all choice
    return nn.Sequential(
        nn.Linear(n_in, width), nn.ReLU(), nn.Linear(width, width), nn.ReLU(), nn.Linear(width, n_out)
    )


class PolicyNet(nn.Module):
    def __init__(self, n_states, n_actions, hidden_dim):
        super().__init__()
        self.net = build_net(n_states, hidden_dim, 2 * n_actions)  # choice

    def forward(self, state):
        mean, log_std = self.net(state).chunk(2, dim=-1)
        log_std = log_std.clamp(-5, 2)  # choice
        return mean, log_std.exp()

    def sample(self, state):
        mean, std = self(state)
        normal = Normal(mean, std)
        z = normal.rsample()
        action = torch.tanh(z)
        log_prob = normal.log_prob(z) - torch.log(1 - action.pow(2) + 1e-6)
        return action, log_prob.sum(dim=-1, keepdim=True)


class TwinQNet(nn.Module):
    def __init__(self, n_states, n_actions, hidden_dim):
        super().__init__()
        self.q1 = build_net(n_states + n_actions, hidden_dim, 1)  # choice
        self.q2 = build_net(n_states + n_actions, hidden_dim, 1)  # choice

    def forward(self, state, action):
        x = torch.cat([state, action], dim=1)
        return self.q1(x), self.q2(x)


class SAC:
    def __init__(self, n_states, n_actions, cfg):
        self.cfg = cfg
        self.actor = PolicyNet(n_states, n_actions, cfg.hidden_dim)
        self.critic = TwinQNet(n_states, n_actions, cfg.hidden_dim)
        self.target_critic = TwinQNet(n_states, n_actions, cfg.hidden_dim)
        self.target_critic.load_state_dict(self.critic.state_dict())  # choice
        self.log_alpha = torch.tensor(cfg.init_alpha).log().requires_grad_()  # choice
        self.target_entropy = -n_actions  # choice
        self.actor_optimizer = torch.optim.Adam(self.actor.parameters(), lr=cfg.actor_lr)
        self.critic_optimizer = torch.optim.Adam(self.critic.parameters(), lr=cfg.critic_lr)
        self.alpha_optimizer = torch.optim.Adam([self.log_alpha], lr=cfg.alpha_lr)
        self.memory = deque(maxlen=cfg.capacity)  # choice

    @torch.no_grad()
    def sample_action(self, state):
        action, _ = self.actor.sample(torch.FloatTensor(state))
        return action.numpy()

    @torch.no_grad()
    def predict_action(self, state):  # all choice
        mean, _ = self.actor(torch.FloatTensor(state))
        return torch.tanh(mean).numpy()

    def update(self):
        if len(self.memory) < self.cfg.warmup_steps:  # all choice
            return
        batch = zip(*random.sample(self.memory, self.cfg.batch_size), strict=True)
        state, action, reward, next_state, done = (torch.tensor(np.array(x)).float() for x in batch)
        reward, done = reward.unsqueeze(1), done.unsqueeze(1)
        alpha = self.log_alpha.exp().detach()

        with torch.no_grad():
            next_action, next_log_prob = self.actor.sample(next_state)
            next_q1, next_q2 = self.target_critic(next_state, next_action)
            next_value = torch.min(next_q1, next_q2) - alpha * next_log_prob
            expected_q = reward + (1 - done) * self.cfg.gamma * next_value
        q1, q2 = self.critic(state, action)
        critic_loss = F.mse_loss(q1, expected_q) + F.mse_loss(q2, expected_q)
        self.critic_optimizer.zero_grad()
        critic_loss.backward()
        self.critic_optimizer.step()

        new_action, log_prob = self.actor.sample(state)
        new_q1, new_q2 = self.critic(state, new_action)
        actor_loss = (alpha * log_prob - torch.min(new_q1, new_q2)).mean()
        self.actor_optimizer.zero_grad()
        actor_loss.backward()
        self.actor_optimizer.step()

        alpha_loss = -(self.log_alpha * (log_prob.detach() + self.target_entropy)).mean()
        self.alpha_optimizer.zero_grad()
        alpha_loss.backward()
        self.alpha_optimizer.step()

        for target, param in zip(self.target_critic.parameters(), self.critic.parameters(), strict=True):
            target.data.copy_(target.data * (1.0 - self.cfg.tau) + param.data * self.cfg.tau)


def env_agent_config(cfg):
    random.seed(cfg.seed)  # choice
    torch.manual_seed(cfg.seed)  # choice
    env = gym.wrappers.RescaleAction(gym.make(cfg.env_name), np.float32(-1), np.float32(1))
    env.reset(seed=cfg.seed)  # choice
    agent = SAC(env.observation_space.shape[0], env.action_space.shape[0], cfg)
    return env, agent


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


if __name__ == "__main__":
    cfg = Config()  # choice
    env, agent = env_agent_config(cfg)
    train(cfg, env, agent)
    test(cfg, env, agent)  # choice
