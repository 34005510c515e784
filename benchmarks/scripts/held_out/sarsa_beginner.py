"""SARSA learns to walk along the cliff without falling off."""

import gymnasium as gym
import matplotlib.pyplot as plt
import numpy as np

env = gym.make("CliffWalking-v1", max_episode_steps=300)
np.random.seed(0)  # choice

# Settings
episodes = 600  # choice
alpha = 0.3  # choice
gamma = 0.99  # choice
epsilon = 0.3  # choice
min_epsilon = 0.01  # choice
epsilon_decay = 0.99  # choice

# One row for each square, one column for each move
n_states = env.observation_space.n
n_actions = env.action_space.n
Q = np.zeros((n_states, n_actions))  # choice


def choose_action(state):
    if np.random.rand() < epsilon:
        return np.random.randint(n_actions)
    else:
        return np.argmax(Q[state, :])


all_rewards = []  # choice

for episode in range(episodes):  # choice
    state, info = env.reset()
    action = choose_action(state)
    total_reward = 0  # choice
    done = False

    while not done:
        new_state, reward, terminated, truncated, info = env.step(action)
        done = terminated or truncated

        # The update uses the action that we are really going to take next
        new_action = choose_action(new_state)
        target = reward
        if not terminated:
            target = target + gamma * Q[new_state, new_action]
        Q[state, action] = Q[state, action] + alpha * (target - Q[state, action])

        state = new_state
        action = new_action
        total_reward += reward  # choice

    epsilon = max(min_epsilon, epsilon * epsilon_decay)  # choice
    all_rewards.append(total_reward)  # choice
    if (episode + 1) % 50 == 0:  # all choice
        print("Episode", episode + 1, "average reward:", np.mean(all_rewards[-50:]))

env.close()  # choice

print("Best move on each square:")  # choice
arrows = ["^", ">", "v", "<"]  # choice
for row in range(4):  # all choice
    line = ""
    for col in range(12):
        line += arrows[np.argmax(Q[row * 12 + col])] + " "
    print(line)

plt.plot(all_rewards)  # choice
plt.ylim(-300, 0)  # choice
plt.xlabel("Episode")  # choice
plt.ylabel("Total reward")  # choice
plt.savefig("sarsa_rewards.png")  # choice
