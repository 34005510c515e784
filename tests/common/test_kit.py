"""The quick parts of `common` against the ordinary ones that they stand in for."""

import copy
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from gymnasium import spaces
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from common._seeding import Stream, advance, derive, global_state, set_global_state
from common._shortcuts import _kernel_works, numpy_forward
from common.networks import MLP, Ensemble, predict, target_copy, update_target
from common.normalizer import Normalizer
from common.optim import Adam
from common.policies import make_policy
from common.replay import Replay


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture(params=["as it is", "without the kernel", "with another kernel", "as on MPS"])
def any_torch(request, monkeypatch):
    """A later torch may remove a private name, or change its arguments."""
    if request.param == "without the kernel":
        monkeypatch.delattr(torch, "_fused_adam_")
    elif request.param == "with another kernel":
        monkeypatch.setattr(torch, "_fused_adam_", lambda weights: None)
    elif request.param == "as on MPS":  # There, some versions ignore `grad_scale` without a word.
        kernel = torch._fused_adam_
        monkeypatch.setattr(torch, "_fused_adam_", lambda *lists, grad_scale, **rest: kernel(*lists, **rest))
    _kernel_works.cache_clear()
    assert _kernel_works(torch.device("cpu")) == (request.param == "as it is")
    yield
    _kernel_works.cache_clear()


def test_predict_takes_the_public_way_where_the_shortcut_declines():
    network, x = MLP(3, [8], 2), np.ones(3, np.float32)
    assert numpy_forward(network, x) is not None
    assert numpy_forward(SimpleNamespace(layers=network.layers), x) is None  # Without torch's private names.
    network.layers[0] = torch.nn.Sequential(torch.nn.Linear(3, 8))
    assert numpy_forward(network, x) is None
    assert predict(network, x) == approx(network(torch.ones(3)).detach().numpy())


@pytest.mark.parametrize("max_grad_norm", [None, 0.1, 100.0])
def test_adam_takes_torchs_steps(max_grad_norm, any_torch):
    mine = torch.nn.ModuleList([MLP(3, [8], 2), MLP(3, [], 2)])
    theirs = copy.deepcopy(mine)
    optimizers = (
        Adam(mine.parameters(), 0.01, max_grad_norm=max_grad_norm),
        torch.optim.Adam(theirs.parameters(), 0.01),
    )
    for step in range(20):
        x = torch.randn(5, 3) * (1 + step)
        for networks, optimizer in zip((mine, theirs), optimizers, strict=True):
            optimizer.zero_grad()
            sum(network(x).square().mean() for network in networks[: 1 + step % 2]).backward()
            if networks is theirs and max_grad_norm:
                torch.nn.utils.clip_grad_norm_(theirs.parameters(), max_grad_norm)
            optimizer.step()
    torch.testing.assert_close(mine.state_dict(), theirs.state_dict())


@pytest.mark.parametrize("activation", ["relu", "tanh"])
def test_predict_follows_every_change_to_the_weights(activation):
    network, x = MLP(3, [8, 8], 2, activation), torch.randn(4, 3)
    predict(network, x.numpy())
    twin = target_copy(network)
    network.load_state_dict(MLP(3, [8, 8], 2).state_dict())
    update_target(twin, network, 0.5)
    for each in (network, twin):
        assert predict(each, x.numpy()) == approx(each(x).detach().numpy(), abs=1e-6)
    network.layers[1].weight.data = torch.randn(8, 8)
    network.layers[2] = torch.nn.Linear(8, 5)
    expected = torch.nn.Sequential(
        *(
            part
            for layer in network.layers
            for part in (layer, torch.nn.ReLU() if activation == "relu" else torch.nn.Tanh())
        )
    )[:-1](x)
    assert predict(network, x.numpy()) == approx(expected.detach().numpy(), abs=1e-5)
    torch.testing.assert_close(network(x), expected)


def test_update_target_moves_by_tau():
    network = Ensemble(2, 1, [], 1)
    target = target_copy(network)
    network.weights[0].data.fill_(1), target.weights[0].data.fill_(5)
    update_target(target, network, 0.25)
    assert target(torch.ones(1, 1)).flatten().tolist() == approx((4 + network.biases[0]).flatten().tolist())


