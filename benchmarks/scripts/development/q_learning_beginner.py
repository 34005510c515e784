"""Q-learning on the slippery frozen lake."""

import gymnasium as gym
import matplotlib.pyplot as plt
import numpy as np

env = gym.make("FrozenLake-v1", is_slippery=True)

episodes = 10000  # choice
learning_rate = 0.1  # choice
discount = 0.99  # choice
epsilon = 1.0  # choice
min_epsilon = 0.05  # choice
decay = 0.9993  # choice

# one row for every square and one column for every direction
q_table = np.zeros((env.observation_space.n, env.action_space.n))  # choice
rewards = []  # choice

for episode in range(episodes):  # choice
    state, info = env.reset()
    done = False
    total = 0  # choice

    while not done:
        # explore or exploit
        if np.random.random() < epsilon:
            action = env.action_space.sample()
        else:
            best_actions = np.flatnonzero(q_table[state] == np.max(q_table[state]))
            action = np.random.choice(best_actions)

        new_state, reward, terminated, truncated, info = env.step(action)
        done = terminated or truncated

        # the rows of the holes and the goal stay zero, so they need no special case
        old_value = q_table[state, action]
        next_max = np.max(q_table[new_state])
        q_table[state, action] = old_value + learning_rate * (reward + discount * next_max - old_value)

        state = new_state
        total += reward  # choice

    epsilon = max(min_epsilon, epsilon * decay)  # choice
    rewards.append(total)  # choice
    if (episode + 1) % 1000 == 0:  # all choice
        print("Episode", episode + 1, "success rate", np.mean(rewards[-1000:]))

env.close()  # choice
print(np.round(q_table, 2))  # choice

plt.plot(np.convolve(rewards, np.ones(200) / 200, mode="valid"))  # choice
plt.xlabel("Episode")  # choice
plt.ylabel("Success rate")  # choice
plt.savefig("frozen_lake.png")  # choice
