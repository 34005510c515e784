"""Tabular SARSA on CartPole, with the observation cut into bins."""

import argparse

import gymnasium as gym
import numpy as np


def parse_args():  # all choice
    parser = argparse.ArgumentParser()
    parser.add_argument("--env-id", type=str, default="CartPole-v1")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--total-timesteps", type=int, default=150000)
    parser.add_argument("--learning-rate", type=float, default=0.1)
    parser.add_argument("--gamma", type=float, default=0.99)
    parser.add_argument("--start-e", type=float, default=1.0)
    parser.add_argument("--end-e", type=float, default=0.05)
    parser.add_argument("--exploration-fraction", type=float, default=0.4)
    return parser.parse_args()


EDGES = [  # choice
    np.array([-1.2, 1.2]),
    np.array([-0.7, 0.7]),
    np.linspace(-0.12, 0.12, 5),
    np.linspace(-0.9, 0.9, 5),
]


def discretize(obs):  # all choice
    return tuple(int(np.searchsorted(edges, x)) for x, edges in zip(obs, EDGES, strict=True))


def epsilon_greedy(values, epsilon, rng):
    if rng.random() < epsilon:
        return int(rng.integers(len(values)))
    return int(values.argmax())


if __name__ == "__main__":
    args = parse_args()  # choice
    rng = np.random.default_rng(args.seed)  # choice
    env = gym.make(args.env_id)
    env = gym.wrappers.RecordEpisodeStatistics(env)  # choice

    q = np.zeros([len(edges) + 1 for edges in EDGES] + [env.action_space.n])  # choice

    obs, _ = env.reset(seed=args.seed)
    state = discretize(obs)
    action = epsilon_greedy(q[state], args.start_e, rng)
    for global_step in range(1, args.total_timesteps + 1):  # choice
        progress = min(global_step / (args.exploration_fraction * args.total_timesteps), 1.0)  # choice
        epsilon = args.start_e + progress * (args.end_e - args.start_e)  # choice

        next_obs, reward, termination, truncation, _ = env.step(action)
        next_state = discretize(next_obs)
        next_action = epsilon_greedy(q[next_state], epsilon, rng)

        td_target = reward + args.gamma * q[next_state][next_action] * (1 - termination)
        td_error = td_target - q[state][action]
        q[state][action] += args.learning_rate * td_error

        if termination or truncation:
            obs, _ = env.reset()
            state = discretize(obs)
            action = epsilon_greedy(q[state], epsilon, rng)
        else:
            state = next_state
            action = next_action

        if global_step % 10000 == 0:  # all choice
            print(f"global_step={global_step}, episodic_return={np.mean(env.return_queue):.1f}")

    env.close()  # choice
