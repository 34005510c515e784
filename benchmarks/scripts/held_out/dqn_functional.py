"""Double DQN with a Polyak-averaged target network, on Acrobot."""

import argparse
from copy import deepcopy

import gymnasium as gym
import numpy as np
import torch
import torch.nn as nn
import torch.nn.functional as F
from torch.optim import Adam


def mlp(sizes, activation=nn.ReLU):  # all choice
    layers = []
    for j in range(len(sizes) - 2):
        layers += [nn.Linear(sizes[j], sizes[j + 1]), activation()]
    return nn.Sequential(*layers, nn.Linear(sizes[-2], sizes[-1]))


class ReplayBuffer:
    def __init__(self, obs_dim, size):  # all choice
        self.obs_buf = np.zeros((size, obs_dim), dtype=np.float32)
        self.obs2_buf = np.zeros((size, obs_dim), dtype=np.float32)
        self.act_buf = np.zeros(size, dtype=np.int64)
        self.rew_buf = np.zeros(size, dtype=np.float32)
        self.done_buf = np.zeros(size, dtype=np.float32)
        self.ptr, self.size, self.max_size = 0, 0, size

    def store(self, obs, act, rew, next_obs, done):
        self.obs_buf[self.ptr] = obs
        self.act_buf[self.ptr] = act
        self.rew_buf[self.ptr] = rew
        self.obs2_buf[self.ptr] = next_obs
        self.done_buf[self.ptr] = done
        self.ptr = (self.ptr + 1) % self.max_size  # choice
        self.size = min(self.size + 1, self.max_size)  # choice

    def sample_batch(self, batch_size):
        idxs = np.random.randint(0, self.size, size=batch_size)
        batch = {
            "obs": self.obs_buf[idxs],
            "act": self.act_buf[idxs],
            "rew": self.rew_buf[idxs],
            "obs2": self.obs2_buf[idxs],
            "done": self.done_buf[idxs],
        }
        return {k: torch.as_tensor(v) for k, v in batch.items()}


def dqn(  # choice
    env_fn,
    hidden_sizes=(64, 64),
    seed=0,
    steps_per_epoch=2000,
    epochs=12,
    replay_size=50000,
    gamma=0.99,
    polyak=0.98,
    lr=1e-3,
    batch_size=64,
    update_after=500,
    update_every=4,
    eps_final=0.05,
    eps_steps=5000,
):
    torch.manual_seed(seed)  # choice
    np.random.seed(seed)  # choice

    env = env_fn()
    obs_dim = env.observation_space.shape[0]
    n_acts = env.action_space.n

    q_net = mlp([obs_dim, *hidden_sizes, n_acts])  # choice
    q_targ = deepcopy(q_net)  # choice
    q_optimizer = Adam(q_net.parameters(), lr=lr)
    replay_buffer = ReplayBuffer(obs_dim, replay_size)

    def compute_loss_q(data):
        o, a, r, o2, d = data["obs"], data["act"], data["rew"], data["obs2"], data["done"]
        q = q_net(o).gather(1, a[:, None]).squeeze(1)
        with torch.no_grad():
            # The online network picks the next action and the target network values it.
            a2 = q_net(o2).argmax(dim=1, keepdim=True)
            q_next = q_targ(o2).gather(1, a2).squeeze(1)
            backup = r + gamma * (1 - d) * q_next
        return F.smooth_l1_loss(q, backup)

    def update(data):
        q_optimizer.zero_grad()
        loss_q = compute_loss_q(data)
        loss_q.backward()
        nn.utils.clip_grad_norm_(q_net.parameters(), 10.0)  # choice
        q_optimizer.step()

        for p, p_targ in zip(q_net.parameters(), q_targ.parameters(), strict=True):
            p_targ.data.copy_(polyak * p_targ.data + (1 - polyak) * p.data)

    def get_action(o, eps):
        if np.random.rand() < eps:
            return np.random.randint(n_acts)
        with torch.no_grad():  # choice
            return q_net(torch.as_tensor(o, dtype=torch.float32)).argmax().item()

    ep_ret, ep_rets = 0, []  # choice
    o, _ = env.reset(seed=seed)

    for t in range(steps_per_epoch * epochs):  # choice
        eps = max(eps_final, 1 - t / eps_steps)  # choice
        a = get_action(o, eps)
        o2, r, d, timeout, _ = env.step(a)
        ep_ret += r  # choice

        replay_buffer.store(o, a, r, o2, d)
        o = o2

        if d or timeout:
            ep_rets.append(ep_ret)  # choice
            ep_ret = 0  # choice
            o, _ = env.reset()

        if t >= update_after and t % update_every == 0:  # choice
            update(replay_buffer.sample_batch(batch_size))

        if (t + 1) % steps_per_epoch == 0:  # all choice
            print(f"epoch: {(t + 1) // steps_per_epoch:3d} \t return: {np.mean(ep_rets):.1f}")
            ep_rets = []


if __name__ == "__main__":
    parser = argparse.ArgumentParser()  # choice
    parser.add_argument("--env", type=str, default="Acrobot-v1")  # choice
    parser.add_argument("--seed", "-s", type=int, default=0)  # choice
    parser.add_argument("--epochs", type=int, default=12)  # choice
    args = parser.parse_args()  # choice

    dqn(lambda: gym.make(args.env), seed=args.seed, epochs=args.epochs)
