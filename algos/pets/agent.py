"""PETS (Chua et al. 2018): probabilistic ensembles, trajectory sampling and the cross-entropy method.

The paper's planner is given the reward function. Here the model learns the reward and the termination too.
"""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from common.env import Env
from common.networks import choose_device, to_tensor
from common.optim import Adam
from common.replay import Batch, Replay
from common.shapes import same_shape
from common.world_model import Prediction, WorldModel

from .config import Config

UNIT_SAMPLES = 2000  # Transitions from which the model takes the scale of its inputs and outputs.


def outcome(batch: Batch) -> Tensor:
    """Gives what the model predicts for each row: s′ − s, then r. The change is easier to learn than s′."""
    return torch.cat([batch.next_state - batch.state, batch.reward[..., None]], dim=-1)


def model_loss(prediction: Prediction, target: Tensor, terminated: Tensor) -> Tensor:
    """Takes the model's prediction, the real outcomes y and the terminations. Gives the loss.

    That is the negative log-likelihood, mean(½·((y − μ)/σ)² + log σ), plus the termination's cross-entropy.
    """
    same_shape(prediction.mean, target)
    error = (target - prediction.mean) / prediction.log_std.exp()
    ending = binary_cross_entropy_with_logits(prediction.end_logit, terminated.float())
    return (error.square() / 2 + prediction.log_std).mean() + ending


def imagined_returns(model: WorldModel, state: Tensor, plans: Tensor, noise: Tensor, gamma: float) -> Tensor:
    """Gives each plan's mean Σₜ γᵗ·rₜ from one state, over one sampled trajectory in each member.

    `plans` has the axes (step, plan, coordinate), and `noise` the axes (step, member, plan, coordinate). Each
    reward is weighted by the chance that the episode has gone on until then.
    """
    state = state.expand(*noise.shape[1:3], -1)
    total, weight = torch.zeros_like(state[..., 0]), torch.ones_like(state[..., 0])
    for actions, draw in zip(plans, noise, strict=True):
        prediction = model(state, actions.expand(len(state), -1, -1))
        state = state + prediction.mean[..., :-1] + prediction.log_std[..., :-1].exp() * draw
        total = total + weight * prediction.mean[..., -1]  # Drawing the reward too would only add noise.
        weight = weight * gamma * (-prediction.end_logit).sigmoid()  # The chance that the episode goes on.
    return total.mean(0)


def fit_elites(plans: np.ndarray, returns: np.ndarray, elites: int) -> tuple[np.ndarray, np.ndarray]:
    """Takes plans as (step, plan, coordinate), and their returns. Gives the mean and std of the best.

    This is one step of the cross-entropy method. Both results have the axes (step, coordinate).
    """
    same_shape(plans[0, :, 0], returns)
    best = plans[:, np.argsort(-returns)[:elites]]  # A NaN sorts last.
    return best.mean(1), best.std(1)


class Agent:
    MODEL = ("model",)

    def __init__(self, config: Config, env: Env, rng: np.random.Generator) -> None:
        self.config, self.rng = config, rng
        self.device = choose_device(config)
        state_size, self.action_size = env.observation_space.shape[0], env.action_space.shape[0]
        self.model = WorldModel(config.members, state_size, self.action_size, config.hidden).to(self.device)
        self.optimizer = Adam(self.model.parameters(), config.lr)
        self.replay = Replay(config.buffer_size, env.observation_space, env.action_space, self.device)
        self.reset()

    def reset(self) -> None:
        """Forgets the plan, at the start of an episode."""
        self.plan = np.zeros((self.config.horizon, self.action_size))  # Where the next search starts.
        self.waiting: list[np.ndarray] = []  # The actions to play before that search.

    def act(self, state: np.ndarray) -> np.ndarray:
        """Gives the first action of the best plan, and holds it for `action_repeat` steps.

        This is model-predictive control. The rest of the plan is where the next search starts.
        """
        if not self.waiting:
            first, *rest = self.search(state)
            self.plan = np.array([*rest, np.zeros_like(first)])
            self.waiting = [first] * self.config.action_repeat
        return self.waiting.pop()

    @torch.inference_mode()
    def search(self, state: np.ndarray) -> np.ndarray:
        """Gives the plan that the cross-entropy method finds from this state, as (step, coordinate)."""
        config, start = self.config, to_tensor(state, self.device)
        mean, std = self.plan, np.full_like(self.plan, config.plan_std)
        for _ in range(config.plan_rounds):
            draws = self.rng.standard_normal((config.horizon, config.candidates, self.action_size))
            plans = (mean[:, None] + std[:, None] * draws).clip(-1, 1)
            actions = to_tensor(plans.repeat(config.action_repeat, axis=0), self.device)
            shape = (len(actions), config.members, config.candidates, len(state))
            noise = to_tensor(self.rng.standard_normal(shape, np.float32), self.device)
            returns = imagined_returns(self.model, start, actions, noise, config.gamma)
            mean, std = fit_elites(plans, returns.cpu().numpy(), config.elites)
        return mean

    def explore(self, state: np.ndarray, warming_up: bool) -> np.ndarray:
        """Gives the planned action, or a uniformly random one while warming up."""
        return self.rng.uniform(-1, 1, self.action_size) if warming_up else self.act(state)

    def fit_model(self) -> Tensor:
        """Sets the model's units, makes `fit_steps` updates on real steps, and gives the last loss.

        Each member has its own first weights and batches, so they disagree where data are few.
        """
        config = self.config
        if config.normalize_observations:
            sample = self.replay.sample(UNIT_SAMPLES, self.rng)
            self.model.set_units(sample.state, sample.action, outcome(sample))
        for _ in range(config.fit_steps):
            rows = self.replay.sample(config.members * config.batch_size, self.rng)
            batch = rows.in_groups(config.members)
            loss = model_loss(self.model(batch.state, batch.action), outcome(batch), batch.terminated)
            self.optimizer.zero_grad()
            loss.backward()
            self.optimizer.step()
        return loss
