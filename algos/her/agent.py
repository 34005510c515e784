"""Hindsight experience replay (Andrychowicz et al. 2017), on DQN."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from common.actions import any_action
from common.env import Env
from common.networks import MLP, as_vector, choose_device, predict, target_copy, update_target, vector_space
from common.optim import Adam
from common.replay import Batch, Replay
from common.shapes import same_shape

from .config import Config

State = dict[str, np.ndarray]  # Its parts are achieved_goal, desired_goal, and others such as observation.


class Step(NamedTuple):
    """A step as it was played."""

    state: State
    action: int
    reward: float
    next_state: State
    terminated: bool
    info: dict


def with_goal(state: State, goal: np.ndarray, parts: Sequence[str]) -> np.ndarray:
    """Gives the input of Q(s, g, ·): these parts of the state, then the goal. One network serves all."""
    return np.concatenate([as_vector(state, parts), goal])


def hindsight_steps(t: int, length: int, strategy: str, k: int, rng: np.random.Generator) -> list[int]:
    """Gives the steps whose achieved goals are used for step t of an episode of that length.

    For "final" that is the last step alone. For "future" it is k steps, drawn uniformly from t onwards.
    """
    return [length - 1] if strategy == "final" else rng.integers(t, length, size=k).tolist()


def td_target(reward: Tensor, next_value: Tensor, terminated: Tensor, gamma: float) -> Tensor:
    """Gives y = r + γ·V(s′) for each row, or just r where s′ is terminal. A time limit is not terminal."""
    same_shape(reward, next_value, terminated)
    return reward + gamma * next_value * ~terminated


class Agent:
    MODEL = ("network",)

    def __init__(self, config: Config, env: Env, rng: np.random.Generator) -> None:
        self.config, self.rng = config, rng
        device = choose_device(config)
        self.goals = env.goals  # Says what a step would have given with another goal.
        self.parts = self.goals.state_parts(config.whole_state)
        states, actions = vector_space(env.observation_space, [*self.parts, "desired_goal"]), env.action_space
        self.network = MLP(states, config.hidden, actions).to(device)
        self.target = target_copy(self.network)
        self.optimizer = Adam(self.network.parameters(), config.lr)
        self.replay = Replay(config.buffer_size, states, actions, device)

    def action_values(self, state: State) -> np.ndarray:
        """Gives Q(s, g, ·), for the state's desired goal g."""
        return predict(self.network, with_goal(state, state["desired_goal"], self.parts))

    def act(self, state: State) -> int:
        """Gives the best action towards the desired goal."""
        return int(self.action_values(state).argmax())

    def value(self, state: State) -> float:
        """Gives V(s, g) = max Q(s, g, ·)."""
        return float(self.action_values(state).max())

    def explore(self, state: State, epsilon: float) -> int:
        """Gives any action with probability ε, and else the best one."""
        values = self.action_values(state)
        return any_action(values, self.rng) if self.rng.random() < epsilon else int(values.argmax())

    def remember(self, episode: list[Step]) -> None:
        """Takes an episode. Stores each step with the desired goal, and again with achieved goals."""
        config = self.config
        for t, step in enumerate(episode):
            self.store(step, step.state["desired_goal"], step.reward, step.terminated)
            if config.hindsight:
                achieved = step.next_state["achieved_goal"]
                for later in hindsight_steps(t, len(episode), config.strategy, config.future_goals, self.rng):
                    goal = episode[later].next_state["achieved_goal"]
                    reward, terminated = self.goals.outcome(achieved, goal, step.info, step.terminated)
                    self.store(step, goal, reward, terminated)

    def store(self, step: Step, goal: np.ndarray, reward: float, terminated: bool) -> None:
        """Adds a step to the replay buffer, with this goal in both states, and this reward and ending."""
        inputs, next_inputs = (with_goal(state, goal, self.parts) for state in (step.state, step.next_state))
        self.replay.add(inputs, step.action, reward, next_inputs, terminated)

    def loss(self, batch: Batch) -> Tensor:
        """Gives the mean squared error between Q(s, g, a) and r + γ·max Q′(s′, g, ·).

        A step is terminal if it was stored so, or if `goals.ends_episode` says so of its reward.
        """
        with torch.no_grad():
            next_value = self.target(batch.next_state).amax(1)
            terminated = batch.terminated | self.goals.ends_episode(batch.reward)
            target = td_target(batch.reward, next_value, terminated, self.config.gamma)
        q = self.network(batch.state).gather(1, batch.action[:, None])[:, 0]
        return nn.functional.mse_loss(q, target)

    def learn(self) -> Tensor:
        """Takes a gradient step on a batch from the replay buffer, and gives the loss."""
        loss = self.loss(self.replay.sample(self.config.batch_size, self.rng))
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()
        return loss

    def update_target(self) -> None:
        """Copies the network's weights into the target network."""
        update_target(self.target, self.network)
