"""DDPG (Lillicrap et al. 2016)."""

import numpy as np
import torch
from torch import Tensor

from common.env import Env
from common.networks import MLP, Ensemble, choose_device, extended, predict, target_copy, update_target
from common.optim import Adam
from common.replay import Batch, Replay
from common.shapes import same_shape

from .config import Config


def td_target(reward: Tensor, next_value: Tensor, terminated: Tensor, gamma: float) -> Tensor:
    """Gives y = r + γ·V(s′) for each row, or just r where s′ is terminal. A time limit is not terminal."""
    same_shape(reward, next_value, terminated)
    return reward + gamma * next_value * ~terminated


def q_values(critics: Ensemble, state: Tensor, action: Tensor, members: int | None = None) -> Tensor:
    """Gives Qᵢ(s, a) of shape (critics, batch). With `members`, only that many critics, from the first."""
    return critics(torch.cat([state, action], dim=1), members)[..., 0]


class Agent:
    MODEL = ("actor", "critics")

    def __init__(self, config: Config, env: Env, rng: np.random.Generator) -> None:
        self.config, self.rng = config, rng
        self.device = choose_device(config)
        states, self.action_size = env.observation_space, env.action_space.shape[0]
        state_and_action = extended(states, self.action_size)
        self.actor = MLP(states, config.hidden, self.action_size).to(self.device)
        # An ensemble of one critic, so that this file differs from TD3's only by TD3's ideas.
        self.critics = Ensemble(1, state_and_action, config.hidden, 1).to(self.device)
        self.target_actor = target_copy(self.actor)
        self.target_critics = target_copy(self.critics)
        self.actor_optimizer = Adam(self.actor.parameters(), config.lr)
        self.critic_optimizer = Adam(self.critics.parameters(), config.lr)
        self.replay = Replay(config.buffer_size, states, env.action_space, self.device)

    def act(self, state: np.ndarray) -> np.ndarray:
        """Gives the actor's action π(s), from −1 to 1."""
        return np.tanh(predict(self.actor, state))

    def value(self, state: np.ndarray) -> float:
        """Gives V(s) = Q(s, π(s))."""
        return float(predict(self.critics, np.concatenate([state, self.act(state)])[None]).min())

    def explore(self, states: np.ndarray, warming_up: bool) -> np.ndarray:
        """Gives an action for each state: π(s) with noise, or a uniformly random one while warming up."""
        shape = (len(states), self.action_size)
        if warming_up:
            return self.rng.uniform(-1, 1, shape)
        return (self.act(states) + self.rng.normal(0, self.config.exploration_noise, shape)).clip(-1, 1)

    def critic_loss(self, batch: Batch) -> Tensor:
        """Gives the critic's mean squared error. The target takes the target actor's next action."""
        config = self.config
        with torch.no_grad():
            next_action = self.target_actor(batch.next_state).tanh()
            next_value = q_values(self.target_critics, batch.next_state, next_action)[0]
            target = td_target(batch.reward, next_value, batch.terminated, config.gamma)
        q = q_values(self.critics, batch.state, batch.action)
        return (q - target).square().mean(1).sum()

    def actor_loss(self, batch: Batch) -> Tensor:
        """Gives −mean Q₁(s, π(s)). The gradient flows through the action into the actor."""
        action = self.actor(batch.state).tanh()
        return -q_values(self.critics, batch.state, action, members=1).mean()

    def learn(self) -> dict[str, Tensor]:
        """Updates the critic on one batch, and then the actor and the targets. Gives the losses."""
        config = self.config
        batch = self.replay.sample(config.batch_size, self.rng)
        critic_loss = self.critic_loss(batch)
        self.critic_optimizer.zero_grad()
        critic_loss.backward()
        self.critic_optimizer.step()

        actor_loss = self.actor_loss(batch)
        self.actor_optimizer.zero_grad()
        actor_loss.backward(inputs=self.actor_optimizer.parameters)  # No gradients for the critics.
        self.actor_optimizer.step()

        update_target(self.target_actor, self.actor, config.tau)
        update_target(self.target_critics, self.critics, config.tau)
        return {"critic_loss": critic_loss, "actor_loss": actor_loss}
