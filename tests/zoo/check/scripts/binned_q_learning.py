"""Q-learning on CartPole in bins, with a penalty of its own for the fall."""

from collections import defaultdict
from pathlib import Path

import gymnasium as gym
import numpy as np

env, q = gym.make("CartPole-v1"), defaultdict(lambda: np.zeros(2))


def binned(observation):
    return str(np.digitize(observation, [-0.1, 0, 0.1]))


Path("log.txt").write_text("started")
for episode in range(2000):
    state, done = binned(env.reset()[0]), False
    alpha = max(0.1, 0.5 * 0.999**episode)
    while not done:
        action = env.action_space.sample() if np.random.rand() < 0.2 else int(np.argmax(q[state]))
        observation, reward, terminated, truncated, _ = env.step(action)
        next_state, done = binned(observation), terminated or truncated
        if terminated:
            reward = -10
        future = 0 if terminated else np.max(q[next_state])
        q[state][action] += alpha * (reward + 0.9 * future - q[state][action])
        state = next_state
