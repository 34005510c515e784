"""Soft actor-critic with a squashed Gaussian policy and a fixed temperature."""

from copy import deepcopy

import gymnasium as gym
import numpy as np
import torch
import torch.nn as nn
import torch.nn.functional as F
from torch.distributions import Normal
from torch.optim import Adam


def mlp(sizes, output_activation=nn.Identity):  # all choice
    layers = []
    for j in range(1, len(sizes)):
        layers += [nn.Linear(sizes[j - 1], sizes[j]), nn.ReLU()]
    return nn.Sequential(*layers[:-1], output_activation())


class SquashedGaussianActor(nn.Module):
    def __init__(self, obs_dim, act_dim, hidden_sizes, act_limit):
        super().__init__()
        self.net = mlp([obs_dim, *hidden_sizes], nn.ReLU)  # choice
        self.mu_head = nn.Linear(hidden_sizes[-1], act_dim)  # choice
        self.log_std_head = nn.Linear(hidden_sizes[-1], act_dim)  # choice
        self.act_limit = act_limit

    def forward(self, obs):
        h = self.net(obs)
        log_std = self.log_std_head(h)
        log_std = torch.clamp(log_std, -20, 2)  # choice
        dist = Normal(self.mu_head(h), log_std.exp())
        u = dist.rsample()
        # log(1 - tanh(u)^2), in a form that stays finite for large u
        log_det = 2 * (np.log(2) - u - F.softplus(-2 * u))
        logp = (dist.log_prob(u) - log_det).sum(-1)
        return self.act_limit * torch.tanh(u), logp


class QFunction(nn.Module):
    def __init__(self, obs_dim, act_dim, hidden_sizes):
        super().__init__()
        self.q = mlp([obs_dim + act_dim, *hidden_sizes, 1])  # choice

    def forward(self, obs, act):
        return self.q(torch.cat([obs, act], dim=-1)).squeeze(-1)


class ReplayBuffer:
    def __init__(self, obs_dim, act_dim, size):
        self.obs = np.zeros((size, obs_dim), dtype=np.float32)
        self.obs2 = np.zeros((size, obs_dim), dtype=np.float32)
        self.act = np.zeros((size, act_dim), dtype=np.float32)
        self.rew = np.zeros(size, dtype=np.float32)
        self.done = np.zeros(size, dtype=np.float32)
        self.ptr, self.size, self.max_size = 0, 0, size  # choice

    def store(self, obs, act, rew, next_obs, done):
        self.obs[self.ptr] = obs
        self.act[self.ptr] = act
        self.rew[self.ptr] = rew
        self.obs2[self.ptr] = next_obs
        self.done[self.ptr] = done
        self.ptr = (self.ptr + 1) % self.max_size  # choice
        self.size = min(self.size + 1, self.max_size)  # choice

    def sample_batch(self, batch_size):
        idxs = np.random.randint(self.size, size=batch_size)
        return [torch.as_tensor(x[idxs]) for x in (self.obs, self.act, self.rew, self.obs2, self.done)]


def sac(  # choice
    env_fn,
    hidden_sizes=(64, 64),
    seed=0,
    total_steps=12000,
    replay_size=100000,
    gamma=0.98,
    polyak=0.98,
    lr=3e-3,
    alpha=0.2,
    batch_size=64,
    start_steps=400,
    update_after=400,
    update_every=50,
):
    torch.manual_seed(seed)  # choice
    np.random.seed(seed)  # choice
    env = env_fn()
    env.action_space.seed(seed)  # choice
    obs_dim, act_dim = env.observation_space.shape[0], env.action_space.shape[0]

    pi = SquashedGaussianActor(obs_dim, act_dim, hidden_sizes, float(env.action_space.high[0]))
    q1, q2 = QFunction(obs_dim, act_dim, hidden_sizes), QFunction(obs_dim, act_dim, hidden_sizes)
    q1_targ, q2_targ = deepcopy(q1), deepcopy(q2)  # choice
    q_params = [*q1.parameters(), *q2.parameters()]
    targ_params = [*q1_targ.parameters(), *q2_targ.parameters()]
    pi_optimizer = Adam(pi.parameters(), lr=lr)
    q_optimizer = Adam(q_params, lr=lr)
    replay_buffer = ReplayBuffer(obs_dim, act_dim, replay_size)

    def compute_loss_q(o, a, r, o2, d):
        with torch.no_grad():
            a2, logp_a2 = pi(o2)
            q_targ = torch.min(q1_targ(o2, a2), q2_targ(o2, a2))
            backup = r + gamma * (1 - d) * (q_targ - alpha * logp_a2)
        return ((q1(o, a) - backup) ** 2).mean() + ((q2(o, a) - backup) ** 2).mean()

    def compute_loss_pi(o):
        a, logp = pi(o)
        q_pi = torch.min(q1(o, a), q2(o, a))
        return (alpha * logp - q_pi).mean()

    def update(o, a, r, o2, d):
        q_optimizer.zero_grad()
        compute_loss_q(o, a, r, o2, d).backward()
        q_optimizer.step()

        # The policy step needs no gradients for the Q-functions, so skip computing them.
        for p in q_params:  # all choice
            p.requires_grad = False
        pi_optimizer.zero_grad()
        compute_loss_pi(o).backward()
        pi_optimizer.step()
        for p in q_params:
            p.requires_grad = True

        with torch.no_grad():
            for p, p_targ in zip(q_params, targ_params, strict=True):
                p_targ.mul_(polyak)
                p_targ.add_((1 - polyak) * p)

    def get_action(o):
        with torch.no_grad():
            a, _ = pi(torch.as_tensor(o, dtype=torch.float32))
        return a.numpy()

    o, _ = env.reset(seed=seed)
    ep_ret = 0.0  # choice
    for t in range(total_steps):  # choice
        warming_up = t < start_steps  # choice
        a = env.action_space.sample() if warming_up else get_action(o)
        o2, r, d, timeout, _ = env.step(a)
        ep_ret += r  # choice
        replay_buffer.store(o, a, r, o2, d)
        o = o2

        if d or timeout:
            print(f"TotalEnvInteracts {t + 1:6d} | EpRet {ep_ret:8.1f}")  # choice
            ep_ret = 0.0  # choice
            o, _ = env.reset()

        if t >= update_after and t % update_every == 0:  # choice
            for _ in range(update_every):  # choice
                update(*replay_buffer.sample_batch(batch_size))


if __name__ == "__main__":
    sac(lambda: gym.make("Pendulum-v1"))
