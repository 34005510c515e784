"""A picture of floats reaches the agent at the scale of one of bytes."""

import gymnasium as gym
import numpy as np
import pytest

import zoo
from common.env import Images
from common.utils import make_config, make_env
from tests.helpers import quick
from tests.user_envs import Lamp

pytestmark = pytest.mark.filterwarnings("ignore:.*has no time limit")


class ToUnit(gym.ObservationWrapper):
    """Its author forgot to change the space."""

    def observation(self, observation):
        return observation.astype(np.float32) / 255


def env_of(algo, factory, **settings):
    return make_env(make_config(algo, max_episode_steps=1, **settings), factory)


@pytest.mark.parametrize("algo", ["dqn", "policy_gradient"])
@pytest.mark.parametrize(("low", "high"), [(0, 255), (0, 1), (-1, 1)])
def test_it_gives_the_same_states_as_bytes_do(algo, low, high):
    floats, of_bytes = env_of(algo, lambda: Lamp(low, high)), env_of(algo, lambda: Lamp(dtype=np.uint8))
    state = floats.reset(seed=1)[0]
    assert floats.observation_space == of_bytes.observation_space
    assert np.array_equal(state, of_bytes.reset(seed=1)[0])
    assert np.allclose(floats.raw_observation(state), floats.tracker.observation, atol=1e-4)


def test_dqn_learns_from_it():
    assert quick("dqn", Lamp, steps=400, eval_episodes=40).summary["eval_mean"] >= 0.95


@pytest.mark.parametrize("algo", ["dqn", "policy_gradient"])
@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
def test_a_picture_that_was_scaled_behind_its_spaces_back_is_refused(algo, dtype):
    with pytest.raises(zoo.UsageError, match="floats from 0.157 to 1, where its space is Box"):
        quick(algo, lambda: ToUnit(Lamp(dtype=dtype)))


def test_a_stack_of_vectors_is_no_picture():
    stacked = gym.spaces.Box(-1, 1, (6,))
    env = env_of(
        "dqn",
        lambda: gym.wrappers.TransformObservation(Lamp(), lambda _: np.zeros(6, "f4"), stacked),
        wrapper="FrameStackObservation(stack_size=8)",
    )
    assert not isinstance(env.observation_space, Images)
