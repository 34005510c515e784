"""Runs that are spoiled by a setting, each with the finding that `zoo diagnose` should put first."""

from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np


class Case(NamedTuple):
    finding: str
    algo: str
    settings: dict[str, Any]


def rescaled(name: str, observations: float = 1, rewards: float = 1) -> gym.Env:
    """The environment in other units."""
    env = gym.wrappers.TransformReward(gym.make(name), lambda reward: reward * rewards)
    space = gym.spaces.Box(-np.inf, np.inf, env.observation_space.shape)
    return gym.wrappers.TransformObservation(env, lambda observation: observation * observations, space)


def partly_seen(name: str, shown: list[int]) -> gym.Env:
    """The environment with only these coordinates of its observations."""
    space = gym.spaces.Box(-np.inf, np.inf, (len(shown),))
    return gym.wrappers.TransformObservation(gym.make(name), lambda observation: observation[shown], space)


def _shows(name: str, *shown: int) -> dict[str, Any]:
    return {"env": f"{__file__}:partly_seen", "env_args": {"name": name, "shown": list(shown)}}


def _units(name: str, steps: int, **factors: float) -> dict[str, Any]:
    return {"env": f"{__file__}:rescaled", "env_args": {"name": name, **factors}, "steps": steps}


def _cases(first_seed: int, *rows: tuple[str, str, dict[str, Any]]) -> list[Case]:
    return [Case(name, algo, {"seed": seed} | row) for seed, (name, algo, row) in enumerate(rows, first_seed)]


_POLE, _PENDULUM, _CAR = ({"env": name} for name in ("CartPole-v1", "Pendulum-v1", "MountainCar-v0"))
_RAW = {"normalize_observations": False, "normalize_returns": False}
_SMALL = {"hidden": (64, 64), "n_envs": 4, "lr": 5e-3, "gamma": 0.97, "tau": 0.05}

# The rules were written with these runs in sight.
DEVELOPMENT = _cases(
    1,
    ("no_update", "dqn", {"steps": 900}),
    ("no_update", "q_learning", {"lr": 0}),
    ("no_reward", "dqn", _CAR | {"steps": 6000}),
    ("no_reward", "q_learning", {"env": "FrozenLake-v1", "max_episode_steps": 5, "steps": 5000}),
    ("high_epsilon", "dqn", {"epsilon_end": 0.9}),
    ("high_epsilon", "sarsa", {"epsilon_end": 0.8, "episodes": 300}),
    ("entropy_collapse", "ppo", _PENDULUM | {"initial_std": 0.01, "steps": 40_000}),
    ("entropy_collapse", "policy_gradient", {"baseline": False, "lr": 0.03, "steps": 20_000}),
    ("impossible_values", "dqn", {"gamma": 1.0, "target_every": 1}),
    ("impossible_values", "q_learning", {"initial_value": 10_000, "episodes": 100}),
    ("large_steps", "ppo", {"lr": 0.1}),
    ("large_steps", "dqn", {"lr": 0.5}),
    ("large_steps", "td3", {"lr": 0.2}),
    ("poor_critic", "ppo", _PENDULUM | {"value_weight": 0, "steps": 40_000}),
    ("poor_critic", "policy_gradient", {"baseline_lr": 1e-7, "steps": 30_000}),
    ("scale", "dqn", _units("CartPole-v1", 15_000, observations=1000) | _RAW),
    ("scale", "td3", _units("Pendulum-v1", 12_000, rewards=1e4) | _SMALL | _RAW),
    ("actions_at_bounds", "td3", {"exploration_noise": 5}),
    ("actions_at_bounds", "ppo", _PENDULUM | {"initial_std": 10, "steps": 40_000}),
    ("short_horizon", "dqn", {"gamma": 0.5}),
    ("short_horizon", "td3", {"gamma": 0.5}),
    ("learned_then_lost", "dqn", {"lr_decay": 0, "buffer_size": 200}),
    ("learned_then_lost", "policy_gradient", {"lr": 0.02, "lr_decay": 0}),
    ("still_rising", "ppo", _PENDULUM | {"steps": 35_000}),
    ("still_rising", "td3", {"steps": 6000}),
    ("still_rising", "q_learning", {"env": "Taxi-v4", "steps": 40_000}),
)
DEVELOPMENT += _cases(
    101,
    ("no_update", "sac", {"learning_starts": 20_000}),
    ("no_update", "hierarchical_dqn", {"steps": 400}),
    ("no_update", "sarsa", {"lr": 0, "episodes": 100}),
    ("no_reward", "ppo", _CAR | {"steps": 10_000}),
    ("no_reward", "monte_carlo", {"env": "FrozenLake-v1", "max_episode_steps": 4, "steps": 8000}),
    ("no_reward", "a2c", _CAR | {"steps": 20_000}),
    ("high_epsilon", "monte_carlo", {"epsilon_end": 0.7, "steps": 100_000}),
    ("high_epsilon", "hierarchical_dqn", {"epsilon_end": 0.8}),
    ("high_epsilon", "double_q_learning", {"env": "Taxi-v4", "epsilon_end": 1.0, "steps": 50_000}),
    ("entropy_collapse", "policy_gradient", _PENDULUM | {"initial_std": 0.02, "steps": 30_000}),
    ("entropy_collapse", "sac", {"temperature": 0, "learn_temperature": False}),
    ("entropy_collapse", "a2c", _POLE | {"entropy_weight": 0, "lr": 0.03, "steps": 50_000}),
    ("impossible_values", "sarsa", {"env": "FrozenLake-v1", "initial_value": 500, "steps": 20_000}),
    ("impossible_values", "sac", {"temperature": 50, "learn_temperature": False}),
    ("impossible_values", "hierarchical_dqn", _POLE | {"gamma": 1.0, "target_every": 1, "steps": 20_000}),
    ("large_steps", "sac", {"lr": 0.3}),
    ("large_steps", "a2c", _POLE | {"lr": 0.3, "steps": 50_000}),
    ("large_steps", "ppo", _PENDULUM | {"lr": 0.05, "steps": 40_000}),
    ("poor_critic", "a2c", _POLE | {"value_weight": 0, "steps": 50_000}),
    ("poor_critic", "ppo", {"env": "Acrobot-v1", "value_weight": 0, "steps": 30_000}),
    ("scale", "policy_gradient", _units("CartPole-v1", 30_000, observations=500) | _RAW),
    ("scale", "sac", _units("Pendulum-v1", 12_000, rewards=1e-4) | _SMALL | _RAW),
    ("scale", "ppo", _units("Pendulum-v1", 40_000, observations=300) | {"normalize_observations": False}),
    ("actions_at_bounds", "policy_gradient", _PENDULUM | {"initial_std": 5, "steps": 30_000}),
    ("actions_at_bounds", "td3", {"exploration_noise": 20, "steps": 8000}),
    ("short_horizon", "sac", {"gamma": 0.6}),
    ("short_horizon", "policy_gradient", {"gamma": 0.3, "steps": 30_000}),
    ("short_horizon", "ppo", _PENDULUM | {"gamma": 0.4, "steps": 40_000}),
    ("learned_then_lost", "dqn", {"lr_decay": 0, "buffer_size": 500, "steps": 30_000}),
    ("learned_then_lost", "a2c", _POLE | {"lr": 0.01, "lr_decay": 0}),
    ("still_rising", "sac", {"steps": 5000}),
    ("still_rising", "policy_gradient", {"steps": 4000}),
    ("still_rising", "a2c", {"steps": 60_000, "eval_episodes": 100}),
)

