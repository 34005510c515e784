"""PPO with a clipped objective and GAE on parallel environments, in one block."""

import argparse

import gymnasium as gym
import numpy as np
import torch
import torch.nn as nn
import torch.optim as optim
from torch.distributions import Categorical


def parse_args():  # all choice
    parser = argparse.ArgumentParser()
    parser.add_argument("--env-id", type=str, default="CartPole-v1")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--total-timesteps", type=int, default=80000)
    parser.add_argument("--learning-rate", type=float, default=1e-3)
    parser.add_argument("--num-envs", type=int, default=4)
    parser.add_argument("--num-steps", type=int, default=128)
    parser.add_argument("--gamma", type=float, default=0.99)
    parser.add_argument("--gae-lambda", type=float, default=0.95)
    parser.add_argument("--num-minibatches", type=int, default=4)
    parser.add_argument("--update-epochs", type=int, default=4)
    parser.add_argument("--clip-coef", type=float, default=0.2)
    parser.add_argument("--ent-coef", type=float, default=0.01)
    parser.add_argument("--vf-coef", type=float, default=0.5)
    parser.add_argument("--max-grad-norm", type=float, default=0.5)
    args = parser.parse_args()
    args.batch_size = args.num_envs * args.num_steps
    args.minibatch_size = args.batch_size // args.num_minibatches
    args.num_iterations = args.total_timesteps // args.batch_size
    return args


def linear(n_in, n_out, gain=2**0.5):  # all choice
    layer = nn.Linear(n_in, n_out)
    nn.init.orthogonal_(layer.weight, gain)
    nn.init.zeros_(layer.bias)
    return layer


class Agent(nn.Module):
    def __init__(self, envs):
        super().__init__()
        obs_dim, n_actions = envs.single_observation_space.shape[0], envs.single_action_space.n
        self.critic = nn.Sequential(  # choice
            linear(obs_dim, 64), nn.Tanh(), linear(64, 64), nn.Tanh(), linear(64, 1, gain=1.0)
        )
        self.actor = nn.Sequential(  # choice
            linear(obs_dim, 64), nn.Tanh(), linear(64, 64), nn.Tanh(), linear(64, n_actions, gain=0.01)
        )

    def get_value(self, x):
        return self.critic(x).flatten()

    def get_action_and_value(self, x, action=None):
        dist = Categorical(logits=self.actor(x))
        if action is None:
            action = dist.sample()
        return action, dist.log_prob(action), dist.entropy(), self.get_value(x)


if __name__ == "__main__":
    args = parse_args()  # choice
    np.random.seed(args.seed)  # choice
    torch.manual_seed(args.seed)  # choice

    envs = gym.vector.SyncVectorEnv(
        [lambda: gym.wrappers.RecordEpisodeStatistics(gym.make(args.env_id)) for _ in range(args.num_envs)],
        autoreset_mode=gym.vector.AutoresetMode.SAME_STEP,
    )
    agent = Agent(envs)
    optimizer = optim.Adam(agent.parameters(), lr=args.learning_rate, eps=1e-5)

    obs = torch.zeros((args.num_steps, args.num_envs, *envs.single_observation_space.shape))
    actions = torch.zeros((args.num_steps, args.num_envs), dtype=torch.long)
    logprobs = torch.zeros((args.num_steps, args.num_envs))
    rewards = torch.zeros((args.num_steps, args.num_envs))
    dones = torch.zeros((args.num_steps, args.num_envs))
    values = torch.zeros((args.num_steps, args.num_envs))

    global_step = 0  # choice
    next_obs, _ = envs.reset(seed=args.seed)
    next_obs = torch.Tensor(next_obs)
    next_done = torch.zeros(args.num_envs)

    for iteration in range(args.num_iterations):  # choice
        optimizer.param_groups[0]["lr"] = args.learning_rate * (1 - iteration / args.num_iterations)  # choice

        for step in range(args.num_steps):
            global_step += args.num_envs  # choice
            obs[step] = next_obs
            dones[step] = next_done
            with torch.no_grad():
                action, logprob, _, value = agent.get_action_and_value(next_obs)
            actions[step] = action
            logprobs[step] = logprob
            values[step] = value

            next_obs, reward, terminations, truncations, infos = envs.step(action.numpy())
            rewards[step] = torch.Tensor(reward)
            next_obs = torch.Tensor(next_obs)
            next_done = torch.Tensor(terminations | truncations)

            if "final_info" in infos:  # all choice
                for episodic_return in infos["final_info"]["episode"]["r"][infos["_final_info"]]:
                    print(f"global_step={global_step}, episodic_return={episodic_return}")

        with torch.no_grad():
            advantages = torch.zeros_like(rewards)
            gae = 0
            for t in reversed(range(args.num_steps)):
                if t == args.num_steps - 1:
                    nonterminal = 1.0 - next_done
                    next_value = agent.get_value(next_obs)
                else:
                    nonterminal = 1.0 - dones[t + 1]
                    next_value = values[t + 1]
                delta = rewards[t] + args.gamma * nonterminal * next_value - values[t]
                gae = delta + args.gamma * args.gae_lambda * nonterminal * gae
                advantages[t] = gae
            returns = advantages + values

        b_obs = obs.flatten(0, 1)
        b_actions = actions.flatten()
        b_logprobs = logprobs.flatten()
        b_advantages = advantages.flatten()
        b_returns = returns.flatten()

        for _ in range(args.update_epochs):  # choice
            b_inds = np.random.permutation(args.batch_size)  # choice
            for start in range(0, args.batch_size, args.minibatch_size):  # choice
                mb = b_inds[start : start + args.minibatch_size]  # choice
                _, newlogprob, entropy, newvalue = agent.get_action_and_value(b_obs[mb], b_actions[mb])
                ratio = (newlogprob - b_logprobs[mb]).exp()

                mb_adv = b_advantages[mb]
                mb_adv = (mb_adv - mb_adv.mean()) / (mb_adv.std() + 1e-8)  # choice

                unclipped_loss = -mb_adv * ratio
                clipped_loss = -mb_adv * ratio.clamp(1 - args.clip_coef, 1 + args.clip_coef)
                pg_loss = torch.max(unclipped_loss, clipped_loss).mean()
                v_loss = ((newvalue - b_returns[mb]) ** 2).mean()
                v_loss = args.vf_coef * v_loss  # choice
                loss = pg_loss + v_loss
                loss = loss - args.ent_coef * entropy.mean()  # choice

                optimizer.zero_grad()
                loss.backward()
                nn.utils.clip_grad_norm_(agent.parameters(), args.max_grad_norm)  # choice
                optimizer.step()

    envs.close()  # choice
