"""A2C, with and without an LSTM."""

from ..recording import Scenario
from ._networks import BASE, learning_rate, learns
from ._recurrent import acts, advantage, critic, critic_weight, entropy_bonus, memory, replay, samples
from ._shared import with_masks

_BASE = BASE | {"steps": 240, "n_envs": 6, "rollout_steps": 5, "value_weight": 0.4, "entropy_weight": 0.0}
SCENARIOS = [
    Scenario(
        "an LSTM",
        _BASE | {"lstm": True},
        (learns, memory, replay, advantage, critic, samples, acts, learning_rate),
    ),
    Scenario(
        "an entropy bonus, and no LSTM",
        _BASE | {"lstm": False, "entropy_weight": 0.1, "steps": 90},
        (entropy_bonus, critic_weight, critic),
    ),
]
SCENARIOS.append(with_masks(SCENARIOS[0], replay))
