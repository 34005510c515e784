"""Hindsight experience replay (Andrychowicz et al. 2017), on DQN."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from common.env import Env, Goals
from common.masks import Mask, masked, random_action
from common.networks import MLP, choose_device, predict, target_copy, update_target
from common.optim import Adam
from common.replay import Batch, Replay
from common.shapes import same_shape

from .config import Config

State = dict[str, np.ndarray]  # Its parts are achieved_goal, desired_goal, and others such as observation.


class Step(NamedTuple):
    state: State
    action: int
    reward: float
    next_state: State
    terminated: bool
    info: dict
    next_mask: Mask = None


def with_goal(state: State, goal: np.ndarray, parts: Sequence[str]) -> np.ndarray:
    """The input of Q(s, g, ·): these parts of the state, then the goal. One network serves all goals."""
    return np.concatenate([*(state[part] for part in parts), goal])


def hindsight_steps(t: int, length: int, strategy: str, k: int, rng: np.random.Generator) -> list[int]:
    """The steps whose achieved goals are used for step t: the last one, or k drawn from t onwards."""
    return [length - 1] if strategy == "final" else rng.integers(t, length, size=k).tolist()


def td_target(reward: Tensor, next_value: Tensor, terminated: Tensor, gamma: float) -> Tensor:
    """y = r + γ·V(s′), or just r where s′ is terminal. A time limit is not terminal."""
    same_shape(reward, next_value, terminated)
    return reward + gamma * next_value * ~terminated


class Agent:
    MODEL = ("network",)

    def __init__(self, config: Config, env: Env, rng: np.random.Generator) -> None:
        self.config, self.rng = config, rng
        device = choose_device(config)
        self.n_actions = int(env.action_space.n)
        self.goals = env.goals
        self.parts = self.goals.state_parts(config.whole_state)
        size = sum(env.observation_space[part].shape[0] for part in (*self.parts, "desired_goal"))
        self.network = MLP(size, config.hidden, self.n_actions).to(device)
        self.target = target_copy(self.network)
        self.optimizer = Adam(self.network.parameters(), config.lr)
        self.replay = Replay(config.buffer_size, size, env.action_space, device)

    def act(self, state: State, mask: Mask = None) -> int:
        return int(masked(self.action_values(state), mask).argmax())

    def value(self, state: State, mask: Mask = None) -> float:
        return float(masked(self.action_values(state), mask).max())

    def action_values(self, state: State) -> np.ndarray:
        return predict(self.network, with_goal(state, state["desired_goal"], self.parts))

    def explore(self, state: State, epsilon: float, mask: Mask = None) -> int:
        if self.rng.random() < epsilon:
            return random_action(self.n_actions, mask, self.rng)
        return self.act(state, mask)

    def remember(self, episode: list[Step], goals: Goals) -> None:
        """Stores each step with the goal that was wanted, and again with goals that were reached."""
        config = self.config
        for t, step in enumerate(episode):
            self.store(step, step.state["desired_goal"], step.reward, step.terminated)
            if config.hindsight:
                achieved = step.next_state["achieved_goal"]
                for later in hindsight_steps(t, len(episode), config.strategy, config.future_goals, self.rng):
                    goal = episode[later].next_state["achieved_goal"]
                    self.store(step, goal, *goals.outcome(achieved, goal, step.info, step.terminated))

    def store(self, step: Step, goal: np.ndarray, reward: float, terminated: bool) -> None:
        inputs, next_inputs = (with_goal(state, goal, self.parts) for state in (step.state, step.next_state))
        self.replay.add(inputs, step.action, reward, next_inputs, terminated, next_mask=step.next_mask)

    def loss(self, batch: Batch) -> Tensor:
        with torch.no_grad():
            next_value = masked(self.target(batch.next_state), batch.next_mask).amax(1)
            terminated = batch.terminated | self.goals.ends_episode(batch.reward)
            target = td_target(batch.reward, next_value, terminated, self.config.gamma)
        q = self.network(batch.state).gather(1, batch.action[:, None])[:, 0]
        return nn.functional.mse_loss(q, target)

    def learn(self) -> Tensor:
        loss = self.loss(self.replay.sample(self.config.batch_size, self.rng))
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()
        return loss

    def update_target(self) -> None:
        update_target(self.target, self.network)
