"""HER on the goal environments that people have: Gymnasium-Robotics', Stable-Baselines3's and their own."""

from functools import partial

import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium.wrappers import DiscretizeAction, TransformObservation, TransformReward
from gymnasium_robotics import GoalEnv
from pytest import approx
from stable_baselines3.common.envs import BitFlippingEnv

import zoo
from algos.her.agent import Step
from common.runner.training.agent import agent_units
from common.utils import make_agent, make_config, make_env, train
from tests.helpers import outcome, quick, small

CELLS = 5


class Corridor(gym.Env):
    """The goal pays 1 and ends the episode. The place is only in achieved_goal, as in AntMaze."""

    ends = True

    def __init__(self):
        place = gym.spaces.Box(0, CELLS - 1, (1,), np.float64)
        self.observation_space = gym.spaces.Dict(observation=place, achieved_goal=place, desired_goal=place)
        self.action_space = gym.spaces.Discrete(2)

    def compute_reward(self, achieved, desired, info):
        return float(achieved[0] == desired[0])

    def pay(self, achieved, desired, info):
        return self.compute_reward(achieved, desired, info)

    def see(self, place, goal):
        return {
            "observation": np.zeros(1),
            "achieved_goal": np.array([place]),
            "desired_goal": np.array([goal]),
        }

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place, self.goal = options["cells"] if options else self.np_random.permutation(CELLS)[:2]
        return self.see(self.place, self.goal), {}

    def step(self, action):
        self.place = min(max(self.place + 2 * action - 1, 0), CELLS - 1)
        seen, arrived = self.see(self.place, self.goal), self.place == self.goal
        info = {"is_success": arrived, "prize": 1.0}
        return (
            seen,
            self.pay(seen["achieved_goal"], seen["desired_goal"], info),
            arrived and self.ends,
            False,
            info,
        )


class Endless(Corridor):
    ends = False


class Batched(Corridor):
    def compute_reward(self, achieved, desired, infos):
        return (achieved == desired).all(axis=1) * [info["prize"] for info in infos]

    def pay(self, achieved, desired, info):
        return self.compute_reward(achieved[None], desired[None], [info])[0]


class Abstract(Corridor, GoalEnv):
    """It inherits a compute_terminated that only raises."""


class Dense(Corridor):
    def compute_reward(self, achieved, desired, info):
        return -abs(achieved - desired)[0]


def env_of(factory):
    return make_env(make_config("her", max_episode_steps=20), factory)


def played(env, cells, actions):
    state, episode = env.reset(options={"cells": cells})[0], []
    for action in actions:
        next_state, reward, terminated, _, info = env.step(action)
        episode.append(Step(state, action, reward, next_state, terminated, info))
        state = next_state
    return episode


def test_it_learns_the_exact_values_where_the_place_is_apart_and_the_goal_ends_the_episode():
    settings = {
        "steps": 2000,
        "hidden": (64,),
        "lr": 1e-2,
        "gamma": 0.8,
        "target_every": 50,
        "train_every": 1,
    }
    run = quick("her", Corridor, max_episode_steps=8, buffer_size=10_000, batch_size=64, **settings)
    pairs = [(place, goal) for place in range(CELLS) for goal in range(CELLS) if place != goal]
    states = [Corridor().see(*pair) for pair in pairs]
    assert [run.act(state) for state in states] == [goal > place for place, goal in pairs]
    exact = [0.8 ** (abs(goal - place) - 1) for place, goal in pairs]
    assert [run.value(state) for state in states] == approx(exact, abs=0.1)


@pytest.mark.parametrize(
    ("kind", "ends"), [(Corridor, 1), (Batched, 1), (Abstract, 1), (Dense, 1), (Endless, 0)]
)
def test_the_first_real_success_decides_the_targets_of_the_steps_that_were_stored_before(kind, ends):
    env = env_of(kind)
    agent = make_agent(make_config("her", gamma=0.5, strategy="final"), env)
    for network, value in ((agent.network, 0), (agent.target, 8)):
        *others, bias = network.parameters()
        for weights in others:
            torch.nn.init.zeros_(weights)
        torch.nn.init.constant_(bias, value)
    miss = played(env, (0, 4), [1, 1])
    env.goals.observe(miss)
    agent.remember(miss)
    env.goals.observe(played(env, (2, 4), [1, 1]))
    short, arrival = (agent.loss(agent.replay.take(np.array([row]))).item() ** 0.5 for row in (1, 3))
    rewards = (-1, 0) if kind is Dense else (0, 1)
    assert (short, arrival) == approx((rewards[0] + 4, rewards[1] + 4 * (1 - ends)))


def test_a_checkpoint_holds_how_episodes_end(cli, monkeypatch):
    monkeypatch.setitem(gym.registry, "Corridor-v0", gym.envs.registration.EnvSpec("Corridor-v0", Corridor))
    settings = {"lr_decay": 0, "epsilon_end": 1.0, "eval_every": 0, "train_every": 1, "max_episode_steps": 8}
    quick("her", "Corridor-v0", out="run", steps=100, **settings)
    quick("her", "Corridor-v0", out="whole", steps=200, **settings)
    assert cli("resume", "run", "--steps", 200).status == 0
    assert outcome("run")["model"] == outcome("whole")["model"]


