"""On one batch and with the same weights, our losses are those that Stable-Baselines3's own `train` logs."""

import gymnasium as gym
import numpy as np
import pytest
import stable_baselines3 as sb3
import torch
from pytest import approx
from sb3_contrib import MaskablePPO
from stable_baselines3.common.buffers import RolloutBuffer
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.type_aliases import ReplayBufferSamples

from algos.ppo.agent import Batch as PPOBatch
from algos.ppo.agent import gae, td_target
from common.replay import Batch
from common.utils import make_agent, make_config, make_env
from tests.masked_envs import Boxes

HIDDEN = [16, 16]
B = 32


def ours(algo, factory=None, **settings):
    config = make_config(algo, hidden=HIDDEN, gamma=0.9, **settings)
    return make_agent(config, make_env(config, factory))


def linear_layers(*modules):
    return [layer for module in modules for layer in module.modules() if isinstance(layer, torch.nn.Linear)]


def copy_mlp(mlp, *modules):
    for mine, theirs in zip(mlp.layers, linear_layers(*modules), strict=True):
        mine.load_state_dict(theirs.state_dict())


def copy_critics(ensemble, critic):
    for member, network in enumerate(critic.q_networks):
        for weight, bias, theirs in zip(
            ensemble.weights, ensemble.biases, linear_layers(network), strict=True
        ):
            weight.data[member], bias.data[member, 0] = theirs.weight.data.T, theirs.bias.data


def unsettle(*targets):
    """So that a mix-up of network and target would show."""
    for target in targets:
        for weights in target.parameters():
            weights.data += 0.3 * torch.randn_like(weights)


def fixed_batch(peer, state_size, action):
    batch = Batch(
        torch.randn(B, state_size),
        action,
        2 * torch.randn(B),
        torch.randn(B, state_size),
        torch.rand(B) < 0.3,
        torch.ones(B),
    )
    columns = (
        batch.state,
        action.reshape(B, 1),
        batch.next_state,
        batch.terminated.float()[:, None],
        batch.reward[:, None],
    )
    peer.replay_buffer.sample = lambda *_, **__: ReplayBufferSamples(*columns)
    return batch


def logged(peer, *arguments):
    peer.set_logger(Logger(None, []))
    torch.manual_seed(7)
    peer.train(*arguments)
    torch.manual_seed(7)  # Our side then draws the same noise.
    return peer.logger.name_to_value


def test_dqn():
    peer = sb3.DQN(
        "MlpPolicy", "CartPole-v1", gamma=0.9, policy_kwargs={"net_arch": HIDDEN}, seed=0, device="cpu"
    )
    agent = ours("dqn", double=False, huber_delta=1)
    unsettle(peer.q_net_target)
    copy_mlp(agent.network, peer.q_net)
    copy_mlp(agent.target, peer.q_net_target)
    batch = fixed_batch(peer, 4, torch.randint(2, (B,)))
    assert agent.loss(batch).item() == approx(logged(peer, 1, B)["train/loss"], rel=1e-5)


def test_td3():
    options = {"policy_kwargs": {"net_arch": HIDDEN}, "policy_delay": 1, "learning_rate": 0.0}
    peer, agent = sb3.TD3("MlpPolicy", "Pendulum-v1", gamma=0.9, seed=0, device="cpu", **options), ours("td3")
    unsettle(peer.actor_target, peer.critic_target)
    copy_mlp(agent.actor, peer.actor)
    copy_mlp(agent.target_actor, peer.actor_target)
    copy_critics(agent.critics, peer.critic)
    copy_critics(agent.target_critics, peer.critic_target)
    batch = fixed_batch(peer, 3, 2 * torch.rand(B, 1) - 1)
    theirs = logged(peer, 1, B)
    assert agent.critic_loss(batch, torch.randn(B, 1)).item() == approx(theirs["train/critic_loss"], rel=1e-5)
    assert agent.actor_loss(batch).item() == approx(theirs["train/actor_loss"], rel=1e-5)


def test_ddpg():
    options = {"policy_kwargs": {"net_arch": HIDDEN}, "learning_rate": 0.0}
    peer, agent = (
        sb3.DDPG("MlpPolicy", "Pendulum-v1", gamma=0.9, seed=0, device="cpu", **options),
        ours("ddpg"),
    )
    unsettle(peer.actor_target, peer.critic_target)
    copy_mlp(agent.actor, peer.actor)
    copy_mlp(agent.target_actor, peer.actor_target)
    copy_critics(agent.critics, peer.critic)
    copy_critics(agent.target_critics, peer.critic_target)
    batch = fixed_batch(peer, 3, 2 * torch.rand(B, 1) - 1)
    theirs = logged(peer, 1, B)
    assert agent.critic_loss(batch).item() == approx(theirs["train/critic_loss"], rel=1e-5)
    assert agent.actor_loss(batch).item() == approx(theirs["train/actor_loss"], rel=1e-5)


