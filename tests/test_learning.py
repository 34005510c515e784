"""Each algorithm really learns. `make verify` holds the default runs to their scores on ten seeds."""

import numpy as np
import pytest

import zoo
from common._algorithm import find_algorithm
from tests.helpers import ALGOS, quick


def score(algo, **settings):
    return zoo.train(algo, save=False, quiet=True, **settings).summary["eval_mean"]


# Random play: about −1,600 on the cliff, 22 on CartPole, −1,200 on Pendulum and 0.06 on the chain.
@pytest.mark.parametrize(
    ("algo", "settings", "least"),
    [
        ("value_iteration", {}, -13),
        ("q_learning", {}, -13),
        ("sarsa", {}, -17),
        ("monte_carlo", {"steps": 100_000}, -15),
        ("dqn", {"steps": 10_000}, 150),
        ("dqn", {"steps": 10_000, "double": True, "dueling": True}, 150),
        ("hierarchical_dqn", {"steps": 6000}, 0.15),
        ("policy_gradient", {"steps": 10_000}, 150),
        ("policy_gradient", {"steps": 20_000, "baseline": False}, 100),
        ("ppo", {"steps": 8000}, 150),
        ("ppo", {"steps": 50_000, "env": "Pendulum-v1"}, -600),
        ("td3", {"steps": 10_000, "eval_every": 0}, -250),
        ("sac", {"steps": 10_000, "eval_every": 0}, -250),
    ],
)
def test_it_learns(algo, settings, least):
    assert score(algo, **{"interim_episodes": 3} | settings) >= least


def test_random_play_on_the_chain_is_a_gamblers_ruin():
    # A step goes right with probability 1/4, so the sixth state comes before the first with (3 − 1)/(3⁵ − 1).
    visit = 2 / 242
    assert score("random_agent", env="zoo/Chain-v0", steps=1, eval_episodes=20_000) == pytest.approx(
        visit + 0.01 * (1 - visit), abs=0.002
    )


@pytest.mark.parametrize("algo", ["td3", "sac"])
def test_half_cheetah_runs(algo):
    run = quick(algo, "HalfCheetah-v5", max_episode_steps=50)
    assert run.summary["episodes"] == 6
    assert run.act(np.zeros(17)).shape == (6,)


@pytest.mark.parametrize("algo", ALGOS)
def test_every_preset_is_a_valid_config(algo):
    algorithm = find_algorithm(algo)
    for preset in [*algorithm.presets.values(), algorithm.check.settings]:
        config = algorithm.config_class(**preset)
        assert all(getattr(config, key) == value for key, value in preset.items())


DEFAULT_SCORES = {
    "value_iteration": (-13, 10),
    "q_learning": (-13, 10),
    "sarsa": (-17, 9),
    "monte_carlo": (None, 9),  # Within 25% of value iteration's.
    "dqn": (475, 9),
    "policy_gradient": (475, 9),
    "ppo": (475, 9),
    "hierarchical_dqn": (0.15, 9),
    "td3": (-200, 9),
    "sac": (-200, 9),
}


@pytest.mark.verify
@pytest.mark.parametrize("seeds", [range(1, 11), range(21, 31)], ids=["tuned-on", "unseen"])
@pytest.mark.parametrize("algo", DEFAULT_SCORES)
def test_the_default_run_reaches_its_score(algo, seeds):
    least, needed = DEFAULT_SCORES[algo]
    scores = [score(algo, seed=seed) for seed in seeds]
    bars = [least or 1.25 * score("value_iteration", env="zoo/Racetrack-v0", seed=seed) for seed in seeds]
    reached = sum(np.greater_equal(scores, bars))
    print(
        f"{algo}, seeds {seeds[0]} to {seeds[-1]}: {reached} of 10 reach it;",
        *(f"{each:.4g}" for each in scores),
    )
    assert reached >= needed
