"""Simple PPO for CartPole: play a few episodes, then learn from them."""

import gymnasium as gym
import numpy as np
import torch
import torch.nn as nn
from torch.distributions import Categorical

iterations = 25  # choice
episodes_per_iteration = 8  # choice
epochs = 8  # choice
gamma = 0.99  # choice
clip = 0.2  # choice

torch.manual_seed(0)  # choice
env = gym.make("CartPole-v1")

# The actor gives the probability of each action, the critic says how good a state is
actor = nn.Sequential(nn.Linear(4, 64), nn.Tanh(), nn.Linear(64, 2), nn.Softmax(dim=-1))  # choice
critic = nn.Sequential(nn.Linear(4, 64), nn.Tanh(), nn.Linear(64, 1))  # choice
actor_optimizer = torch.optim.Adam(actor.parameters(), lr=0.003)
critic_optimizer = torch.optim.Adam(critic.parameters(), lr=0.01)

for iteration in range(iterations):  # choice
    states = []
    actions = []
    old_log_probs = []
    returns = []
    scores = []  # choice

    # Step 1: play with the current policy
    for _ in range(episodes_per_iteration):  # choice
        state, info = env.reset()
        rewards = []
        while True:
            probs = actor(torch.FloatTensor(state))
            dist = Categorical(probs)
            action = dist.sample()
            next_state, reward, terminated, truncated, info = env.step(action.item())

            states.append(state)
            actions.append(action.item())
            old_log_probs.append(dist.log_prob(action).item())
            rewards.append(reward)

            state = next_state
            if terminated or truncated:
                break

        # Step 2: work out the discounted return of every step, going backwards
        episode_returns = []
        G = 0
        for r in rewards[::-1]:
            G = r + gamma * G
            episode_returns.append(G)
        episode_returns.reverse()
        returns.extend(episode_returns)
        scores.append(sum(rewards))  # choice

    states = torch.FloatTensor(np.array(states))
    actions = torch.LongTensor(actions)
    old_log_probs = torch.FloatTensor(old_log_probs)
    returns = torch.FloatTensor(returns)

    # Step 3: how much better was each action than the critic expected?
    advantages = returns - critic(states).squeeze(1).detach()
    advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)  # choice

    # Step 4: update both networks a few times
    for _ in range(epochs):  # choice
        new_log_probs = Categorical(actor(states)).log_prob(actions)
        ratio = torch.exp(new_log_probs - old_log_probs)
        surr1 = ratio * advantages
        surr2 = torch.clamp(ratio, 1 - clip, 1 + clip) * advantages
        actor_loss = -torch.min(surr1, surr2).mean()

        actor_optimizer.zero_grad()
        actor_loss.backward()
        actor_optimizer.step()

        values = critic(states).squeeze(1)
        critic_loss = ((returns - values) ** 2).mean()

        critic_optimizer.zero_grad()
        critic_loss.backward()
        critic_optimizer.step()

    print("Iteration", iteration + 1, "- average score:", np.mean(scores))  # choice
    if np.mean(scores) >= 450:  # all choice
        print("Solved!")
        break

env.close()  # choice
torch.save(actor.state_dict(), "ppo_actor.pth")  # choice
print("Model saved")  # choice