@pytest.mark.parametrize(("tau", "moved"), [(0.25, 4), (1.0, 1)])
def test_update_target_moves_each_tensor_of_the_state_once(tau, moved):
    network = torch.nn.Sequential(torch.nn.Linear(1, 1), torch.nn.BatchNorm1d(1), torch.nn.Linear(1, 1))
    network[2].weight = network[0].weight
    target = target_copy(network)
    for each, value in ((network, 1), (target, 5)):
        for tensor in each.state_dict().values():
            tensor.fill_(value)
        each.register_buffer("mask", torch.tensor(-torch.inf))
    update_target(target, network, tau)
    state = {name: tensor.item() for name, tensor in target.state_dict().items()}
    assert state == dict.fromkeys(state, moved) | {"1.num_batches_tracked": 1, "mask": -np.inf}


def test_predict_acts_in_evaluation_mode_and_gives_each_module_its_mode_back():
    network = torch.nn.Sequential(torch.nn.BatchNorm1d(50, eps=1e-12), torch.nn.Dropout(), torch.nn.Dropout())
    network[2].eval()
    x = np.ones((2, 50), np.float32)
    assert predict(network, x) == approx(x)
    with pytest.raises(RuntimeError):
        predict(network, x[:, :3])
    assert [module.training for module in network.modules()] == [True, True, True, False]
    assert network[0].running_mean.tolist() == [0] * 50


def test_the_generator_of_mps_is_stored_and_restored(monkeypatch):
    generator = torch.Generator()
    monkeypatch.setattr(torch.mps, "is_available", lambda: True)
    monkeypatch.setattr(torch.mps, "_get_default_mps_generator", lambda: generator)
    state, first = global_state(), torch.rand(3, generator=generator)
    set_global_state(state)
    assert torch.rand(3, generator=generator).equal(first)


@pytest.mark.parametrize("space", [spaces.Discrete(3), spaces.Box(-1, 1, (2,))])
def test_policies_draw_from_the_distribution_that_they_report(space):
    policy, state = make_policy(2, [4], space, initial_std=0.5), np.ones((4000, 2), np.float32)
    policy.network.layers[-1].bias.data.normal_()
    outputs = policy.network(torch.tensor(state))
    if isinstance(space, spaces.Discrete):
        exact = torch.distributions.Categorical(logits=outputs)
    else:
        exact = torch.distributions.Independent(torch.distributions.Normal(outputs, 0.5), 1)
    actions = torch.tensor(policy.sample(state, np.random.default_rng(0)))
    log_prob, entropy = policy(torch.tensor(state), actions)
    torch.testing.assert_close((log_prob, entropy), (exact.log_prob(actions), exact.entropy()))
    assert -log_prob.mean().item() == approx(entropy[0].item(), abs=0.05)


@given(st.lists(st.lists(st.floats(-1e3, 1e3), min_size=1, max_size=5), min_size=1, max_size=5))
def test_the_normalizer_has_the_moments_of_all_it_has_seen(batches):
    normalizer = Normalizer()
    for batch in batches:
        normalizer.update(np.array(batch))
    state, everything = normalizer.state_dict(), np.concatenate(batches)
    assert (state["mean"], state["variance"]) == approx((everything.mean(), everything.var()), abs=1e-6)
    assert normalizer.undo(normalizer(everything)) == approx(everything, abs=1e-6)


def test_the_replay_buffer_keeps_the_latest():
    replay = Replay(3, 1, spaces.Box(-1, 1, (2,)), torch.device("cpu"))
    for t in range(5):
        replay.add([t], [t, -t], 10 * t, [t + 1], t == 4)
    batch = replay.sample(50, np.random.default_rng(0))
    rows = torch.column_stack([batch.state, batch.action, batch.reward, batch.next_state, batch.terminated])
    assert rows.unique(dim=0).tolist() == [[t, t, -t, 10 * t, t + 1, t == 4] for t in (2, 3, 4)]


@given(st.integers(0, 2**70), st.integers(0, 10**9), st.integers(0, 10**9))
def test_streams_never_share_a_seed(seed, one, other):
    assert len({advance(derive(seed, stream), count) for stream in Stream for count in (one, other)}) == len(
        Stream
    ) * len({one, other})
