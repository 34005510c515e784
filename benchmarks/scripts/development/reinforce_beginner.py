"""My first policy gradient: REINFORCE on CartPole."""

import gymnasium as gym
import matplotlib.pyplot as plt
import torch
import torch.nn as nn

env = gym.make("CartPole-v1")

gamma = 0.99  # choice
num_episodes = 400  # choice

# the network gives the probability of pushing left and of pushing right
policy = nn.Sequential(nn.Linear(4, 32), nn.ReLU(), nn.Linear(32, 2), nn.Softmax(dim=-1))  # choice
optimizer = torch.optim.Adam(policy.parameters(), lr=0.005)

scores = []  # choice

for episode in range(num_episodes):  # choice
    state, info = env.reset()
    log_probs = []
    rewards = []
    done = False

    # play one episode
    while not done:
        probs = policy(torch.FloatTensor(state))
        action = torch.multinomial(probs, 1).item()
        log_probs.append(torch.log(probs[action]))
        state, reward, terminated, truncated, info = env.step(action)
        rewards.append(reward)
        done = terminated or truncated

    # work out the discounted return of every step
    returns = []
    G = 0
    for r in rewards[::-1]:
        G = r + gamma * G
        returns.insert(0, G)
    returns = torch.tensor(returns)
    returns = (returns - returns.mean()) / (returns.std() + 1e-8)  # choice

    # make the good actions more likely
    loss = 0
    for i in range(len(rewards)):
        loss = loss - log_probs[i] * returns[i]

    optimizer.zero_grad()
    loss.backward()
    optimizer.step()

    scores.append(sum(rewards))  # choice
    if (episode + 1) % 25 == 0:  # all choice
        average = sum(scores[-25:]) / 25
        print("Episode:", episode + 1, "Average score:", average)
        if average > 475:
            print("Solved!")
            break

env.close()  # choice
torch.save(policy.state_dict(), "policy.pth")  # choice

plt.plot(scores)  # choice
plt.xlabel("Episode")  # choice
plt.ylabel("Score")  # choice
plt.savefig("scores.png")  # choice
