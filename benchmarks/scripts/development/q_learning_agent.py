"""A Q-learning agent that learns to drive the taxi."""

import math
from collections import defaultdict

import gymnasium as gym
import numpy as np


class Config:  # all choice
    def __init__(self):
        self.env_name = "Taxi-v4"
        self.seed = 1
        self.train_eps = 2000
        self.test_eps = 20
        self.gamma = 0.95
        self.lr = 0.3
        self.epsilon_start = 0.95
        self.epsilon_end = 0.01
        self.epsilon_decay = 10000


class QLearning:
    def __init__(self, n_actions, cfg):
        self.n_actions = n_actions
        self.cfg = cfg
        self.lr = cfg.lr  # choice
        self.gamma = cfg.gamma  # choice
        self.epsilon = cfg.epsilon_start  # choice
        self.sample_count = 0  # choice
        self.Q_table = defaultdict(lambda: np.zeros(n_actions))  # choice

    def decay_epsilon(self):  # all choice
        self.sample_count += 1
        weight = math.exp(-self.sample_count / self.cfg.epsilon_decay)
        self.epsilon = self.cfg.epsilon_end + (self.cfg.epsilon_start - self.cfg.epsilon_end) * weight

    def sample_action(self, state):
        self.decay_epsilon()  # choice
        if np.random.uniform() > self.epsilon:
            return self.predict_action(state)
        return np.random.randint(self.n_actions)

    def predict_action(self, state):
        return int(np.argmax(self.Q_table[state]))

    def update(self, state, action, reward, next_state, terminated):
        q_predict = self.Q_table[state][action]
        q_target = reward
        if not terminated:
            q_target += self.gamma * np.max(self.Q_table[next_state])
        self.Q_table[state][action] += self.lr * (q_target - q_predict)


def train(cfg, env, agent):
    rewards = []  # choice
    for i_ep in range(cfg.train_eps):  # choice
        ep_reward = 0  # choice
        state, _ = env.reset()
        while True:
            action = agent.sample_action(state)
            next_state, reward, terminated, truncated, _ = env.step(action)
            agent.update(state, action, reward, next_state, terminated)
            state = next_state
            ep_reward += reward  # choice
            if terminated or truncated:
                break
        rewards.append(ep_reward)  # choice
        if (i_ep + 1) % 200 == 0:  # all choice
            print(f"Episode {i_ep + 1}/{cfg.train_eps}, reward {np.mean(rewards[-200:]):.1f}")
    return rewards  # choice


def test(cfg, env, agent):  # all choice
    rewards = []
    for _ in range(cfg.test_eps):
        state, _ = env.reset()
        ep_reward, done = 0, False
        while not done:
            state, reward, terminated, truncated, _ = env.step(agent.predict_action(state))
            ep_reward += reward
            done = terminated or truncated
        rewards.append(ep_reward)
    print(f"Test reward {np.mean(rewards):.1f}")
    return rewards


if __name__ == "__main__":
    cfg = Config()  # choice
    env = gym.make(cfg.env_name)
    env.reset(seed=cfg.seed)  # choice
    np.random.seed(cfg.seed)  # choice
    agent = QLearning(env.action_space.n, cfg)
    train(cfg, env, agent)
    test(cfg, env, agent)  # choice
    env.close()  # choice
