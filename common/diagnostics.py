"""Numbers that say whether learning goes well. They are only logged, and are finite for finite inputs."""

from typing import Any

import numpy as np


def explained_variance(error_variance: float, targets: np.ndarray) -> float:
    """1 − Var(target − prediction) / Var(target): 1 for a perfect critic, 0 for one that predicts a constant.

    It is cut off at −1, and is 0 where the targets do not vary. Given a mean squared error in place of the
    errors' variance, it counts a constant offset against the critic too.
    """
    variance = targets.var(dtype=float)
    return max(-1.0, float(1 - error_variance / variance)) if variance > 0 else 0.0


def policy_change(log_ratio: np.ndarray, clip: float) -> dict[str, float]:
    """KL(π_old ‖ π) ≈ mean(ρ − 1 − log ρ), and the share of the ratios ρ that are beyond 1 ± `clip`."""
    log_ratio = log_ratio.astype(float).clip(-50, 50)
    change = np.expm1(log_ratio)
    return {"approx_kl": (change - log_ratio).mean(), "clip_fraction": (abs(change) > clip).mean()}


def critic_fit(agent: Any, batch: Any) -> float:
    """The explained variance of PPO's or TRPO's critic on a batch, as it was before the epochs."""
    returns = batch.value_target.cpu().numpy()
    if normalizer := getattr(agent, "return_normalizer", None):  # An agent may standardise its own targets.
        returns = normalizer.undo(returns)
    return explained_variance(batch.advantage.var(correction=0).item(), returns)


def after_epochs(agent: Any, batch: Any) -> dict[str, float]:
    """How far PPO's epochs have moved the policy on a minibatch, and how good the critic was before them."""
    import torch

    with torch.no_grad():
        log_ratio = agent.policy(batch.state, batch.action)[0] - batch.old_log_prob
    change = policy_change(log_ratio.cpu().numpy(), agent.config.clip)
    return change | {"explained_variance": critic_fit(agent, batch)}
