"""A double DQN agent that swings up the acrobot."""

import random

import gymnasium as gym
import numpy as np
import torch
import torch.nn as nn


class Config:  # all choice
    env_name = "Acrobot-v1"
    seed = 3
    train_eps = 100
    test_eps = 5
    gamma = 0.99
    lr = 1e-3
    epsilon_start = 1.0
    epsilon_end = 0.02
    epsilon_decay = 0.999
    capacity = 50000
    batch_size = 64
    update_every = 2
    target_update = 100
    hidden_dim = 64


class MLP(nn.Module):
    def __init__(self, n_states, n_actions, hidden_dim):
        super().__init__()
        self.layers = nn.Sequential(  # choice
            nn.Linear(n_states, hidden_dim),
            nn.ReLU(),
            nn.Linear(hidden_dim, hidden_dim),
            nn.ReLU(),
            nn.Linear(hidden_dim, n_actions),
        )

    def forward(self, x):
        return self.layers(x)


class ReplayBuffer:
    def __init__(self, capacity):  # all choice
        self.capacity = capacity
        self.buffer = []
        self.position = 0

    def push(self, transition):
        if len(self.buffer) < self.capacity:  # all choice
            self.buffer.append(None)
        self.buffer[self.position] = transition
        self.position = (self.position + 1) % self.capacity  # choice

    def sample(self, batch_size):
        batch = random.sample(self.buffer, batch_size)
        return [np.array(column) for column in zip(*batch, strict=True)]

    def __len__(self):  # all choice
        return len(self.buffer)


class Agent:
    def __init__(self, n_states, n_actions, cfg):
        self.cfg = cfg
        self.n_actions = n_actions
        self.epsilon = cfg.epsilon_start  # choice
        self.update_count = 0  # choice
        self.policy_net = MLP(n_states, n_actions, cfg.hidden_dim)
        self.target_net = MLP(n_states, n_actions, cfg.hidden_dim)
        self.target_net.load_state_dict(self.policy_net.state_dict())  # choice
        self.optimizer = torch.optim.Adam(self.policy_net.parameters(), lr=cfg.lr)
        self.memory = ReplayBuffer(cfg.capacity)  # choice

    def sample_action(self, state):
        self.epsilon = max(self.cfg.epsilon_end, self.epsilon * self.cfg.epsilon_decay)  # choice
        if random.random() > self.epsilon:
            return self.predict_action(state)
        return random.randrange(self.n_actions)

    @torch.no_grad()
    def predict_action(self, state):
        q_values = self.policy_net(torch.tensor(state, dtype=torch.float32).unsqueeze(0))
        return q_values.max(1)[1].item()

    def update(self):
        if len(self.memory) < self.cfg.batch_size:  # all choice
            return
        states, actions, rewards, next_states, dones = self.memory.sample(self.cfg.batch_size)
        state_batch = torch.tensor(states, dtype=torch.float32)
        action_batch = torch.tensor(actions).unsqueeze(1)
        reward_batch = torch.tensor(rewards, dtype=torch.float32).unsqueeze(1)
        next_state_batch = torch.tensor(next_states, dtype=torch.float32)
        done_batch = torch.tensor(dones, dtype=torch.float32).unsqueeze(1)

        q_values = self.policy_net(state_batch).gather(1, action_batch)
        with torch.no_grad():
            # the policy network picks the next action and the target network scores it
            next_actions = self.policy_net(next_state_batch).argmax(1, keepdim=True)
            next_q_values = self.target_net(next_state_batch).gather(1, next_actions)
        expected_q_values = reward_batch + self.cfg.gamma * next_q_values * (1 - done_batch)
        loss = nn.MSELoss()(q_values, expected_q_values)

        self.optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(self.policy_net.parameters(), 10.0)  # choice
        self.optimizer.step()

        self.update_count += 1  # choice
        if self.update_count % self.cfg.target_update == 0:  # choice
            self.target_net.load_state_dict(self.policy_net.state_dict())


def all_seed(env, seed):  # all choice
    env.reset(seed=seed)
    random.seed(seed)
    torch.manual_seed(seed)


def train(cfg, env, agent):
    rewards = []  # choice
    steps = 0  # choice
    for i_ep in range(cfg.train_eps):  # choice
        ep_reward = 0  # choice
        state, _ = env.reset()
        while True:
            action = agent.sample_action(state)
            next_state, reward, terminated, truncated, _ = env.step(action)
            agent.memory.push((state, action, reward, next_state, terminated))
            state = next_state
            ep_reward += reward  # choice
            steps += 1  # choice
            if steps % cfg.update_every == 0:  # choice
                agent.update()
            if terminated or truncated:
                break
        rewards.append(ep_reward)  # choice
        if (i_ep + 1) % 5 == 0:  # all choice
            print(f"Episode {i_ep + 1}/{cfg.train_eps}, reward {np.mean(rewards[-5:]):.1f}")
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
    all_seed(env, cfg.seed)  # choice
    agent = Agent(env.observation_space.shape[0], int(env.action_space.n), cfg)
    train(cfg, env, agent)
    test(cfg, env, agent)  # choice