def test_the_network_sees_every_part_whatever_its_name():
    def renamed(parts):
        return {"speed": parts["observation"], "wind": parts["achieved_goal"]} | {
            key: parts[key] for key in ("achieved_goal", "desired_goal")
        }

    space = gym.spaces.Dict(renamed(Corridor().observation_space))
    env = env_of(lambda: TransformObservation(Corridor(), renamed, space))
    agent = make_agent(make_config("her", whole_state=True), env)
    agent.remember(played(env, (1, 4), [1]))
    assert agent.replay.take(np.array([0])).state.tolist() == [[1, 0, 1, 4]]
    with pytest.raises(zoo.UsageError, match="no part named observation"):
        make_agent(make_config("her", whole_state=False), env)


def halved_goals():
    env = Dense()
    return TransformObservation(env, lambda seen: {key: seen[key] / 2 for key in seen}, env.observation_space)


class Silent(Corridor):
    def compute_reward(self, achieved, desired, info):
        return -1.0


class Contrary(Corridor):
    def compute_terminated(self, achieved, desired, info):
        return False


class Broken(Batched):
    def compute_reward(self, achieved, desired, info):
        return [0.0, 0.0]


@pytest.mark.parametrize(
    ("factory", "message"),
    [
        (
            lambda: TransformReward(Corridor(), lambda reward: reward - 1),
            "paid (-1|0), but compute_reward gives [01]",
        ),
        (halved_goals, "wrapper that changes rewards or goals"),
        (Silent, "Give the environment a method compute_terminated"),
        (Contrary, "compute_terminated gives the opposite"),
        (Broken, "must give one number"),
    ],
)
def test_what_would_be_relabelled_wrongly_is_refused_and_trains_without_hindsight(factory, message):
    with pytest.raises(zoo.UsageError, match=message):
        quick("her", factory, max_episode_steps=8)
    assert len(quick("her", factory, max_episode_steps=8, hindsight=False, steps=60).rewards) > 0


def test_a_wrapper_with_its_own_compute_reward_sets_the_new_rewards():
    class Doubled(gym.RewardWrapper):
        def reward(self, reward):
            return 2 * reward

        def compute_reward(self, achieved, desired, info):
            return 2 * self.env.compute_reward(achieved, desired, info)

    replay = trained(lambda: Doubled(Corridor()), max_episode_steps=8).replay
    assert set(replay.take(np.arange(len(replay))).reward.tolist()) == {0, 2}


def test_rounding_to_float32_is_not_taken_for_a_wrong_reward():
    class Tenths(Endless):
        def see(self, place, goal):
            return super().see(place / 10, goal / 10)

        def compute_reward(self, achieved, desired, info):
            return float(abs(achieved - desired)[0] <= 0.1)

    env = env_of(Tenths)
    (step,) = played(env, (2, 0), [0])
    rounded = env.goals.outcome(step.next_state["achieved_goal"], step.state["desired_goal"], {}, False)
    assert (step.reward, rounded[0]) == (1, 0)
    env.goals.observe([step])


def trained(factory, **settings):
    config = make_config("her", **small("her", whole_state=True, buffer_size=2000, eval_every=0, **settings))
    env = make_env(config, factory)
    agent = make_agent(config, env)
    train(config, env, agent)
    agent_units(agent).reward_scale = 1.0  # Its replay buffer then gives the rewards as the task paid them.
    return agent


@pytest.mark.parametrize("kind", [{}, {"discrete_obs_space": True}, {"image_obs_space": True}], ids=str)
def test_stable_baselines3s_bit_flipping_ends_where_the_new_goal_is_reached(kind):
    agent = trained(partial(BitFlippingEnv, 3, **kind), max_episode_steps=3, steps=100)
    batch = agent.replay.take(np.arange(len(agent.replay)))
    _, achieved, goal = batch.next_state.chunk(3, dim=1)
    reached = (achieved == goal).all(1)
    assert batch.reward.equal(reached.float() - 1) and agent.goals.ends_episode(batch.reward).equal(reached)
    assert (reached & ~batch.terminated).any()


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("PointMaze_UMaze-v3", {"continuing_task": False}),
        ("PointMaze_UMazeDense-v3", {"reset_target": True}),
        ("AntMaze_UMaze-v5", {}),
    ],
)
def test_gymnasium_robotics_mazes_give_the_new_rewards_for_the_place_that_the_network_sees(name, arguments):
    def maze():
        return DiscretizeAction(gym.make(name, max_episode_steps=40, **arguments), bins=2)

    agent, peer = trained(maze, steps=80), maze().unwrapped
    batch = agent.replay.take(np.arange(len(agent.replay)))
    pairs = batch.next_state[:, -4:].double().numpy().reshape(-1, 2, 2)
    assert batch.reward.tolist() == approx([peer.compute_reward(*pair, {}) for pair in pairs], abs=1e-5)
    assert batch.terminated.tolist() == [peer.compute_terminated(*pair, {}) for pair in pairs]
    assert batch.reward.max() == 1 > batch.reward.min()
