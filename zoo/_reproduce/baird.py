"""Sutton and Barto, figure 11.2: bootstrapping, function approximation and off-policy updates diverge."""

import numpy as np

from algos.off_policy_monte_carlo.agent import importance_ratio
from algos.policy_iteration.agent import bellman_backup
from algos.sarsa_lambda.agent import td_lambda_change, td_target
from envs.baird import DASHED, SOLID, Baird

from .result import Result, model_of, panels

_GAMMA, _STEP_SIZE, _STEPS = 0.99, 0.01, 1000
_FIRST = np.array([1.0, 1, 1, 1, 1, 1, 10, 1])


def semi_gradient_td() -> np.ndarray:
    """The weights at each step. The behaviour is solid one time in seven, and the target always."""
    env, history = Baird(), [_FIRST]
    state, _ = env.reset(seed=1)
    for _ in range(_STEPS):
        action, chance = (SOLID, 1 / 7) if env.np_random.random() < 1 / 7 else (DASHED, 6 / 7)
        next_state, reward, terminated, _, _ = env.step(action)
        values = env.features @ history[-1]
        error = td_target(reward, values[next_state], terminated, _GAMMA) - values[state]
        trace = importance_ratio(action == SOLID, chance) * env.features[state]
        history.append(history[-1] + td_lambda_change(trace, error, _STEP_SIZE))
        state = next_state
    return np.array(history)


def semi_gradient_dp() -> np.ndarray:
    """The weights at each sweep, which makes the mean of the expected updates of all states."""
    features, dynamics, history = Baird().features, model_of("zoo/Baird-v0"), [_FIRST]
    for _ in range(_STEPS):
        values = features @ history[-1]
        errors = bellman_backup(dynamics, values, _GAMMA)[:, SOLID] - values
        history.append(history[-1] + td_lambda_change(features, errors[:, None], _STEP_SIZE).mean(0))
    return np.array(history)


def run(effort: float) -> Result:
    figure, both = panels(2)
    td, dp = semi_gradient_td(), semi_gradient_dp()
    for axes, history, name, unit in zip(
        both, (td, dp), ("off-policy TD", "DP"), ("step", "sweep"), strict=True
    ):
        axes.plot(history[:, 7], label="w₈")
        upper = axes.plot(history[:, :6], color="grey", linewidth=0.8)
        upper[0].set_label("w₁ to w₆")
        axes.plot(history[:, 6], label="w₇")
        axes.set(title=f"semi-gradient {name}", xlabel=unit, ylabel="weight")
        axes.legend()
    rows = [
        ("DP: w₁ to w₆", dp[-1, 0], "exactly 114.43"),
        ("DP: w₇", dp[-1, 6], "exactly 6.85"),
        ("DP: w₈", dp[-1, 7], "exactly 335.00"),
        ("TD: w₈", td[-1, 7], "grows without bound"),
    ]
    return Result(
        figure, rows, "After 1,000 sweeps, and 1,000 steps of one run. γ = 0.99 and α = 0.01.", digits=5
    )
