"""Tabular Q-learning on Taxi with a linearly decaying epsilon."""

import argparse
import random
import time
from collections import deque

import gymnasium as gym
import numpy as np


def parse_args():  # all choice
    parser = argparse.ArgumentParser()
    parser.add_argument("--env-id", type=str, default="Taxi-v4", help="the id of the environment")
    parser.add_argument("--seed", type=int, default=1, help="seed of the experiment")
    parser.add_argument("--total-timesteps", type=int, default=150_000, help="number of environment steps")
    parser.add_argument("--learning-rate", type=float, default=0.5, help="step size of the table update")
    parser.add_argument("--gamma", type=float, default=0.95, help="the discount factor")
    parser.add_argument("--start-e", type=float, default=1.0, help="epsilon at the start")
    parser.add_argument("--end-e", type=float, default=0.02, help="epsilon at the end")
    parser.add_argument("--exploration-fraction", type=float, default=0.4, help="share of steps to decay in")
    return parser.parse_args()


if __name__ == "__main__":
    args = parse_args()  # choice
    random.seed(args.seed)  # choice

    env = gym.make(args.env_id)
    env = gym.wrappers.RecordEpisodeStatistics(env)  # choice
    env.action_space.seed(args.seed)  # choice

    q_table = np.zeros((env.observation_space.n, env.action_space.n))  # choice
    recent_returns = deque(maxlen=50)  # choice
    start_time = time.time()  # choice

    obs, _ = env.reset(seed=args.seed)
    for global_step in range(1, args.total_timesteps + 1):  # choice
        progress = min(1.0, global_step / (args.exploration_fraction * args.total_timesteps))  # choice
        epsilon = args.start_e + progress * (args.end_e - args.start_e)  # choice
        action = env.action_space.sample() if random.random() < epsilon else int(np.argmax(q_table[obs]))

        next_obs, reward, terminated, truncated, info = env.step(action)

        td_target = reward + args.gamma * np.max(q_table[next_obs]) * (1 - terminated)
        td_error = td_target - q_table[obs, action]
        q_table[obs, action] += args.learning_rate * td_error

        obs = next_obs
        if terminated or truncated:
            recent_returns.append(info["episode"]["r"])  # choice
            obs, _ = env.reset()

        if global_step % 10_000 == 0:  # all choice
            sps = int(global_step / (time.time() - start_time))
            print(f"global_step={global_step}, episodic_return={np.mean(recent_returns):.1f}, SPS={sps}")

    env.close()  # choice
