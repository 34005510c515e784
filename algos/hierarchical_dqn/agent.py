"""Hierarchical DQN (Kulkarni et al. 2016): a meta-controller Q₂(s, g) above a controller Q₁(s, a; g)."""

import numpy as np
import torch
from gymnasium.spaces import Discrete
from torch import Tensor, nn

from common.actions import any_action
from common.env import Env
from common.networks import MLP, choose_device, extended, predict, target_copy, update_target
from common.optim import Adam
from common.replay import Batch, Replay
from common.shapes import same_shape

from .config import Config
from .goals import find_goals


def td_target(reward: Tensor, next_value: Tensor, terminated: Tensor, gamma: float, span: Tensor) -> Tensor:
    """Gives y = r + γᵏ·V(s′) for each transition of k steps, or just r where s′ is terminal."""
    same_shape(reward, next_value, terminated, span)
    return reward + gamma**span * next_value * ~terminated


def intrinsic_reward(reached: bool, reward: float, reward_share: float) -> float:
    """Gives the controller's reward: 1 for meeting its goal, and a share of the environment's reward."""
    return float(reached) + reward_share * reward


def q_loss(network: nn.Module, target: nn.Module, batch: Batch, gamma: float, double: bool = False) -> Tensor:
    """Gives DQN's mean squared error on a batch. To the meta-controller, a goal is a long action.

    The target network rates the next action. It also picks it, unless `double` leaves that to the network.
    """
    with torch.no_grad():
        next_q = target(batch.next_state)
        next_action = (network(batch.next_state) if double else next_q).argmax(1, keepdim=True)
        next_value = next_q.gather(1, next_action)[:, 0]
        y = td_target(batch.reward, next_value, batch.terminated, gamma, batch.span)
    q = network(batch.state).gather(1, batch.action[:, None])[:, 0]
    return nn.functional.mse_loss(q, y)


class Agent:
    MODEL = ("controller", "meta")

    def __init__(self, config: Config, env: Env, rng: np.random.Generator) -> None:
        self.config, self.rng = config, rng
        device = choose_device(config)
        self.n_goals, self.reached = find_goals(env, config)
        self.goal_vectors = np.eye(self.n_goals, dtype=np.float32)
        states, actions = env.observation_space, env.action_space
        states_with_goal = extended(states, self.n_goals)

        self.controller = MLP(states_with_goal, config.hidden, actions).to(device)
        self.controller_target = target_copy(self.controller)
        self.controller_replay = Replay(
            config.buffer_size, states_with_goal, actions, device, own_rewards=True
        )

        self.meta = MLP(states, config.hidden, self.n_goals).to(device)
        self.meta_target = target_copy(self.meta)
        self.meta_replay = Replay(config.meta_buffer_size, states, Discrete(self.n_goals), device)

        # Adam scales each weight's step on its own, so one optimizer for both levels is the same as two.
        self.optimizer = Adam([*self.controller.parameters(), *self.meta.parameters()], config.lr)
        self.reset()

    def reset(self) -> None:
        """Forgets the goal that `act` is pursuing."""
        self.goal, self.steps_left = 0, 0

    def act(self, state: np.ndarray) -> int:
        """Gives the best action towards the goal. It first picks the best goal, if the last one is over."""
        if self.steps_left == 0 or self.reached(state, self.goal):
            self.goal, self.steps_left = int(predict(self.meta, state).argmax()), self.config.goal_steps
        self.steps_left -= 1
        return int(predict(self.controller, self.with_goal(state, self.goal)).argmax())

    def value(self, state: np.ndarray) -> float:
        """Gives V(s) = max Q₂(s, ·)."""
        return float(predict(self.meta, state).max())

    def with_goal(self, state: np.ndarray, goal: int) -> np.ndarray:
        """Gives what the controller sees: the state, and then the goal as a one-hot vector."""
        return np.concatenate([state, self.goal_vectors[goal]])

    def explore_goal(self, state: np.ndarray, epsilon: float) -> int:
        """Gives any goal with probability ε, and else the best one."""
        values = predict(self.meta, state)
        return any_action(values, self.rng) if self.rng.random() < epsilon else int(values.argmax())

    def explore(self, state: np.ndarray, goal: int, epsilon: float) -> int:
        """Gives any action with probability ε, and else the best one towards the goal."""
        values = predict(self.controller, self.with_goal(state, goal))
        return any_action(values, self.rng) if self.rng.random() < epsilon else int(values.argmax())

    def remember(
        self,
        state: np.ndarray,
        goal: int,
        action: int,
        reward: float,
        next_state: np.ndarray,
        terminated: bool,
    ) -> bool:
        """Stores a step for the controller, whose own episode ends at the goal. Gives whether it did."""
        reached = self.reached(next_state, goal)
        pay = intrinsic_reward(reached, reward, self.config.reward_share)
        seen, next_seen = self.with_goal(state, goal), self.with_goal(next_state, goal)
        self.controller_replay.add(seen, action, pay, next_seen, terminated or reached)
        return reached

    def learn(self) -> dict[str, Tensor]:
        """Takes a gradient step for both levels, each on a batch of its own, and gives the two losses."""
        config = self.config
        steps = self.controller_replay.sample(config.batch_size, self.rng)
        goals = self.meta_replay.sample(config.batch_size, self.rng)
        controller_loss = q_loss(
            self.controller, self.controller_target, steps, config.controller_gamma, config.double
        )
        meta_loss = q_loss(self.meta, self.meta_target, goals, config.gamma, config.double)
        self.optimizer.zero_grad()
        (controller_loss + meta_loss).backward()
        self.optimizer.step()
        return {"controller_loss": controller_loss, "meta_loss": meta_loss}

    def update_targets(self) -> None:
        """Copies both networks' weights into their target networks."""
        update_target(self.controller_target, self.controller)
        update_target(self.meta_target, self.meta)