# Written after the rules were fixed, and trained once.
HELD_OUT = _cases(
    201,
    ("no_update", "ddpg", {"learning_starts": 50_000}),
    ("no_update", "dqn", {"env": "Acrobot-v1", "steps": 800}),
    ("no_update", "n_step_sarsa", {"lr": 0, "steps": 5000}),
    ("no_reward", "sarsa", {"env": "FrozenLake-v1", "max_episode_steps": 3, "steps": 10_000}),
    ("no_reward", "pqn", _CAR | {"steps": 10_000}),
    ("high_epsilon", "pqn", {"epsilon_end": 1.0}),
    ("high_epsilon", "sarsa_lambda", {"epsilon_start": 0.9, "epsilon_end": 0.9, "steps": 40_000}),
    ("entropy_collapse", "trpo", _PENDULUM | {"initial_std": 0.005, "steps": 50_000}),
    ("impossible_values", "double_q_learning", {"env": "Taxi-v4", "initial_value": 1e6, "steps": 100_000}),
    ("impossible_values", "dqn", {"gamma": 1.0, "target_every": 2, "steps": 20_000}),
    ("large_steps", "ddpg", {"lr": 0.4}),
    ("large_steps", "pqn", {"lr": 1.0}),
    ("large_steps", "policy_gradient", {"lr": 0.3, "steps": 40_000}),
    ("large_steps", "ppo", {"clip": 50, "epochs": 40, "lr": 0.01, "steps": 20_000}),
    ("small_steps", "ppo", {"lr": 2e-6, "steps": 30_000}),
    ("small_steps", "td3", {"lr": 1e-5}),
    ("small_steps", "q_learning", {"lr": 0.001, "episodes": 200}),
    ("poor_critic", "ppo", _PENDULUM | {"value_weight": 0, "steps": 60_000}),
    ("scale", "pqn", _units("CartPole-v1", 60_000, observations=1e-4) | _RAW),
    ("scale", "ddpg", _units("Pendulum-v1", 12_000, observations=2000) | _RAW),
    ("actions_at_bounds", "trpo", _PENDULUM | {"initial_std": 30, "steps": 50_000}),
    ("short_horizon", "ddpg", {"gamma": 0.3}),
    ("short_horizon", "pqn", {"gamma": 0.4}),
    ("short_horizon", "trpo", _PENDULUM | {"gamma": 0.2, "steps": 50_000}),
    ("hidden_state", "ppo", _shows("CartPole-v1", 0, 2)),
    ("hidden_state", "td3", _shows("Pendulum-v1", 0, 1)),
    ("hidden_state", "pqn", _shows("CartPole-v1", 0, 1, 2)),
    ("learned_then_lost", "dqn", {"lr_decay": 0, "buffer_size": 300, "steps": 25_000}),
    ("still_rising", "trpo", {"steps": 3000}),
    ("still_rising", "ddpg", {"steps": 4500}),
    ("still_rising", "n_step_sarsa", {"steps": 3000}),
    ("unexplained", "pqn", {"hidden": (1,)}),
)
