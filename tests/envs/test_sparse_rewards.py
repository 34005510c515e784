"""Bit flipping and deep sea."""

from itertools import product

import gymnasium as gym
import numpy as np
from pytest import approx


def test_flipping_the_wrong_bits_takes_the_hamming_distance():
    env, distances = gym.make("envs:zoo/BitFlip-v0", n_bits=3), []
    for seed in range(700):
        first, _ = env.reset(seed=seed)
        (wrong,) = np.nonzero(first["observation"] != first["desired_goal"])
        steps = [env.step(bit) for bit in wrong]
        assert [step[1:3] for step in steps] == [(-1, False)] * (len(wrong) - 1) + [(0, True)]
        assert steps[-1][4] == {"is_success": True}
        distances.append(len(wrong))
    assert np.bincount(distances) / 700 == approx([0, 3 / 7, 3 / 7, 1 / 7], abs=0.05)
    assert env.unwrapped.compute_reward(np.eye(3), np.eye(3)[[0, 2, 1]], {}).tolist() == [0, -1, -1]


def test_an_episode_has_as_many_steps_as_bits():
    env = gym.make("envs:zoo/BitFlip-v0", n_bits=40)
    env.reset(seed=0)
    assert [env.step(0)[2:4] for _ in range(40)] == [(False, False)] * 39 + [(False, True)]


def dives(env, size):
    for actions in product((0, 1), repeat=size):
        grids, steps = [env.reset()[0]], [env.step(action) for action in actions]
        grids += [step[0] for step in steps]
        assert [step[2] for step in steps] == [False] * (size - 1) + [True] and not grids[-1].any()
        rows, columns = np.array([np.argwhere(grid)[0] for grid in grids[:-1]]).T
        assert rows.tolist() == list(range(size)) and columns[0] == 0 and abs(np.diff(columns)).max() <= 1
        yield actions, sum(step[1] for step in steps), steps[-1][4]["is_success"]


def test_one_sequence_of_actions_finds_the_treasure():
    treasures = set()
    for mapping_seed in range(4):
        found = list(dives(gym.make("envs:zoo/DeepSea-v0", size=6, mapping_seed=mapping_seed), 6))
        # Each of the 2⁶ patterns of left and right is played once, and each right costs 0.01 / 6.
        rights = sorted(map(sum, product((0, 1), repeat=6)), reverse=True)
        assert sorted(each[1] for each in found) == approx([-k / 600 for k in rights[1:]] + [0.99])
        (treasure,) = (actions for actions, _, success in found if success)
        treasures.add(treasure)
    assert len(treasures) > 1
