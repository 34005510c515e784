"""`model_forward`, and the agents with a memory."""

import copy

import numpy as np
import pytest
import torch
from gymnasium import spaces
from pytest import approx
from torch.testing import assert_close

from algos.a2c.agent import n_step_returns, policy_loss
from algos.savn.agent import Episodes, Player, discounted_returns, inner_step
from common import utils
from common.env import Copies, stack
from common.policies import sample_categorical
from common.recurrent import ActorCritic, model_forward
from common.runner.training.agent import model_of
from tests.helpers import plain, small

STEPS, BATCH = 7, 3
SPACE = spaces.Dict(view=spaces.Box(-9, 9, (4,)), target=spaces.Box(-9, 9, (2,)))


@pytest.fixture(params=[True, False], ids=["lstm", "plain"])
def model(request):
    torch.manual_seed(0)
    model = ActorCritic(SPACE, (8,), 5, lstm=request.param)
    for weights in model.parameters():
        weights.data.normal_(0, 0.5)
    return model


def sequence(steps=STEPS):
    rng = np.random.default_rng(0)
    return {name: rng.normal(size=(steps, BATCH, *part.shape)) for name, part in SPACE.items()}


def test_step_by_step_equals_the_stored_sequence_in_one_call(model):
    observation, starts = sequence(), np.zeros((STEPS, BATCH), bool)
    starts[3, 1] = starts[5, 0] = True
    (hidden, prob), outputs, probs = model.no_memory(BATCH), [], []
    for t in range(STEPS):
        hidden, prob = (part * ~starts[t, :, None] for part in (hidden, prob))
        probs.append(prob)
        outputs.append(
            model_forward(model, {name: part[t] for name, part in observation.items()}, hidden, prob)
        )
        hidden, prob = outputs[-1].hidden.detach().numpy(), outputs[-1].prob.detach().numpy()
    whole = model_forward(
        model, observation, model.no_memory(BATCH).hidden, np.array(probs), batch_opt=True, starts=starts
    )
    for stepwise, at_once in zip(zip(*outputs, strict=True), whole, strict=True):
        assert_close(torch.stack(stepwise), at_once)
    peer = torch.distributions.Categorical(logits=whole.policy)
    assert_close((whole.prob, whole.log_prob, whole.entropy), (peer.probs, peer.logits, peer.entropy()))


def run(model, params=None, observation=None):
    probs = np.full((STEPS, BATCH, 5), 0.2)
    return model_forward(model, observation or sequence(), model.no_memory(BATCH).hidden, probs, params, True)


def test_the_lstm_equals_torchs():
    model, peer = ActorCritic(SPACE, (8,), 5, lstm=True), torch.nn.LSTM(8 + 5, 8)
    for theirs, mine in (("ih", model.lstm["input"]), ("hh", model.lstm["state"])):
        mine.load_state_dict({name: getattr(peer, f"{name}_{theirs}_l0") for name in ("weight", "bias")})
    x = torch.tensor(np.concatenate([sequence()["target"], sequence()["view"]], axis=2), dtype=torch.float32)
    h, (_, c) = peer(torch.cat([model.body[0](x).relu(), torch.full((STEPS, BATCH, 5), 0.2)], dim=2))
    hidden = run(model).hidden
    assert_close((hidden[..., :8], hidden[-1, :, 8:]), (h, c[0]))


def test_params_stand_in_for_the_weights(model):
    own, other = dict(model.named_parameters()), copy.deepcopy(model)
    assert_close(run(model, own), run(model), rtol=0, atol=0)
    for weights in other.parameters():
        weights.data += 0.3
    assert_close(run(model, dict(other.named_parameters())), run(other), rtol=0, atol=0)
    each = {name: torch.stack([w, other.get_parameter(name), w]) for name, w in own.items()}
    mixed = run(model, each).policy
    assert_close((mixed[:, ::2], mixed[:, 1]), (run(model).policy[:, ::2], run(other).policy[:, 1]))
    with pytest.raises(KeyError, match="no weights 'polcy.bias'"):
        run(model, {"polcy.bias": own["policy.bias"]})


def test_the_callers_dicts_are_untouched(model):
    observation, params = sequence(), {"policy.bias": torch.ones(5)}
    arrays = dict(observation)
    run(model, params, observation)
    assert observation.keys() == arrays.keys() and list(params) == ["policy.bias"]
    assert all(
        part is arrays[name] and (part == sequence()[name]).all() for name, part in observation.items()
    )


def test_a2cs_equations():
    reward, value = np.ones((3, 3)), np.full((3, 3), 8.0)
    terminated, truncated = np.zeros((2, 3, 3), bool)
    terminated[1, 1] = truncated[0, 2] = True
    expected = [[2.75, 3.5, 5], [1.5, 1, 5], [5, 3.5, 5]]
    assert n_step_returns(reward, value, terminated, truncated, 0.5).T.tolist() == expected
    log_prob, advantage = (torch.tensor(row, requires_grad=True) for row in ([-1.0, -2.0], [4.0, -1.0]))
    policy_loss(log_prob, advantage).backward()
    assert (log_prob.grad.tolist(), advantage.grad) == ([-2, 0.5], None)


