"""`zoo/Sim-v0` in lock-step: steps a second across the process boundary, beside the same game in-process."""

import time
from argparse import Namespace
from collections.abc import Mapping, Sequence

import numpy as np

from envs.sim import Env
from envs.sim.game import Game
from envs.sim.protocol import STEP_SECONDS, Command, Observation
from envs.sim.scenario import Scenario
from envs.sim.view import CaptureTheFlag

from .measuring import ratios, spread


class InProcess(Env):
    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario

    def reset(self, seed: int | None = None) -> Observation:
        self.game = Game(self.scenario, seed or 0)
        return self.game.observation()

    def step(self, commands: Mapping[str, Sequence[Command]]) -> tuple[Observation, bool]:
        for command in commands["red"]:
            self.game.order(command)
        self.game.advance(STEP_SECONDS)
        observation = self.game.observation()
        return observation, self.decided(observation)

    def close(self) -> None:
        pass


def in_process(**settings: object) -> CaptureTheFlag:
    env = CaptureTheFlag(**settings)
    env.close()
    env.game = InProcess(env.scenario)
    return env


def steps_a_second(env: CaptureTheFlag, steps: int = 5000) -> float:
    start, over = time.perf_counter(), True
    for number, action in enumerate(np.random.default_rng(0).integers(9, size=steps).tolist()):
        if over or number % 80 == 0:
            env.reset(seed=number)
        over = any(env.step(action)[2:4])
    return steps / (time.perf_counter() - start)


def run(options: Namespace) -> None:
    with CaptureTheFlag() as remote, in_process() as local:
        turns = [(steps_a_second(remote), steps_a_second(local)) for _ in range(options.repeats or 5)]
    across, within = zip(*turns, strict=True)
    print(f"{ratios(across, within)}; across {spread(across)}, in-process {spread(within)}")
