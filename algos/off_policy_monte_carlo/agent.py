"""Off-policy Monte Carlo control: Sutton and Barto (2018), sections 5.5 to 5.7."""

import numpy as np

from common.env import Env
from common.tables import all_actions, q_table

from .config import Config

Step = tuple[int, int, float, float]  # State, action, reward, and b(a|s).


def importance_ratio(target_probability: float, behaviour_probability: float) -> float:
    """Gives π(a|s) / b(a|s). The ratio of several steps is the product of theirs. Equation 5.3."""
    return target_probability / behaviour_probability


def ordinary_update(
    estimate: float, count: float, episode_return: float, ratio: float
) -> tuple[float, float]:
    """Takes Σ W·G / n and n, and one more return G with its ratio W. Gives the two anew. Equation 5.5."""
    count += 1
    return estimate + (ratio * episode_return - estimate) / count, count


def weighted_update(
    estimate: float, total: float, episode_return: float, ratio: float
) -> tuple[float, float]:
    """Takes Σ W·G / Σ W and Σ W, and one more return G with its ratio W. Gives the two anew.

    A ratio of 0 changes neither. Equations 5.6 and 5.8.
    """
    if ratio == 0:
        return estimate, total
    total += ratio
    return estimate + ratio / total * (episode_return - estimate), total


def epsilon_greedy_probabilities(values: np.ndarray, epsilon: float) -> np.ndarray:
    """Takes Q(s, ·). Gives b(·|s): all actions share ε equally, and the best of them share 1 − ε."""
    actions, best = all_actions(values), np.flatnonzero(values == values.max())
    probabilities = np.zeros(len(values))
    probabilities[actions] = epsilon / len(actions)
    probabilities[best] += (1 - epsilon) / len(best)
    return probabilities


class Agent:
    MODEL = ("q",)

    def __init__(self, config: Config, env: Env, rng: np.random.Generator) -> None:
        self.config, self.rng = config, rng
        self.q = q_table(env, config.initial_value)  # A numpy array: q[state, action].
        self.totals = np.zeros(self.q.shape)  # What each average divides by: n, or Σ W.

    def act(self, state: int) -> int:
        """Gives the state's best action."""
        return int(self.q[state].argmax())

    def value(self, state: int) -> float:
        """Gives V(s) = max Q(s, ·)."""
        return float(self.q[state].max())

    def action_values(self, state: int) -> np.ndarray:
        """Gives Q(s, ·)."""
        return self.q[state]

    def learn(self, episode: list[Step], last_value: float) -> None:
        """Goes backwards through the episode, and averages each step's return G into Q(s, a).

        `last_value` stands for the return after the last step: 0, or an estimate if that was truncated.
        A return's ratio W is the product of π/b over the later steps, where π is greedy for the updated
        table. Before a pair's average takes a new return, its total fades by the share `config.lr`.
        """
        weighted = self.config.sampling == "weighted"
        update = weighted_update if weighted else ordinary_update
        episode_return, ratio = last_value, 1.0  # Q(s, a) takes a as given, so only later actions count in W.
        for state, action, reward, probability in reversed(episode):
            episode_return = reward + self.config.gamma * episode_return
            pair = state, action
            faded = (1 - self.config.lr) * self.totals[pair]
            self.q[pair], self.totals[pair] = update(self.q[pair], faded, episode_return, ratio)
            target_probability = 1.0 if action == self.act(state) else 0.0
            ratio *= importance_ratio(target_probability, probability)
            if weighted and ratio == 0:  # The earlier returns all have the weight 0.
                break
