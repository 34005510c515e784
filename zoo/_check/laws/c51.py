"""C51."""

from ..recording import Scenario
from ._distributions import ATOMS, target
from ._networks import learning_rate, learns
from ._off_policy import REPLAY, replays
from ._shared import FALLING_EPSILON, with_masks
from .dqn import acts_greedily, explores, target_network

_BASE = REPLAY | FALLING_EPSILON | ATOMS | {"target_every": 25}
SCENARIOS = [
    Scenario(
        "plain C51",
        _BASE | {"double": False, "n_step": 1},
        (learns, target, target_network, replays, explores, acts_greedily, learning_rate),
    ),
    Scenario("Double DQN and 3-step returns", _BASE | {"double": True, "n_step": 3}, (target, replays)),
]
SCENARIOS.append(with_masks(SCENARIOS[1], target))
