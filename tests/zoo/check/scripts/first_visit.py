"""First-visit Monte Carlo control on Blackjack, with lists of returns."""

import random
from collections import defaultdict

import gymnasium as gym
import numpy as np

env, q, returns = gym.make("Blackjack-v1"), defaultdict(float), defaultdict(list)
for _ in range(50_000):
    (state, _), episode, done = env.reset(), [], False
    while not done:
        action = random.randrange(2) if random.random() < 0.1 else int(q[state, 1] > q[state, 0])
        next_state, reward, terminated, truncated, _ = env.step(action)
        episode.append((state, action, reward))
        state, done = next_state, terminated or truncated
    total = 0
    for t in reversed(range(len(episode))):
        state, action, reward = episode[t]
        total = total + reward
        if (state, action) not in [each[:2] for each in episode[:t]]:
            returns[state, action].append(total)
            q[state, action] = np.mean(returns[state, action])
