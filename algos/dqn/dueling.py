"""The dueling head (Wang et al. 2016), which `--dueling` puts in place of the plain network."""

from collections.abc import Sequence

from torch import Tensor, nn

from common.actions import action_head
from common.env import Env
from common.networks import MLP, Trunk


def dueling_q(value: Tensor, advantages: Tensor) -> Tensor:
    """Takes V (…, 1) and A (…, actions). Gives Q = V + A − mean A, which makes V and A unique."""
    return value + advantages - advantages.mean(-1, keepdim=True)


class DuelingNetwork(nn.Module):
    def __init__(self, env: Env, hidden: Sequence[int]) -> None:
        super().__init__()
        self.trunk = Trunk(env.observation_space, hidden[:-1])
        self.value = MLP(self.trunk.size, hidden[-1:], 1)
        self.advantages = MLP(self.trunk.size, hidden[-1:], env.action_space.n)
        self.head = action_head(env.observation_space)

    def forward(self, state: Tensor) -> Tensor:
        """Gives Q(s, ·), from shared layers and then a stream each for V(s) and the advantages."""
        features = self.trunk(state)
        return self.head(dueling_q(self.value(features), self.advantages(features)), state)
