"""A PPO agent with continuous actions that swings up the pendulum."""

import gymnasium as gym
import numpy as np
import torch
import torch.nn as nn
import torch.nn.functional as F
from torch.distributions import Normal


class Config:  # all choice
    def __init__(self):
        self.env_name = "Pendulum-v1"
        self.seed = 1
        self.train_eps = 400
        self.test_eps = 5
        self.gamma = 0.9
        self.gae_lambda = 0.95
        self.actor_lr = 1e-3
        self.critic_lr = 3e-3
        self.eps_clip = 0.2
        self.entropy_coef = 0.001
        self.reward_scale = 0.1
        self.k_epochs = 8
        self.update_freq = 600
        self.batch_size = 100
        self.hidden_dim = 64


class Actor(nn.Module):
    def __init__(self, n_states, n_actions, action_bound, hidden_dim):
        super().__init__()
        self.action_bound = action_bound
        self.fc1 = nn.Linear(n_states, hidden_dim)  # choice
        self.fc2 = nn.Linear(hidden_dim, hidden_dim)  # choice
        self.mean_layer = nn.Linear(hidden_dim, n_actions)  # choice
        self.log_std = nn.Parameter(torch.zeros(n_actions))  # choice

    def forward(self, x):
        x = F.relu(self.fc2(F.relu(self.fc1(x))))  # choice
        mean = self.action_bound * torch.tanh(self.mean_layer(x))
        return Normal(mean, self.log_std.exp())


class Critic(nn.Module):
    def __init__(self, n_states, hidden_dim):
        super().__init__()
        self.fc1 = nn.Linear(n_states, hidden_dim)  # choice
        self.fc2 = nn.Linear(hidden_dim, hidden_dim)  # choice
        self.value_layer = nn.Linear(hidden_dim, 1)  # choice

    def forward(self, x):
        x = F.relu(self.fc2(F.relu(self.fc1(x))))  # choice
        return self.value_layer(x).squeeze(-1)


class Agent:
    def __init__(self, env, cfg):
        self.cfg = cfg
        n_states, n_actions = env.observation_space.shape[0], env.action_space.shape[0]
        self.actor = Actor(n_states, n_actions, float(env.action_space.high[0]), cfg.hidden_dim)
        self.critic = Critic(n_states, cfg.hidden_dim)
        self.actor_optimizer = torch.optim.Adam(self.actor.parameters(), lr=cfg.actor_lr)
        self.critic_optimizer = torch.optim.Adam(self.critic.parameters(), lr=cfg.critic_lr)
        self.memory = []

    @torch.no_grad()
    def sample_action(self, state):
        dist = self.actor(torch.tensor(state))
        action = dist.sample()
        return action.numpy(), dist.log_prob(action).sum().item()

    @torch.no_grad()
    def predict_action(self, state):  # all choice
        return self.actor(torch.tensor(state)).mean.numpy()

    @torch.no_grad()
    def compute_gae(self, states, rewards, next_states, terminals, dones):
        values = self.critic(states)
        deltas = rewards + self.cfg.gamma * self.critic(next_states) * (1 - terminals) - values
        advantages, gae = [], 0.0
        for delta, done in zip(reversed(deltas.tolist()), reversed(dones.tolist()), strict=True):
            if done:
                gae = 0.0
            gae = delta + self.cfg.gamma * self.cfg.gae_lambda * gae
            advantages.insert(0, gae)
        advantages = torch.tensor(advantages)
        return advantages, advantages + values

    def update(self):
        if len(self.memory) < self.cfg.update_freq:  # all choice
            return
        batch = [torch.tensor(np.array(x), dtype=torch.float32) for x in zip(*self.memory, strict=True)]
        states, actions, old_log_probs, rewards, next_states, terminals, dones = batch
        rewards = rewards * self.cfg.reward_scale  # choice
        advantages, returns = self.compute_gae(states, rewards, next_states, terminals, dones)
        advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-5)  # choice

        for _ in range(self.cfg.k_epochs):  # choice
            for index in torch.randperm(len(states)).split(self.cfg.batch_size):  # choice
                dist = self.actor(states[index])
                log_probs = dist.log_prob(actions[index]).sum(dim=1)
                ratio = torch.exp(log_probs - old_log_probs[index])
                surr1 = ratio * advantages[index]
                surr2 = torch.clamp(ratio, 1 - self.cfg.eps_clip, 1 + self.cfg.eps_clip) * advantages[index]
                actor_loss = -torch.min(surr1, surr2).mean()
                actor_loss = actor_loss - self.cfg.entropy_coef * dist.entropy().mean()  # choice
                critic_loss = F.mse_loss(self.critic(states[index]), returns[index])

                self.actor_optimizer.zero_grad()
                self.critic_optimizer.zero_grad()
                actor_loss.backward()
                critic_loss.backward()
                self.actor_optimizer.step()
                self.critic_optimizer.step()
        self.memory.clear()


def train(cfg, env, agent):
    rewards = []  # choice
    for i_ep in range(cfg.train_eps):  # choice
        ep_reward = 0  # choice
        state, _ = env.reset()
        done = False
        while not done:
            action, log_prob = agent.sample_action(state)
            next_state, reward, terminated, truncated, _ = env.step(action)  # Pendulum clips the torque
            done = terminated or truncated
            agent.memory.append((state, action, log_prob, reward, next_state, terminated, done))
            agent.update()
            state = next_state
            ep_reward += reward  # choice
        rewards.append(ep_reward)  # choice
        if (i_ep + 1) % 20 == 0:  # all choice
            print(f"Episode {i_ep + 1}/{cfg.train_eps}, reward {np.mean(rewards[-20:]):.1f}")
    return rewards  # choice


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
    env = gym.make(cfg.env_name)
    env.reset(seed=cfg.seed)  # choice
    torch.manual_seed(cfg.seed)  # choice
    agent = Agent(env, cfg)
    train(cfg, env, agent)
    test(cfg, env, agent)  # choice