def test_savns_equations():
    reward, last_value = np.array([[1.0, 1], [1, 0], [1, 0]]), np.array([[0.0, 4], [0, 0], [0, 0]])
    assert discounted_returns(reward, last_value, 0.5).T.tolist() == [[1.75, 1.5, 1], [3, 0, 0]]
    weights = torch.tensor([1.0, 3.0], requires_grad=True)
    assert inner_step({"w": weights}, weights.square(), 0.25, False)["w"].tolist() == [0.5, 1.5]


def test_actions_are_drawn_with_their_probabilities():
    draws = sample_categorical(np.tile([0.2, 0, 0.5, 0.3], (20_000, 1)), np.random.default_rng(0))
    assert np.bincount(draws) / 20_000 == approx([0.2, 0, 0.5, 0.3], abs=0.012)


def test_a_copy_that_is_not_playing_waits():
    env = utils.make_env(utils.make_config("a2c", env="CartPole-v1"))
    envs = Copies(env, 2)
    envs.start_episodes()
    before = envs.states["view"]
    _, rewards, _, _ = envs.step(np.array([0, 0]), np.array([False, True]))
    assert (envs.states["view"] == before).all(axis=1).tolist() == [True, False]
    assert (rewards.tolist(), env.tracker.tally.steps) == ([0, 1], 1)


def savn(**settings):
    config = utils.make_config("savn", **small("savn", hidden=(6,), inner_every=2, inner_lr=0.5, **settings))
    env = utils.make_env(config)
    agent = utils.make_agent(config, env)
    agent.model.policy.weight.data *= 100  # So that the weights matter to the probabilities.
    return env, agent


def played(env, agent, lengths=(12, 3, 7)):
    """Episodes of those lengths, and the probability that the player gave each action."""
    rng, player, steps, probs = np.random.default_rng(0), Player(agent, len(lengths)), [], []
    for t in range(max(lengths)):
        states = stack([env.reset(seed=3 * t + row)[0] for row in range(len(lengths))])
        previous, actions, zeros = (
            player.memory.prob,
            rng.integers(5, size=len(lengths)),
            np.zeros(len(lengths)),
        )
        probs.append(player.step(states)[range(len(lengths)), actions])
        steps.append((states, previous, actions, zeros, zeros, t < np.array(lengths)))
    return Episodes(*map(stack, zip(*steps, strict=True))), np.array(probs)


def test_savn_learns_through_the_very_inner_steps_that_it_played():
    env, agent = savn()
    episodes, probs = played(env, agent)
    assert agent.replay(episodes)[0].exp().tolist() == approx(probs[episodes.playing], rel=1e-4)
    # Each inner step changes what follows it, and there are no more than `inner_steps`.
    for count in (0, 1, 3):
        same = np.isclose(played(*savn(inner_steps=count))[1][:, 0], probs[:, 0], rtol=1e-6, atol=0)
        assert same.tolist() == [t < 2 * (count + 1) for t in range(12)]


def test_the_meta_gradient_equals_finite_differences():
    env, agent = savn()
    episodes, _ = played(env, agent)
    networks = [agent.model.double(), agent.loss_network.double()]

    def loss():
        log_prob, value, entropy = agent.replay(episodes)
        return (log_prob * torch.arange(len(log_prob)).sin()).sum() + value.square().sum() + entropy.sum()

    loss().backward()
    torch.manual_seed(0)
    for weights in (weights for network in networks for weights in network.parameters()):
        direction, before, ends = torch.randn_like(weights), weights.data.clone(), []
        for step in (1e-7, -1e-7):
            weights.data = before + step * direction
            ends.append(loss().item())
        weights.data = before
        slope = (weights.grad * direction).sum().item()
        assert abs(slope) > 1e-4 and slope == approx((ends[0] - ends[1]) / 2e-7, rel=1e-4)


def test_what_an_episode_adapts_reaches_neither_the_next_nor_the_model():
    env, agent = savn()
    states, before, episodes = [env.reset(seed=seed)[0] for seed in range(9)], plain(model_of(agent)), []
    for _ in range(2):
        agent.reset()
        episodes.append([(agent.value(state), agent.act(state)) for state in states])
        assert not agent.player.params["policy.weight"][0].equal(agent.model.policy.weight)
    assert episodes[0] == episodes[1]
    assert plain(model_of(agent)) == before
    assert all(weights.grad is None for weights in agent.optimizer.parameters)


def test_a2c_forgets_at_the_start_of_each_episode_and_not_before():
    config = utils.make_config("a2c", **small("a2c", n_envs=4, rollout_steps=12))
    env = utils.make_env(config)
    agent, rollouts = utils.make_agent(config, env), []
    losses = agent.losses

    def spy(rollout, first_hidden, returns):
        done = rollout.terminated | rollout.truncated
        assert ((rollout.previous_prob[1:].sum(2) == 0) == done[:-1]).all()
        if rollouts:
            assert ((abs(first_hidden).sum(1) == 0) == rollouts[-1][-1]).all()
        rollouts.append(done)
        # Learning must see the policy that played: the same probabilities, where the next step recorded them.
        seen = []
        with agent.model.register_forward_hook(lambda *call: seen.append(call[2].prob.detach().numpy())):
            result = losses(rollout, first_hidden, returns)
        assert seen[0][:-1][~done[:-1]] == approx(rollout.previous_prob[1:][~done[:-1]], abs=1e-6)
        return result

    agent.losses = spy
    utils.train(config, env, agent)
    assert 0 < np.mean(rollouts) < 1
