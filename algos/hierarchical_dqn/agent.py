"""Hierarchical DQN (Kulkarni et al. 2016): a meta-controller Q₂(s, g) above a controller Q₁(s, a; g)."""

import numpy as np
import torch
from gymnasium.spaces import Discrete
from torch import Tensor, nn

from common.env import Env
from common.masks import Mask, masked, random_action
from common.networks import MLP, choose_device, predict, target_copy, update_target
from common.optim import Adam
from common.replay import Batch, Replay
from common.shapes import same_shape

from .config import Config
from .goals import find_goals


def td_target(reward: Tensor, next_value: Tensor, terminated: Tensor, gamma: float, span: Tensor) -> Tensor:
    """y = r + γᵏ·V(s′) for a transition of k steps, or just r where s′ is terminal. A time limit is not."""
    same_shape(reward, next_value, terminated, span)
    return reward + gamma**span * next_value * ~terminated


def intrinsic_reward(reached: bool, reward: float, reward_share: float) -> float:
    """The controller's reward: 1 for meeting its goal, and a share of the environment's reward."""
    return float(reached) + reward_share * reward


def q_loss(network: nn.Module, target: nn.Module, batch: Batch, gamma: float) -> Tensor:
    """Double DQN's loss. Both levels use it: to the meta-controller, a goal is an action that takes long."""
    with torch.no_grad():
        next_action = masked(network(batch.next_state), batch.next_mask).argmax(1, keepdim=True)
        next_value = target(batch.next_state).gather(1, next_action)[:, 0]
        y = td_target(batch.reward, next_value, batch.terminated, gamma, batch.span)
    q = network(batch.state).gather(1, batch.action[:, None])[:, 0]
    return nn.functional.mse_loss(q, y)


class Agent:
    MODEL = ("controller", "meta")

    def __init__(self, config: Config, env: Env, rng: np.random.Generator) -> None:
        self.config, self.rng = config, rng
        device = choose_device(config)
        state_size, self.n_actions = env.observation_space.shape[0], int(env.action_space.n)
        self.n_goals, self.reached = find_goals(env, config)
        self.goal_vectors = np.eye(self.n_goals, dtype=np.float32)

        self.controller = MLP(state_size + self.n_goals, config.hidden, self.n_actions).to(device)
        self.controller_target = target_copy(self.controller)
        self.controller_replay = Replay(
            config.buffer_size, state_size + self.n_goals, env.action_space, device
        )

        self.meta = MLP(state_size, config.hidden, self.n_goals).to(device)
        self.meta_target = target_copy(self.meta)
        self.meta_replay = Replay(config.meta_buffer_size, state_size, Discrete(self.n_goals), device)

        # Adam scales each weight's step on its own, so one optimizer for both levels is the same as two.
        self.optimizer = Adam([*self.controller.parameters(), *self.meta.parameters()], config.lr)
        self.reset()

    def reset(self) -> None:
        self.goal, self.steps_left = 0, 0  # What `act` is pursuing.

    def act(self, state: np.ndarray, mask: Mask = None) -> int:
        if self.steps_left == 0 or self.reached(state, self.goal):
            self.goal, self.steps_left = int(predict(self.meta, state).argmax()), self.config.goal_steps
        self.steps_left -= 1
        return int(masked(predict(self.controller, self.with_goal(state, self.goal)), mask).argmax())

    def value(self, state: np.ndarray) -> float:
        return float(predict(self.meta, state).max())

    def with_goal(self, state: np.ndarray, goal: int) -> np.ndarray:
        """What the controller sees."""
        return np.concatenate([state, self.goal_vectors[goal]])

    def explore_goal(self, state: np.ndarray, epsilon: float) -> int:
        if self.rng.random() < epsilon:
            return int(self.rng.integers(self.n_goals))
        return int(predict(self.meta, state).argmax())

    def explore(self, state: np.ndarray, goal: int, epsilon: float, mask: Mask = None) -> int:
        if self.rng.random() < epsilon:
            return random_action(self.n_actions, mask, self.rng)
        return int(masked(predict(self.controller, self.with_goal(state, goal)), mask).argmax())

    def remember(
        self,
        state: np.ndarray,
        goal: int,
        action: int,
        reward: float,
        next_state: np.ndarray,
        terminated: bool,
        next_mask: Mask = None,
    ) -> bool:
        """Stores a step for the controller, whose own episode ends at the goal. Says whether it did."""
        reached = self.reached(next_state, goal)
        pay = intrinsic_reward(reached, reward, self.config.reward_share)
        seen, next_seen = self.with_goal(state, goal), self.with_goal(next_state, goal)
        self.controller_replay.add(seen, action, pay, next_seen, terminated or reached, next_mask=next_mask)
        return reached

    def learn(self) -> dict[str, Tensor]:
        config = self.config
        steps = self.controller_replay.sample(config.batch_size, self.rng)
        goals = self.meta_replay.sample(config.batch_size, self.rng)
        controller_loss = q_loss(self.controller, self.controller_target, steps, config.controller_gamma)
        meta_loss = q_loss(self.meta, self.meta_target, goals, config.gamma)
        self.optimizer.zero_grad()
        (controller_loss + meta_loss).backward()
        self.optimizer.step()
        return {"controller_loss": controller_loss, "meta_loss": meta_loss}

    def update_targets(self) -> None:
        update_target(self.controller_target, self.controller)
        update_target(self.meta_target, self.meta)
