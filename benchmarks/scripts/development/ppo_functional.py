"""PPO-Clip with a Gaussian policy, GAE-lambda and early stopping on the approximate KL."""

import gymnasium as gym
import numpy as np
import torch
import torch.nn as nn
from torch.distributions import Normal
from torch.optim import Adam


def mlp(sizes, activation=nn.Tanh):  # all choice
    layers = []
    for j in range(1, len(sizes)):
        layers += [nn.Linear(sizes[j - 1], sizes[j]), activation()]
    return nn.Sequential(*layers[:-1])


def discount_cumsum(x, discount):
    out = np.zeros_like(x)
    running = 0.0
    for t in reversed(range(len(x))):
        running = x[t] + discount * running
        out[t] = running
    return out


class GaussianActor(nn.Module):
    def __init__(self, obs_dim, act_dim, hidden_sizes):
        super().__init__()
        self.mu_net = mlp([obs_dim, *hidden_sizes, act_dim])  # choice
        self.log_std = nn.Parameter(torch.full((act_dim,), -0.5))  # choice

    def forward(self, obs):
        return Normal(self.mu_net(obs), torch.exp(self.log_std))


class Critic(nn.Module):
    def __init__(self, obs_dim, hidden_sizes):
        super().__init__()
        self.v_net = mlp([obs_dim, *hidden_sizes, 1])  # choice

    def forward(self, obs):
        return self.v_net(obs).squeeze(-1)


class RolloutBuffer:
    def __init__(self, obs_dim, act_dim, size, gamma, lam):
        self.obs = np.zeros((size, obs_dim), dtype=np.float32)
        self.act = np.zeros((size, act_dim), dtype=np.float32)
        self.rew, self.val, self.logp, self.adv, self.ret = np.zeros((5, size), dtype=np.float32)
        self.gamma, self.lam = gamma, lam  # choice
        self.ptr, self.path_start = 0, 0

    def store(self, obs, act, rew, val, logp):
        self.obs[self.ptr] = obs
        self.act[self.ptr] = act
        self.rew[self.ptr] = rew
        self.val[self.ptr] = val
        self.logp[self.ptr] = logp
        self.ptr += 1

    def finish_path(self, last_val):
        """Close a trajectory: last_val is 0 after a terminal state and V(s) after a cut."""
        path = slice(self.path_start, self.ptr)
        next_vals = np.append(self.val[path][1:], last_val)
        deltas = self.rew[path] + self.gamma * next_vals - self.val[path]
        self.adv[path] = discount_cumsum(deltas, self.gamma * self.lam)
        self.ret[path] = discount_cumsum(np.append(self.rew[path], last_val), self.gamma)[:-1]
        self.path_start = self.ptr

    def get(self):
        self.ptr, self.path_start = 0, 0
        self.adv = (self.adv - self.adv.mean()) / (self.adv.std() + 1e-8)  # choice
        data = {"obs": self.obs, "act": self.act, "ret": self.ret, "adv": self.adv, "logp": self.logp}
        return {k: torch.tensor(v) for k, v in data.items()}


def ppo(  # choice
    env_fn,
    hidden_sizes=(64, 64),
    seed=0,
    steps_per_epoch=1000,
    epochs=40,
    gamma=0.99,
    lam=0.97,
    clip_ratio=0.2,
    pi_lr=1e-3,
    vf_lr=3e-3,
    train_pi_iters=30,
    train_v_iters=30,
    target_kl=0.02,
):
    torch.manual_seed(seed)  # choice
    env = env_fn()
    obs_dim, act_dim = env.observation_space.shape[0], env.action_space.shape[0]

    pi = GaussianActor(obs_dim, act_dim, hidden_sizes)
    vf = Critic(obs_dim, hidden_sizes)
    pi_optimizer = Adam(pi.parameters(), lr=pi_lr)
    vf_optimizer = Adam(vf.parameters(), lr=vf_lr)
    buf = RolloutBuffer(obs_dim, act_dim, steps_per_epoch, gamma, lam)

    @torch.no_grad()
    def step(o):
        o = torch.as_tensor(o, dtype=torch.float32)
        dist = pi(o)
        a = dist.sample()
        return a.numpy(), vf(o).item(), dist.log_prob(a).sum(-1).item()

    def compute_loss_pi(data):
        logp = pi(data["obs"]).log_prob(data["act"]).sum(-1)
        ratio = torch.exp(logp - data["logp"])
        clipped = torch.clamp(ratio, 1 - clip_ratio, 1 + clip_ratio)
        loss_pi = -torch.min(ratio * data["adv"], clipped * data["adv"]).mean()
        approx_kl = (data["logp"] - logp).mean().item()  # choice
        return loss_pi, approx_kl

    def compute_loss_v(data):
        return ((vf(data["obs"]) - data["ret"]) ** 2).mean()

    def update():
        data = buf.get()
        for _ in range(train_pi_iters):  # choice
            pi_optimizer.zero_grad()
            loss_pi, kl = compute_loss_pi(data)
            if kl > 1.5 * target_kl:  # all choice
                break
            loss_pi.backward()
            pi_optimizer.step()
        for _ in range(train_v_iters):  # choice
            vf_optimizer.zero_grad()
            compute_loss_v(data).backward()
            vf_optimizer.step()

    o, _ = env.reset(seed=seed)
    ep_ret, ep_rets = 0.0, []  # choice
    for epoch in range(epochs):  # choice
        for t in range(steps_per_epoch):
            a, v, logp = step(o)
            env_a = np.clip(a, env.action_space.low, env.action_space.high)
            next_o, r, terminated, truncated, _ = env.step(env_a)
            buf.store(o, a, r, v, logp)
            ep_ret += r  # choice
            o = next_o

            ended = terminated or truncated
            if ended or t == steps_per_epoch - 1:
                last_val = 0.0 if terminated else step(o)[1]
                buf.finish_path(last_val)
            if ended:
                ep_rets.append(ep_ret)  # choice
                ep_ret = 0.0  # choice
                o, _ = env.reset()

        update()
        print(f"Epoch {epoch:3d} | AverageEpRet {np.mean(ep_rets[-10:]):8.1f}")  # choice


if __name__ == "__main__":
    ppo(lambda: gym.make("InvertedPendulum-v5"))
