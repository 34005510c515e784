"""First-visit Monte Carlo control for blackjack."""

import pickle
import random
from pathlib import Path

import gymnasium as gym
from tqdm import tqdm

env = gym.make("Blackjack-v1")

num_episodes = 60000  # choice
gamma = 1.0  # choice

Q = {}  # state -> [value of sticking, value of hitting]
returns_sum = {}
returns_count = {}
results = []  # choice


def choose_action(state, epsilon):
    if state not in Q:
        Q[state] = [0.0, 0.0]  # choice
    if random.random() < epsilon:
        return random.randint(0, 1)
    return Q[state].index(max(Q[state]))


for i in tqdm(range(num_episodes), mininterval=2):  # choice
    epsilon = max(0.05, 1 - i / 40000)  # choice

    # play one hand
    visited = []
    rewards = []
    state, info = env.reset()
    while True:
        action = choose_action(state, epsilon)
        next_state, reward, terminated, truncated, info = env.step(action)
        visited.append((state, action))
        rewards.append(reward)
        if terminated or truncated:
            break
        state = next_state

    # go through it backwards and average the returns
    G = 0
    for t in reversed(range(len(visited))):
        G = rewards[t] + gamma * G
        pair = visited[t]
        if pair not in visited[:t]:
            s, a = pair
            returns_sum[pair] = returns_sum.get(pair, 0) + G
            returns_count[pair] = returns_count.get(pair, 0) + 1
            Q[s][a] = returns_sum[pair] / returns_count[pair]

    results.append(sum(rewards))  # choice
    if len(results) == 10000:  # all choice
        print("Hands:", i + 1, "average reward:", sum(results) / len(results))
        results = []

for total in range(12, 22):  # all choice
    row = ""
    for dealer in range(1, 11):
        stick, hit = Q.get((total, dealer, 0), [0, 0])
        row += " H" if hit > stick else " S"
    print(total, row)

Path("blackjack_q.pkl").write_bytes(pickle.dumps(Q))  # choice
