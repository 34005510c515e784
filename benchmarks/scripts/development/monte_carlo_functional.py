"""On-policy every-visit Monte Carlo control with an epsilon-soft policy."""

import argparse

import gymnasium as gym
import numpy as np


def returns_to_go(rews, gamma):
    """Turn [r0, r1, r2] into [r0 + gamma r1 + gamma^2 r2, r1 + gamma r2, r2]."""
    rets = np.zeros(len(rews) + 1)
    for t in range(len(rews) - 1, -1, -1):
        rets[t] = rews[t] + gamma * rets[t + 1]
    return rets[:-1]


def monte_carlo(env_fn, seed=0, epochs=15, episodes_per_epoch=300, gamma=0.95, step_size=0.05):  # choice
    rng = np.random.default_rng(seed)  # choice
    env = env_fn()
    env.reset(seed=seed)  # choice
    n_obs, n_acts = env.observation_space.n, env.action_space.n
    q = np.zeros((n_obs, n_acts))  # choice

    def action_probs(o, eps):
        # Every action gets a share of eps, and the greedy ones split the rest.
        greedy = q[o] == q[o].max()
        return eps / n_acts + (1 - eps) * greedy / greedy.sum()

    def run_episode(eps):
        obs, acts, rews = [], [], []
        o, _ = env.reset()
        d = False
        while not d:
            a = rng.choice(n_acts, p=action_probs(o, eps))
            o2, r, terminated, truncated, _ = env.step(a)
            obs.append(o)
            acts.append(a)
            rews.append(r)
            o = o2
            d = terminated or truncated
        return obs, acts, rews

    def update(obs, acts, rews):
        rets = returns_to_go(rews, gamma)
        for o, a, ret in zip(obs, acts, rets, strict=True):
            q[o, a] += step_size * (ret - q[o, a])

    for epoch in range(epochs):  # choice
        eps = max(0.05, 0.75**epoch)  # choice
        ep_rets, ep_lens = [], []  # choice
        for _ in range(episodes_per_epoch):  # choice
            obs, acts, rews = run_episode(eps)
            update(obs, acts, rews)
            ep_rets.append(sum(rews))  # choice
            ep_lens.append(len(rews))  # choice
        print(f"epoch {epoch:3d}  return {np.mean(ep_rets):.3f}  length {np.mean(ep_lens):.1f}")  # choice

    return q  # choice


if __name__ == "__main__":
    parser = argparse.ArgumentParser()  # choice
    parser.add_argument("--seed", "-s", type=int, default=0)  # choice
    parser.add_argument("--epochs", type=int, default=15)  # choice
    args = parser.parse_args()  # choice
    monte_carlo(lambda: gym.make("FrozenLake-v1", is_slippery=False), seed=args.seed, epochs=args.epochs)
