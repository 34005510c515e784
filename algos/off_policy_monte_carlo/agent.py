"""Off-policy Monte Carlo control: Sutton and Barto (2018), sections 5.5 to 5.7."""

import numpy as np

from common.env import Env
from common.masks import Mask, masked

from .config import Config

Step = tuple[int, int, float, Mask, float]  # State, action, reward, the state's mask, and b(a|s).


def importance_ratio(target_probability: float, behaviour_probability: float) -> float:
    """π(a|s) / b(a|s). The ratio of several steps is the product of theirs. Equation 5.3."""
    return target_probability / behaviour_probability


def ordinary_update(
    estimate: float, count: float, episode_return: float, ratio: float
) -> tuple[float, float]:
    """Σ W·G / n, with one more return. Gives it and the new n. Equation 5.5."""
    count += 1
    return estimate + (ratio * episode_return - estimate) / count, count


def weighted_update(
    estimate: float, total: float, episode_return: float, ratio: float
) -> tuple[float, float]:
    """Σ W·G / Σ W, with one more return. Gives it and the new Σ W. Equations 5.6 and 5.8."""
    if ratio == 0:
        return estimate, total
    total += ratio
    return estimate + ratio / total * (episode_return - estimate), total


def epsilon_greedy_probabilities(values: np.ndarray, epsilon: float, mask: Mask = None) -> np.ndarray:
    """b(·|s): the legal actions share ε equally, and the best of them share 1 − ε."""
    values = masked(values, mask)
    legal, best = values > -np.inf, values == values.max()
    return epsilon * legal / np.count_nonzero(legal) + (1 - epsilon) * best / np.count_nonzero(best)


class Agent:
    MODEL = ("q",)

    def __init__(self, config: Config, env: Env, rng: np.random.Generator) -> None:
        self.config, self.rng = config, rng
        self.q = np.full((env.observation_space.n, env.action_space.n), config.initial_value)
        self.totals = np.zeros(self.q.shape)  # What each average divides by: n, or Σ W.

    def act(self, state: int, mask: Mask = None) -> int:
        return int(masked(self.q[state], mask).argmax())

    def value(self, state: int, mask: Mask = None) -> float:
        return float(masked(self.q[state], mask).max())

    def action_values(self, state: int) -> np.ndarray:
        return self.q[state]

    def explore(self, state: int, epsilon: float, mask: Mask = None) -> tuple[int, float]:
        """An action of the behaviour policy, and its probability."""
        probabilities = epsilon_greedy_probabilities(self.q[state], epsilon, mask)
        action = int((probabilities.cumsum() > self.rng.random()).argmax())
        return action, float(probabilities[action])

    def learn(self, episode: list[Step], last_value: float) -> None:
        """Goes backwards through the episode. `last_value` estimates the return after a truncation."""
        weighted = self.config.sampling == "weighted"
        update = weighted_update if weighted else ordinary_update
        episode_return, ratio = last_value, 1.0  # Q(s, a) takes a as given, so only later actions count in W.
        for state, action, reward, mask, probability in reversed(episode):
            episode_return = reward + self.config.gamma * episode_return
            pair = state, action
            faded = (1 - self.config.lr) * self.totals[pair]
            self.q[pair], self.totals[pair] = update(self.q[pair], faded, episode_return, ratio)
            ratio *= importance_ratio(float(action == self.act(state, mask)), probability)
            if weighted and ratio == 0:  # The earlier returns all have the weight 0.
                break
