"""The environments of Sutton and Barto, against values that follow from their rules."""

from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from pytest import approx
from scipy.stats import poisson

import zoo
from tests.helpers import outcome, quick

UP, RIGHT, DOWN, LEFT = range(4)
MAZE = "S.#.\n..#F\n....\n"


def make(name, **arguments):
    return gym.make(f"envs:zoo/{name}-v0", **arguments).unwrapped


def values(env, policy, gamma=1.0):
    """Of a policy that is the same in every state, as the solution of a linear system."""
    moves, rewards = np.zeros((len(env.P),) * 2), np.zeros(len(env.P))
    for state, by_action in env.P.items():
        for action, share in enumerate(policy):
            for chance, to, reward, ends in by_action[action]:
                moves[state, to] += share * chance * (not ends)
                rewards[state] += share * chance * reward
    return np.linalg.solve(np.eye(len(moves)) - gamma * moves, rewards)


def shortest_path(env):
    states = set(env.starts)
    for steps in range(1, 100):
        outcomes = [each[0] for state in states for each in env.P[state].values()]
        if any(ends for *_, ends in outcomes):
            return steps
        states = {to for _, to, _, _ in outcomes}


def test_the_testbed_has_normal_arms_and_normal_rewards():
    env, arms, noise = make("Bandit"), [], []
    for seed in range(2000):
        env.reset(seed=seed)
        _, reward, terminated, _, info = env.step(0)
        assert terminated and info["regret"] == env.means.max() - env.means[0]
        arms.append(env.means), noise.append(reward - env.means[0])
    assert np.max(arms, axis=1).mean() == approx(1.539, abs=0.04)  # The mean of the largest of ten.
    assert (np.mean(noise), np.std(noise)) == approx((0, 1), abs=0.07)
    assert abs(np.corrcoef(noise, np.transpose(arms)[0])[0, 1]) < 0.07


@pytest.mark.parametrize("drift", [0, 0.1])
def test_the_arms_outlive_an_episode_and_drift_as_a_random_walk(drift):
    env = make("Bandit", arms=1000, mean=4, drift=drift)
    env.reset(seed=3)
    first = env.means
    for _ in range(100):
        env.step(0), env.reset()
    assert (first.mean(), (env.means - first).std()) == approx((4, 10 * drift), abs=0.1)
    assert env.P[0][7] == [(1, 0, env.means[7], True)]
    env.reset(seed=3)
    assert (env.means == first).all()


def test_a_run_has_one_bandit_that_its_seed_chooses():
    first, second = (quick("value_iteration", "zoo/Bandit-v0", seed=s, eval_episodes=900) for s in (1, 2))
    assert first.value(0) != second.value(0)
    for run in (first, second):
        assert run.rewards.mean() == approx(run.value(0), abs=0.2)
        assert run.summary["eval_mean"] == approx(run.value(0), abs=0.12)


@pytest.mark.parametrize(
    ("env", "arguments"), [("zoo/Bandit-v0", {"drift": 0.5}), ("zoo/BlockingMaze-v0", {"change_at": 100})]
)
def test_a_world_that_changes_resumes_exactly_and_is_stored_with_the_model(cli, env, arguments):
    still = {"epsilon_start": 1, "epsilon_end": 1, "lr_decay": 0, "max_episode_steps": 30, "eval_every": 0}
    quick("q_learning", env, env_args=arguments, out="run", steps=150, **still)
    whole = quick("q_learning", env, env_args=arguments, out="whole", steps=400, **still)
    assert cli("resume", "run", "--steps", 400).status == 0
    assert outcome("run")["model"] == outcome("whole")["model"]
    assert f"Score: {whole.summary['eval_mean']:.4g} " in cli("eval", "run").out


@pytest.mark.parametrize(("change_at", "score"), [(25, 0), (35, 1)])
def test_a_model_is_evaluated_in_the_maze_where_training_ended(change_at, score):
    """Three episodes of ten steps follow the first plan, which leads into the new wall."""
    settings = {"env_args": {"change_at": change_at}, "episodes": 3, "eval_episodes": 9}
    assert quick("value_iteration", "zoo/BlockingMaze-v0", **settings).summary["eval_mean"] == score


def test_the_gridworld_under_random_play():
    found = values(make("Gridworld"), [0.25] * 4, 0.9)
    assert found[:5] == approx([3.3090, 8.7893, 4.4276, 5.3224, 1.4922], abs=1e-4)


def test_the_wind_is_that_of_the_column_where_a_move_starts():
    env = make("WindyGridworld")
    moves = [((3, 2), RIGHT, (3, 3)), ((3, 8), LEFT, (2, 7)), ((6, 6), DOWN, (5, 6)), ((1, 7), UP, (0, 7))]
    for cell, action, end in moves:
        assert env.P[env.encode(cell)][action] == [(1, env.encode(end), -1, False)]
    assert shortest_path(env) == 15
    assert shortest_path(make("DynaMaze")) == 14


