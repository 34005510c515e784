"""Environments that end their own episodes or go wrong, and requests that no computer can meet."""

import errno
import inspect
import json
import sys
from functools import partial
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

import zoo
from common import utils
from common.errors import ZooWarning
from common.runner.settings.flags import read_env_args
from tests.helpers import edit, edit_json, quick
from tests.user_envs import Counting, Forever

HERE = Path(__file__)


class Day(Forever):
    """Ends by the clock, and pays 1 only then. `spread` adds that many steps to each later episode."""

    def __init__(self, minutes=1440, spread=0, terminates=False):
        super().__init__()
        self.minutes, self.spread, self.terminates = minutes - spread, spread, terminates

    def reset(self, **arguments):
        self.minutes += self.spread
        return super().reset(**arguments)

    def step(self, action):
        super().step(action)
        over = self.t == self.minutes
        return 0, float(over), over and self.terminates, over and not self.terminates, {}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("arguments", [{"minutes": 24}, {}, {"minutes": 8760}, {"terminates": True}])
def test_an_environment_that_ends_by_the_clock_keeps_its_limit(arguments):
    run = quick("q_learning", Day, env_args=arguments, episodes=2, eval_every=0)
    assert (run.summary["steps"], run.summary["eval_mean"]) == (2 * arguments.get("minutes", 1440), 1)


class Errand(Day):
    """Truncates at its own limit, as MiniGrid does, but every second episode terminates before that."""

    early = False

    def reset(self, **arguments):
        self.early = not self.early
        return super().reset(**arguments)

    def step(self, action):
        state, reward, _, truncated, info = super().step(action)
        return state, reward, self.early, truncated, info


@pytest.mark.filterwarnings("error")
def test_episodes_that_end_early_do_not_hide_the_environments_own_limit():
    run = quick("q_learning", partial(Errand, 24), episodes=4, eval_every=0)
    assert sorted(run._episodes[:, 3]) == [1, 1, 24, 24]


def test_episodes_of_different_lengths_get_room():
    with pytest.warns(ZooWarning, match="gets 14,600 steps"):  # Ten times the third, of 1,440 + 2 × 10.
        run = quick("q_learning", partial(Day, spread=10), episodes=5, eval_every=0)
    assert run.rewards.tolist() == [1] * 5


def test_a_given_or_stored_limit_holds(cli):
    env = f"{HERE}:Day"
    assert quick("sarsa", env, episodes=1, max_episode_steps=1200).summary["steps"] == 1200
    quick("sarsa", env, episodes=1, out="run")
    assert json.loads(Path("run/config.json").read_text())["max_episode_steps"] == 1440
    edit_json("run/config.json", max_episode_steps=1000)
    assert "Score: 0 " in cli("eval", "run", "--env", env).out
    assert utils.make_env(utils.make_config("sarsa", env=env)).time_limit == 1440


class Rail(Counting):
    """Declares positions from 0 to 1, and gives them from 0 to 8."""

    def __init__(self):
        super().__init__(8)
        self.observation_space = gym.spaces.Box(0, 1, (1,))

    def step(self, action):
        position, *rest = super().step(action)
        return np.float32([position]), *rest


@pytest.mark.parametrize(("algo", "settings"), [("q_learning", {"bins": 9}), ("dqn", {}), ("ppo", {})])
def test_values_beyond_the_bounds_get_one_warning_a_run(algo, settings):
    with pytest.warns(ZooWarning, match="outside its space") as caught:
        run = quick(algo, Rail, max_episode_steps=8, **settings)
    (warning,) = caught
    assert ("share the outermost bin" in str(warning.message)) == ("bins" in settings)
    assert run._env.tracker.encode([5]) == (8 if "bins" in settings else [5])


class Failing(Counting):
    def __init__(self, how):
        super().__init__()
        self.how = how
        if how == "early":
            sys.exit(0)

    def step(self, action):
        if self.calls == 20 and self.how == "exit":
            sys.exit(0)
        if self.calls == 20 and self.how == "disk":
            raise OSError(errno.ENOSPC, "No space left on device")
        return super().step(action)


@pytest.mark.parametrize(("how", "code"), [("exit", "sys.exit(0)"), ("disk", "No space left on device")])
def test_an_environments_own_failure_names_its_line(cli, how, code):
    words = ["--env", f"{HERE}:Failing", "--env-args", f"how={how}", "--max-episode-steps", 3]
    result = cli("train", "sarsa", *words, "--out", "run", "--quiet")
    lines, first = inspect.getsourcelines(Failing.step)
    line = first + next(number for number, text in enumerate(lines) if code in text)
    assert result.status == 1
    assert code in result.err and f"in {HERE}, line {line}, at step 21." in result.err
    assert "Cannot write" not in result.err
    assert result.err.index("Mend the cause first") < result.err.index("zoo resume")
    assert "Failing" in Path("run/results/failure.txt").read_text()


def test_an_exit_in_the_constructor_is_a_failure():
    with pytest.raises(zoo.RunError, match="Failing called sys.exit"):
        quick("sarsa", Failing, env_args={"how": "early"})


def test_only_pythons_own_spelling_of_none_is_none():
    read = read_env_args(["a=none", "b=None", "c=NONE", "d=false"])
    assert read == {"a": "none", "b": None, "c": "NONE", "d": False}


@pytest.mark.parametrize(
    ("algo", "flags", "words"),
    [
        ("dqn", "--hidden 10000000", "--hidden 10,000,000 is too large. The limit is 100,000."),
        ("ppo", "--hidden 50000 50000", "2,500,000,000 weights"),
        ("mbpo", "--model-hidden 1000000 1000000", "--model-hidden"),
        ("mbpo", "--model-hidden 50000 50000", "2,500,000,000 weights"),
        ("rnd", "--features 1000000000", "The limit is"),
        ("pets", "--candidates 1000000000", "The limit is"),
        ("c51", "--n-atoms 100000000", "The limit is 510,000."),
        ("alphazero", "--games 1000000000", "The limit is"),
        ("ppo", "--n-envs 1000000", "The limit is 16,384."),
        ("a2c", "--n-envs 10000 --rollout-steps 10000", "100,000,000 steps in a rollout"),
        ("sac", "--batch-size 1000000000", "The limit is 1,000,000."),
        ("dqn", "--batch-size 1000000 --hidden 1000", "1,000,000,000 activations"),
    ],
)
def test_absurd_sizes_are_refused(refused, algo, flags, words):
    assert words in refused("train", algo, *flags.split())


def test_a_new_field_has_a_limit_without_more_code(cli, refused):
    cli("new", "mine", "--from", "sarsa")
    edit("mine/config.py", "    bins:", "    copies: int = 3\n    bins:")
    assert "--copies 30,001 is too large. The limit is 30,000." in refused(
        "train", "mine", "--copies", 30_001
    )
    assert utils.make_config("mine", copies=30_000, steps=10**12, seed=2**40).copies == 30_000


def test_a_minibatch_larger_than_the_rollout_is_still_the_whole_rollout():
    runs = [quick("ppo", n_envs=2, batch_size=size) for size in (2 * 16, 10**9)]
    assert runs[0].value(np.zeros(4)) == runs[1].value(np.zeros(4))
