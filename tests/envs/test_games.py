"""MinAtar, MiniGrid and Atari, on the real packages."""

import subprocess
import sys

import gymnasium as gym
import numpy as np
import pytest
from PIL import Image

import zoo
from common import utils
from common.runner.loading.packages import register_package
from tests.helpers import outcome, quick

pytestmark = pytest.mark.filterwarnings("error::common.errors.ZooWarning")
BREAKOUT, DOOR_KEY, INVADERS = "MinAtar/Breakout-v1", "MiniGrid-DoorKey-5x5-v0", "ALE/SpaceInvaders-v5"
STILL = {"lr_decay": 0, "epsilon_start": 0.3, "epsilon_end": 0.3, "eval_every": 0, "eval_episodes": 1}


def env_of(name, **settings):
    return utils.make_env(utils.make_config("dqn", env=name, **settings))


@pytest.mark.parametrize(
    ("game", "channels", "actions"),
    [("Asterix", 4, 5), ("Breakout", 4, 3), ("Freeway", 7, 3), ("Seaquest", 10, 6), ("SpaceInvaders", 6, 4)],
)
def test_a_seed_alone_decides_an_episode_of_minatar(game, channels, actions):
    env = env_of(f"MinAtar/{game}-v1")
    assert (env.observation_space.shape, env.action_space.n) == ((channels, 10, 10), actions)

    def first_step(seed, action_before):
        env.reset(seed=0)
        env.step(action_before)
        env.reset(seed=seed)
        return env.step(0)[0]

    # Of forty first actions, about four stick.
    assert all(np.array_equal(first_step(seed, 0), first_step(seed, 1)) for seed in range(40))


def test_minigrids_codes_become_channels():
    env = env_of(DOOR_KEY)
    state, _ = env.reset(seed=1)
    kinds, colours, states = np.split(state, [11, 17])
    codes = np.stack([part.argmax(0) for part in (kinds, colours, states)], -1)
    assert np.array_equal(codes, gym.make(DOOR_KEY).reset(seed=1)[0]["image"])
    assert (state.sum(0) == 3).all()
    assert [env.step(0)[3] for _ in range(250)] == [False] * 249 + [True]


def test_atari_is_learned_from_clipped_rewards_and_scored_by_its_own():
    env = env_of(INVADERS)
    assert env.observation_space.shape == (4, 84, 84)
    assert 4 * env.time_limit == env.raw.unwrapped.ale.getInt("max_num_frames_per_episode") == 108_000
    env.reset(seed=0)
    rewards = [env.step(1)[1] for _ in range(150)]
    assert set(rewards) == {0, 1}
    assert env.tracker.score >= 5 * sum(rewards)  # An invader is worth 5 to 30 points.


def test_an_atari_time_limit_counts_the_agents_steps():
    env = env_of(INVADERS, max_episode_steps=20)
    env.reset(seed=0)
    assert [env.step(0)[3] for _ in range(20)] == [False] * 19 + [True]


@pytest.mark.parametrize("name", [BREAKOUT, DOOR_KEY, INVADERS])
@pytest.mark.slow
def test_a_game_trains_resumes_and_is_watched_with_no_flag(name, cli):
    settings = STILL | {"max_episode_steps": 40, "batch_size": 4}
    quick("dqn", name, steps=70, out="run", **settings)
    assert cli("resume", "run", "--steps", 110).status == 0
    quick("dqn", name, steps=110, out="whole", **settings)
    assert outcome("run")["agent"] == outcome("whole")["agent"]
    assert cli("watch", "run", "--episodes", 1, "--out", "game.gif").status == 0
    with Image.open("game.gif") as gif:
        assert min(gif.size) >= 160 and len(gif.convert("RGB").getcolors(2**16)) > 2


@pytest.mark.parametrize("env", [INVADERS, f"ale_py:{INVADERS}"])
@pytest.mark.slow
def test_an_atari_command_ends_without_a_complaint_of_leaks(env):
    flags = ["--steps=5", "--max-episode-steps=5", "--eval-episodes=1", "--eval-every=0", "--hidden=8"]
    words = [sys.executable, "-m", "zoo", "train", "dqn", "--env", env, *flags, "--buffer-size=9"]
    assert "leaked" not in subprocess.run(words, capture_output=True, text=True, check=True).stderr


def test_ones_own_wrappers_replace_the_preprocessing():
    for settings in ({"wrapper": "GrayscaleObservation"}, {"env_args": {"obs_type": "ram"}}):
        config = utils.make_config("ppo", env=INVADERS, **settings)
        assert "frameskip" not in config.env_args and "AtariPreprocessing" not in config.wrapper
    assert utils.make_config("ppo", env=f"ale_py:{INVADERS}").wrapper[0] == "AtariPreprocessing"


@pytest.mark.parametrize(
    ("name", "module", "extra"),
    [
        ("MinAtar/X-v1", "minatar.gym", "minatar"),
        ("MiniGrid-X-v0", "minigrid", "minigrid"),
        ("ALE/X-v5", "cv2", "atari"),
    ],
)
def test_a_missing_extra_gets_its_command(name, module, extra, refused, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    assert f'pip install -e ".[{extra}]"' in refused("train", "dqn", "--env", name)


def test_a_mistyped_game_gets_the_nearest():
    register_package(BREAKOUT)
    with pytest.raises(zoo.UsageError, match=f"Use {BREAKOUT}"):
        quick("pqn", "MinAtar/Brekout-v1")
