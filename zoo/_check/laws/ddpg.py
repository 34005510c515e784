"""DDPG keeps TD3's laws, with one critic, no delay and no noise in the target."""

from ..recording import Scenario
from ._critics import CRITICS, replays
from ._networks import learning_rate, learns
from .td3 import actor, delay, explores, next_action, policy, target, target_networks

_LAWS = (learns, target, next_action, actor, delay, target_networks, replays, explores, policy, learning_rate)
SCENARIOS = [Scenario("DDPG", CRITICS | {"lr": 0.003, "exploration_noise": 0.1}, _LAWS, continuous=True)]
