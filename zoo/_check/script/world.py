"""The environments that a script gets from `gym.make`: its own spaces, and random states and rewards.

No reward comes twice, and for a network no state does. So each number shows which step it is from.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.spaces import Box, Discrete

from .log import Log, flat

_TABLE_STATES, _RANDOM_PLAY = 7, 1000
_SHORTEST = 3  # A script may divide by the standard deviation of an episode's returns.


@dataclass(frozen=True)
class Pace:
    end_chance: float
    time_limit: int
    rewards: tuple[float, float]  # Their mean and standard deviation.


SHORT = Pace(0.11, 12, (-0.2, 0.6))
# For a script that counts episodes, or that stops when it takes its task for solved.
LONG = Pace(0.015, 100, (-4.0, 4.0))


@dataclass(eq=False)
class Visit:
    """One stay in a state."""

    observation: Any
    arrival: "Step | None" = None
    step: "Step | None" = None  # The one that leaves it.


@dataclass(eq=False)
class Step:
    visit: Visit
    action: Any
    reward: float  # As the script has it, after its wrappers and its own changes.
    next_visit: Visit
    terminated: bool
    truncated: bool
    time: int
    since: int  # When its environment last stepped or was reset.
    after: "Step | None" = None  # The next one of its environment, in whichever episode.

    @property
    def following(self) -> "Step | None":
        return self.next_visit.step

    @property
    def previous(self) -> "Step | None":
        return self.visit.arrival


class World:
    def __init__(
        self, log: Log, pace: Pace | None, tables: bool, seed: int, on_step: Callable[[], None]
    ) -> None:
        """Without a pace, the script keeps its real environments."""
        self.log, self.pace, self.tables, self.on_step = log, pace, tables, on_step
        self.rng = np.random.default_rng(seed)
        self.steps: list[Step] = []
        self.probes: list[Probe] = []
        self.states: list[Any] = []  # For tables.
        self.terminates = True
        self.moved: list[Probe] = []  # By the latest call of the script.
        self._visits: dict[bytes, Visit] = {}
        self._told = False
        log.on_role = self._hear

    @property
    def env(self) -> gym.Env:
        return self.probes[0].real

    def stand_in(self) -> None:
        """From now on `gym.make` gives probes, and a vector of them stays in this process."""
        make, make_vec = gym.make, gym.make_vec

        def made(*arguments: Any, **options: Any) -> gym.Env:
            options.pop("render_mode", None)
            probe = Probe(self, make(*arguments, **options))
            if not self.probes and self.pace:
                self.terminates = _may_terminate(probe.real)
            self.probes.append(probe)
            return probe

        def made_many(
            id: Any, num_envs: int = 1, vectorization_mode: Any = None, *more: Any, **options: Any
        ) -> Any:
            return make_vec(id, num_envs, "sync", *more, **options)

        def in_process(factories: Any, **options: Any) -> Any:
            return gym.vector.SyncVectorEnv(
                factories, **{k: v for k, v in options.items() if k == "autoreset_mode"}
            )

        gym.make = gym.envs.registration.make = made
        gym.make_vec, gym.vector.AsyncVectorEnv = made_many, in_process  # type: ignore[assignment, misc]
        gym.wrappers.RecordVideo = lambda env, *_, **__: env  # type: ignore[assignment, misc]

    def new_visit(self, space: Any, terminal: bool = False) -> Visit:
        if not self.tables:
            visit = Visit(self._draw(space))
            self.name(visit.observation, visit)
            return visit
        if not self.states:
            drawn = (self._draw(space) for _ in range(10 * _TABLE_STATES))
            self.states = list({flat(each): each for each in drawn}.values())[:_TABLE_STATES]
        # Where states are numbers, no terminal one is acted in, so its values stay at 0 by themselves.
        kept = isinstance(space, Discrete) and len(self.states) > 2
        return Visit(self.states[-1 if kept and terminal else self.rng.integers(len(self.states) - kept)])

    def name(self, row: Any, visit: Visit) -> None:
        """The script may know a visit by other numbers, such as normalised ones."""
        if isinstance(row, np.ndarray):
            self._visits.setdefault(row.astype(np.float32).tobytes(), visit)

    def visit_of(self, row: np.ndarray) -> Visit | None:
        return self._visits.get(row.astype(np.float32, copy=False).tobytes())

    def move(self, probe: "Probe") -> None:
        if self._told:
            self.moved, self._told = [], False
        if probe not in self.moved:
            self.moved.append(probe)

    def _draw(self, space: Any) -> Any:
        if isinstance(space, Box) and space.dtype is not None and space.dtype.kind == "f":
            low, high = np.maximum(space.low, np.minimum(space.high - 3, -1.5)), space.high
            return self.rng.uniform(low, np.minimum(high, low + 3)).astype(space.dtype)
        space.seed(int(self.rng.integers(2**31)))
        return space.sample()

    def _hear(self, role: str, result: Any) -> None:
        """What the script got from `step` or `reset`, or the reward that it then made of it."""
        if role == "reward":
            result = None, result, None, None, None
        if not (isinstance(result, tuple) and len(result) in (2, 5) and self.moved and self.pace):
            return
        self._told = True
        rewards = np.ravel(
            np.array(result[1].tolist() if hasattr(result[1], "tolist") else result[1], object)
        )
        for probe, reward in zip(self.moved, rewards, strict=False):
            if len(result) == 5 and len(rewards) == len(self.moved) and probe.fresh:
                probe.fresh.reward = float(reward)
        if isinstance(result[0], np.ndarray) and result[0].size == len(self.moved) * self.moved[0].size:
            for probe, row in zip(self.moved, result[0].reshape(len(self.moved), -1), strict=True):
                self.name(row, probe.visit)


class Probe(gym.Env):
    def __init__(self, world: World, real: gym.Env) -> None:
        self.real, self._world, self.spec, self.metadata = real, world, real.spec, dict(real.metadata)
        self.observation_space, self.action_space = real.observation_space, real.action_space
        self.size = int(np.prod(real.observation_space.shape or 1))
        self.visit: Any = None
        self.last: Step | None = None
        self.fresh: Step | None = None  # The step whose reward the script has just got.
        self._length = self._since = 0

    def __getattr__(self, name: str) -> Any:
        return vars(self)["real"].get_wrapper_attr(name)

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple[Any, dict]:
        world = self._world
        observation, info = (
            self.real.reset(seed=seed) if not (world.pace and self.visit) else (None, self._info)
        )
        self._info: dict = info
        if not world.pace:
            return observation, info
        world.move(self)
        self.visit, self._length, self._since = world.new_visit(self.observation_space), 0, world.log.tick()
        self.fresh = None
        world.on_step()
        return self._shown()

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict]:
        world = self._world
        world.on_step()
        if not world.pace:
            return self.real.step(action)
        if self.visit is None:
            raise gym.error.ResetNeeded("Cannot call env.step() before calling env.reset()")
        world.move(self)
        self._length += 1
        terminated = (
            world.terminates
            and self._length >= _SHORTEST
            and bool(world.rng.random() < world.pace.end_chance)
        )
        truncated = not terminated and self._length % world.pace.time_limit == 0
        reward = float(np.float32(world.rng.normal(*world.pace.rewards)))
        played = np.array(action.tolist() if hasattr(action, "tolist") else action, float).ravel()
        visit = world.new_visit(self.observation_space, terminated)
        step = Step(self.visit, played, reward, visit, terminated, truncated, world.log.tick(), self._since)
        if self.last:
            self.last.after = step
        self.visit.step = visit.arrival = self.last = self.fresh = step
        self.visit, self._since = visit, step.time
        world.steps.append(step)
        observation, info = self._shown()
        return observation, reward, terminated, truncated, info

    def render(self) -> Any:
        return np.zeros((8, 8, 3), np.uint8)

    def _shown(self) -> tuple[Any, dict]:
        observation = self.visit.observation
        info = {key: np.ones_like(each) if key == "action_mask" else each for key, each in self._info.items()}
        return observation.copy() if isinstance(observation, np.ndarray) else observation, info


def _may_terminate(env: gym.Env) -> bool:
    """A script for a task that never does, such as Pendulum, rightly has no code for that."""
    if not isinstance(env.action_space, Box):
        return True
    env.reset(seed=0)
    for _ in range(_RANDOM_PLAY):
        _, _, terminated, truncated, _ = env.step(env.action_space.sample())
        if terminated:
            return True
        if truncated:
            env.reset()
    return False
