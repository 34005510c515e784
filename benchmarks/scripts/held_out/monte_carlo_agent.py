"""First-visit Monte Carlo control on Blackjack."""

from collections import defaultdict

import gymnasium as gym
import numpy as np


class Config:  # all choice
    def __init__(self):
        self.env_name = "Blackjack-v1"
        self.seed = 10
        self.train_eps = 40000
        self.test_eps = 3000
        self.log_every = 4000
        self.gamma = 1.0
        self.epsilon_start = 1.0
        self.epsilon_end = 0.05
        self.epsilon_decay = 8000


class Agent:
    def __init__(self, n_actions, cfg):
        self.n_actions = n_actions
        self.gamma = cfg.gamma  # choice
        self.epsilon = cfg.epsilon_start  # choice
        self.Q_table = defaultdict(lambda: np.zeros(n_actions))  # choice
        self.visit_count = defaultdict(int)

    def sample_action(self, state):
        if np.random.uniform() > self.epsilon:
            return self.predict_action(state)
        return int(np.random.choice(self.n_actions))

    def predict_action(self, state):
        return int(np.argmax(self.Q_table[state]))

    def update(self, trajectory):
        pairs = [(state, action) for state, action, _ in trajectory]
        G = 0.0
        for t in reversed(range(len(trajectory))):
            state, action, reward = trajectory[t]
            G = reward + self.gamma * G
            if (state, action) not in pairs[:t]:  # choice
                self.visit_count[state, action] += 1
                step_size = 1.0 / self.visit_count[state, action]
                self.Q_table[state][action] += step_size * (G - self.Q_table[state][action])


def env_agent_config(cfg):
    env = gym.make(cfg.env_name)
    env.reset(seed=cfg.seed)  # choice
    np.random.seed(cfg.seed)  # choice
    agent = Agent(env.action_space.n, cfg)
    return env, agent


def train(cfg, env, agent):
    print(f"Start training on {cfg.env_name}")  # choice
    rewards = []  # choice
    for i_ep in range(cfg.train_eps):  # choice
        decay = np.exp(-i_ep / cfg.epsilon_decay)  # choice
        agent.epsilon = cfg.epsilon_end + (cfg.epsilon_start - cfg.epsilon_end) * decay  # choice
        ep_reward = 0  # choice
        trajectory = []
        state, _ = env.reset()
        while True:
            action = agent.sample_action(state)
            next_state, reward, terminated, truncated, _ = env.step(action)
            trajectory.append((state, action, reward))
            state = next_state
            ep_reward += reward  # choice
            if terminated or truncated:
                break
        agent.update(trajectory)
        rewards.append(ep_reward)  # choice
        if (i_ep + 1) % cfg.log_every == 0:  # all choice
            mean_reward = np.mean(rewards[-cfg.log_every :])
            print(f"Episode {i_ep + 1}/{cfg.train_eps}, reward {mean_reward:.3f}, eps {agent.epsilon:.2f}")
    return {"rewards": rewards}  # choice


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
    print(f"Test reward {np.mean(rewards):.3f}, won {np.mean(np.array(rewards) > 0):.1%} of the hands")
    return {"rewards": rewards}


if __name__ == "__main__":
    cfg = Config()  # choice
    env, agent = env_agent_config(cfg)
    train(cfg, env, agent)
    test(cfg, env, agent)  # choice
    env.close()  # choice
