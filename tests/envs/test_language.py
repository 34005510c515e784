"""The tasks for language models."""

import re

import gymnasium as gym
import pytest
from gymnasium.utils.env_checker import check_env


@pytest.mark.parametrize("name", ["Arithmetic", "Letters"])
@pytest.mark.filterwarnings("error")
def test_it_follows_gymnasiums_rules(name):
    check_env(gym.make(f"envs:zoo/{name}-v0").unwrapped, skip_render_check=True)


def test_no_held_out_sum_is_trained_on_in_any_order_or_wording():
    env = gym.make("envs:zoo/Arithmetic-v0", digits=1)
    training, held_out = (
        {frozenset(re.findall(r"\d+", env.reset(seed=seed, options=options)[0])) for seed in range(1000)}
        for options in (None, {"held_out": True})
    )
    assert training and held_out and not training & held_out
    assert len(training | held_out) == 9 * 10 / 2


@pytest.mark.parametrize(
    ("form", "reward", "number"),
    [
        (" {}\n", 1, True),
        ("{}.", 0, True),
        ("It is {}", 0, True),
        ("{}0", 0, False),
        ("{}.5", 0, False),
        ("", 0, False),
    ],
)
def test_only_the_bare_sum_is_paid_and_a_badly_formatted_one_is_counted(form, reward, number):
    env = gym.make("envs:zoo/Arithmetic-v0")
    total = sum(map(int, re.findall(r"\d+", env.reset(seed=0)[0])))
    _, paid, terminated, _, info = env.step(form.format(total))
    assert (paid, terminated, info["is_success"]) == (reward, True, reward)
    assert info["stages"]["the right number"] == number


@pytest.mark.model
def test_the_judge_tells_praise_from_blame():
    env = gym.make("envs:zoo/Sentiment-v0")
    for completion, positive in ((" great, and I loved it.", 1.0), (" dull, and I hated it.", 0.0)):
        env.reset(seed=0)
        assert env.step(completion)[1] == pytest.approx(positive, abs=0.05)