@pytest.mark.parametrize(
    ("name", "change_at", "before", "after"), [("BlockingMaze", 1000, 10, 16), ("ShortcutMaze", 3000, 16, 10)]
)
def test_a_maze_changes_after_that_many_steps_of_all_episodes(name, change_at, before, after):
    env = make(name)

    def passes_on_the_right():
        env.reset()
        return env.cell([env.step(action) for action in [RIGHT] * 5 + [UP] * 2][-1][0]) == (3, 8)

    env.reset(seed=0)
    assert passes_on_the_right() == (before == 10)
    for _ in range(change_at - 8):
        env.step(DOWN)
    assert shortest_path(env) == before
    env.step(DOWN)
    assert shortest_path(env) == after and passes_on_the_right() == (after == 10)
    env.reset(seed=0)
    assert shortest_path(env) == before


def test_the_car_rental_plays_as_its_model_says():
    env, days = make("CarRental"), []
    chance, to, reward, ends = np.array(env.P[3 * 21 + 19][5 + 5].tolist()).T  # Three move, and two are lost.
    rentals = poisson(4).sf(np.arange(20)).sum()
    assert reward == approx(10 * rentals - 10) and chance.sum() == approx(1) and not ends.any()
    assert chance.reshape(21, 21).sum(1)[:20] == approx(poisson(3).pmf(np.arange(20)))
    env.reset(seed=0)
    for _ in range(4000):
        env._cars = [3, 19]
        state, paid, *_ = env.step(10)
        days.append((*divmod(state, 21), paid / 10))
    assert np.mean(days, 0) == approx([chance @ (to // 21), chance @ (to % 21), reward[0] / 10], abs=0.1)


def test_the_gamblers_values_are_those_of_bold_play():
    run = quick("value_iteration", "zoo/Gambler-v0", gamma=1, episodes=1)
    assert [run.value(capital, [1] * 50) for capital in (25, 50, 75)] == approx(
        [0.4**2, 0.4, 0.4 + 0.6 * 0.4]
    )
    env = make("Gambler")
    for seed in range(20):
        capital, info = env.reset(seed=seed)
        assert info["action_mask"].sum() == min(capital, 100 - capital)


def test_the_random_walks_values_lie_on_a_line():
    assert values(make("RandomWalk"), [1])[1:-1] == approx(np.arange(1, 6) / 6)
    assert values(make("RandomWalk", length=19, left_reward=-1), [1])[1:-1] == approx(np.arange(-9, 10) / 10)
    env = make("RandomWalk", length=1000, jump=100, left_reward=-1)
    assert env.starts == [500] and env.outcomes(1, 0)[0] == (0.5, 0, -1, True)


def test_bairds_features_and_moves():
    env = make("Baird")
    assert (env.features @ [1, 1, 1, 1, 1, 1, 10, 1]).tolist() == [3] * 6 + [12]
    assert env.P[2] == {0: [(1 / 6, to, 0, False) for to in range(6)], 1: [(1, 6, 0, False)]}


@pytest.mark.parametrize("p", [0.05, 2 - 2**0.5, 0.95])
def test_the_short_corridors_value(p):
    assert values(make("ShortCorridor", observe_position=True), [1 - p, p])[0] == approx(
        -2 * (2 - p) / (p * (1 - p))
    )


def test_the_short_corridor_hides_the_position(refused):
    env = make("ShortCorridor")
    env.reset(seed=0)
    assert [env.step(action)[:3] for action in (1, 0, 1)] == [(0, -1, False)] * 2 + [(0, -1, True)]
    assert "observe_position=True" in refused("train", "value_iteration", "--env", "zoo/ShortCorridor-v0")


@pytest.mark.parametrize(
    "content",
    [
        MAZE.encode(),
        MAZE.replace("F", "G").lower().encode("utf-16"),
        ("\n3x4\n" + MAZE).replace("\n", " \r\n").encode("utf-8-sig"),
    ],
)
def test_a_teachers_maze_is_solved(content):
    Path("mine.txt").write_bytes(content)
    arguments = {"maze": "mine.txt", "step_reward": -1, "finish_reward": 10}
    run = zoo.train("value_iteration", "zoo/DynaMaze-v0", env_args=arguments, save=False, quiet=True)
    assert run.summary["eval_mean"] == 10 - 5


@pytest.mark.parametrize(
    ("env", "argument", "content", "message"),
    [
        ("DynaMaze", "maze=mine.txt", "S.x\n..F", "line 1, column 3: unknown character 'x'. A maze holds"),
        ("DynaMaze", "maze=mine.txt", "S#\n#F", "line 2, column 2: the finish cannot be reached"),
        ("DynaMaze", "maze=mine.txt", "S#SF", "Every S needs a path"),
        ("DynaMaze", "maze=mine.txt", "S" + "." * 100 + "F", "The limit is 100"),
        ("DynaMaze", "maze=other.txt", "", "The bundled mazes: dyna, gap-left"),
        ("BlockingMaze", "later=mine.txt", MAZE, "may differ only in their walls"),
        ("Bandit", "arms=1", "", "arms must be a whole number from 2 to 1,000, not 1."),
        ("Gambler", "heads=often", "", "heads must be a number from 0 to 1, not 'often'."),
        ("RandomWalk", "length=1e9", "", "length must be a whole number from 1 to 100,000"),
    ],
)
def test_a_wrong_argument_is_refused(refused, env, argument, content, message):
    Path("mine.txt").write_text(content)
    assert message in refused("train", "q_learning", "--env", f"zoo/{env}-v0", "--env-args", argument)