def test_sac():
    from algos.sac.agent import temperature_loss

    options = {"policy_kwargs": {"net_arch": HIDDEN}, "ent_coef": "auto_0.3", "learning_rate": 0.0}
    peer = sb3.SAC("MlpPolicy", "Pendulum-v1", gamma=0.9, seed=0, device="cpu", **options)
    agent = ours("sac", temperature=0.3)
    unsettle(peer.critic_target)
    head = torch.nn.Linear(HIDDEN[-1], 2)
    head.weight.data = torch.cat([peer.actor.mu.weight.data, peer.actor.log_std.weight.data])
    head.bias.data = torch.cat([peer.actor.mu.bias.data, peer.actor.log_std.bias.data])
    copy_mlp(agent.actor, peer.actor.latent_pi, head)
    copy_critics(agent.critics, peer.critic)
    copy_critics(agent.target_critics, peer.critic_target)
    batch = fixed_batch(peer, 3, 2 * torch.rand(B, 1) - 1)
    theirs = logged(peer, 1, B)
    actor_loss, log_prob = agent.actor_loss(batch, torch.randn(B, 1))
    assert actor_loss.item() == approx(theirs["train/actor_loss"], rel=1e-4)
    assert agent.critic_loss(batch, torch.randn(B, 1)).item() == approx(theirs["train/critic_loss"], rel=1e-4)
    assert temperature_loss(agent.log_temperature, log_prob, -1).item() == approx(
        theirs["train/ent_coef_loss"], rel=1e-4
    )


@pytest.mark.parametrize("env", ["CartPole-v1", "Pendulum-v1", "masked"])
def test_ppo(env):
    options = {"policy_kwargs": {"net_arch": HIDDEN}, "n_steps": B, "batch_size": B, "n_epochs": 1}
    options |= {"seed": 0, "device": "cpu", "learning_rate": 0.0}
    if env == "masked":
        peer, agent = MaskablePPO("MlpPolicy", Boxes("method"), **options), ours("ppo", Boxes)
    else:
        peer, agent = sb3.PPO("MlpPolicy", env, **options), ours("ppo", env=env)
    policy = peer.learn(B).policy
    unsettle(policy)  # Moves the ratios away from 1, many of them past the clip.
    copy_mlp(agent.policy.network, policy.mlp_extractor.policy_net, policy.action_net)
    copy_mlp(agent.critic, policy.mlp_extractor.value_net, policy.value_net)
    data = next(peer.rollout_buffer.get(B))
    action = data.actions if env == "Pendulum-v1" else data.actions.long()[:, 0]
    if env == "Pendulum-v1":
        agent.policy.log_std.data = policy.log_std.data
    state = data.observations.float()
    if env == "masked":
        state = torch.cat([data.action_masks, state], dim=1)
    losses = agent.losses(PPOBatch(state, action, data.old_log_prob, data.advantages, data.returns))
    theirs = logged(peer)
    assert 0 < theirs["train/clip_fraction"] < 1
    assert losses["policy_loss"].item() == approx(theirs["train/policy_gradient_loss"], rel=1e-4)
    assert losses["value_loss"].item() == approx(theirs["train/value_loss"], rel=1e-5)
    assert losses["entropy"].item() == approx(-theirs["train/entropy_loss"], rel=1e-5)


def test_gae_with_endings_and_time_limits():
    rng, shape = np.random.default_rng(0), (20, 3)
    reward, values, last_value = rng.normal(size=shape), rng.normal(size=(21, 3)), rng.normal(size=shape)
    end = rng.choice(3, shape, p=[0.7, 0.15, 0.15])
    terminated, truncated = end == 1, end == 2
    buffer = RolloutBuffer(20, gym.spaces.Discrete(1), gym.spaces.Discrete(1), "cpu", 0.8, 0.9, n_envs=3)
    buffer.rewards[:] = reward + 0.9 * last_value * truncated  # How it bootstraps at a time limit.
    buffer.values[:], buffer.episode_starts[1:] = values[:-1], end[:-1] > 0
    buffer.compute_returns_and_advantage(torch.tensor(values[-1]), end[-1] > 0)
    errors = td_target(reward, np.where(end > 0, last_value, values[1:]), terminated, 0.9) - values[:-1]
    assert gae(errors, end > 0, 0.9, 0.8) == approx(buffer.advantages, abs=1e-5)
