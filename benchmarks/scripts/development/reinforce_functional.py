"""The simplest policy gradient, on batches of episodes weighted by reward-to-go."""

import argparse

import gymnasium as gym
import numpy as np
import torch
import torch.nn as nn
from torch.distributions import Categorical
from torch.optim import Adam


def mlp(sizes, activation=nn.Tanh):  # all choice
    layers = []
    for j in range(len(sizes) - 2):
        layers += [nn.Linear(sizes[j], sizes[j + 1]), activation()]
    return nn.Sequential(*layers, nn.Linear(sizes[-2], sizes[-1]))


def reward_to_go(rews, gamma):
    out, running = [], 0.0
    for rew in reversed(rews):
        running = rew + gamma * running
        out.append(running)
    return out[::-1]


def train(env_name, hidden=32, lr=1e-2, gamma=0.99, epochs=50, batch_size=1000, seed=0):  # choice
    torch.manual_seed(seed)  # choice
    env = gym.make(env_name)
    env.reset(seed=seed)  # choice

    logits_net = mlp([env.observation_space.shape[0], hidden, env.action_space.n])  # choice
    optimizer = Adam(logits_net.parameters(), lr=lr)

    def policy(obs):
        return Categorical(logits=logits_net(torch.as_tensor(obs, dtype=torch.float32)))

    def compute_loss(obs, act, weights):
        logp = policy(obs).log_prob(act)
        return -(logp * weights).mean()

    def collect_batch():
        batch_obs, batch_acts, batch_weights = [], [], []
        batch_rets = []  # choice
        # Only whole episodes go into a batch.
        while len(batch_obs) < batch_size:  # choice
            obs, _ = env.reset()
            ep_rews, done = [], False
            while not done:
                with torch.no_grad():
                    act = policy(obs).sample().item()
                batch_obs.append(obs)
                batch_acts.append(act)
                obs, rew, terminated, truncated, _ = env.step(act)
                ep_rews.append(rew)
                done = terminated or truncated
            batch_weights += reward_to_go(ep_rews, gamma)
            batch_rets.append(sum(ep_rews))  # choice
        return np.array(batch_obs), torch.as_tensor(batch_acts), torch.as_tensor(batch_weights), batch_rets

    for epoch in range(epochs):  # choice
        obs, act, weights, rets = collect_batch()
        weights = weights - weights.mean()  # choice

        optimizer.zero_grad()
        loss = compute_loss(obs, act, weights)
        loss.backward()
        optimizer.step()

        print(f"epoch: {epoch:3d} \t loss: {loss.item():.3f} \t return: {np.mean(rets):.1f}")  # choice


if __name__ == "__main__":
    parser = argparse.ArgumentParser()  # choice
    parser.add_argument("--env", type=str, default="CartPole-v1")  # choice
    parser.add_argument("--lr", type=float, default=1e-2)  # choice
    args = parser.parse_args()  # choice
    train(args.env, lr=args.lr)
