"""Advantage actor-critic with n-step returns on CartPole."""

import gymnasium as gym
import numpy as np
import torch
import torch.nn as nn
import torch.nn.functional as F
from torch.distributions import Categorical


class Config:  # all choice
    def __init__(self):
        self.env_name = "CartPole-v1"
        self.seed = 1
        self.train_eps = 250
        self.test_eps = 5
        self.n_steps = 20
        self.gamma = 0.98
        self.actor_lr = 1e-3
        self.critic_lr = 5e-3
        self.entropy_coef = 0.01
        self.max_grad_norm = 1.0
        self.hidden_dim = 64


class MLP(nn.Module):
    def __init__(self, input_dim, output_dim, hidden_dim):
        super().__init__()
        self.fc1 = nn.Linear(input_dim, hidden_dim)  # choice
        self.fc2 = nn.Linear(hidden_dim, hidden_dim)  # choice
        self.fc3 = nn.Linear(hidden_dim, output_dim)  # choice

    def forward(self, x):
        x = torch.tanh(self.fc1(x))  # choice
        x = torch.tanh(self.fc2(x))  # choice
        return self.fc3(x)


class Agent:
    def __init__(self, n_states, n_actions, cfg):
        self.cfg = cfg  # choice
        self.actor = MLP(n_states, n_actions, cfg.hidden_dim)  # choice
        self.critic = MLP(n_states, 1, cfg.hidden_dim)  # choice
        self.actor_optimizer = torch.optim.Adam(self.actor.parameters(), lr=cfg.actor_lr)
        self.critic_optimizer = torch.optim.Adam(self.critic.parameters(), lr=cfg.critic_lr)
        self.memory = []

    @torch.no_grad()
    def sample_action(self, state):
        logits = self.actor(torch.tensor(state, dtype=torch.float32))
        return Categorical(logits=logits).sample().item()

    def predict_action(self, state):  # all choice
        with torch.no_grad():
            return self.actor(torch.tensor(state, dtype=torch.float32)).argmax().item()

    def compute_returns(self, rewards, next_state, terminated):
        next_value = self.critic(torch.tensor(next_state, dtype=torch.float32)).item()
        R = 0.0 if terminated else next_value
        returns = []
        for reward in reversed(rewards):
            R = reward + self.cfg.gamma * R
            returns.insert(0, R)
        return torch.tensor(returns, dtype=torch.float32)

    def update(self, next_state, terminated):
        states, actions, rewards = zip(*self.memory, strict=True)
        self.memory.clear()
        states = torch.tensor(np.array(states), dtype=torch.float32)
        actions = torch.tensor(actions)
        returns = self.compute_returns(rewards, next_state, terminated)

        values = self.critic(states).squeeze(-1)
        advantages = returns - values.detach()
        dist = Categorical(logits=self.actor(states))
        actor_loss = -(dist.log_prob(actions) * advantages).mean()
        actor_loss = actor_loss - self.cfg.entropy_coef * dist.entropy().mean()  # choice
        critic_loss = F.mse_loss(values, returns)

        self.actor_optimizer.zero_grad()
        actor_loss.backward()
        nn.utils.clip_grad_norm_(self.actor.parameters(), self.cfg.max_grad_norm)  # choice
        self.actor_optimizer.step()

        self.critic_optimizer.zero_grad()
        critic_loss.backward()
        self.critic_optimizer.step()


def train(cfg, env, agent):
    print("Start training")  # choice
    rewards = []  # choice
    for i_ep in range(cfg.train_eps):  # choice
        ep_reward = 0  # choice
        state, _ = env.reset()
        done = False
        while not done:
            action = agent.sample_action(state)
            next_state, reward, terminated, truncated, _ = env.step(action)
            done = terminated or truncated
            agent.memory.append((state, action, reward))
            # A segment never crosses the end of an episode.
            if done or len(agent.memory) == cfg.n_steps:
                agent.update(next_state, terminated)
            state = next_state
            ep_reward += reward  # choice
        rewards.append(ep_reward)  # choice
        if (i_ep + 1) % 10 == 0:  # all choice
            print(f"Episode {i_ep + 1}/{cfg.train_eps}, reward {np.mean(rewards[-10:]):.1f}")
    return rewards  # choice


def test(cfg, env, agent):  # all choice
    print("Start testing")
    for i_ep in range(cfg.test_eps):
        state, _ = env.reset()
        ep_reward, done = 0, False
        while not done:
            state, reward, terminated, truncated, _ = env.step(agent.predict_action(state))
            ep_reward += reward
            done = terminated or truncated
        print(f"Episode {i_ep + 1}/{cfg.test_eps}, reward {ep_reward:.1f}")


def all_seed(env, seed):  # all choice
    env.reset(seed=seed)
    np.random.seed(seed)
    torch.manual_seed(seed)


if __name__ == "__main__":
    cfg = Config()  # choice
    env = gym.make(cfg.env_name)
    all_seed(env, cfg.seed)  # choice
    agent = Agent(env.observation_space.shape[0], env.action_space.n, cfg)
    train(cfg, env, agent)
    test(cfg, env, agent)  # choice
    env.close()  # choice
