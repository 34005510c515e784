"""Environments with goals, as Gymnasium-Robotics and Stable-Baselines3 define them."""

import math
from collections.abc import Callable, Iterable
from typing import Any, Protocol

import gymnasium as gym
import numpy as np

from ..errors import UsageError
from ._observations import vector_encoder

GOALS = ("achieved_goal", "desired_goal")
_SIGNATURE = "(achieved_goal, desired_goal, info)"


def require_goals(env: gym.Env) -> None:
    space = env.observation_space
    if not isinstance(space, gym.spaces.Dict) or not set(GOALS) < set(space):
        raise UsageError(
            "it has no goals. Its observations must be a Dict with observation, achieved_goal, desired_goal."
        )
    if not _method(env, "compute_reward"):
        raise UsageError(f"it has no method compute_reward{_SIGNATURE}.")
    achieved, desired = (space[part] for part in GOALS)
    if gym.spaces.flatdim(achieved) != gym.spaces.flatdim(desired):
        raise UsageError(
            f"its achieved_goal cannot stand for a desired_goal: they are {achieved} and {desired}."
        )


class Step(Protocol):
    """A step that was really played, as the agent saw it."""

    @property
    def state(self) -> dict[str, np.ndarray]: ...
    @property
    def reward(self) -> float: ...
    @property
    def next_state(self) -> dict[str, np.ndarray]: ...
    @property
    def terminated(self) -> bool: ...
    @property
    def info(self) -> dict: ...


class Goals:
    """Asks the environment what a step would have given with another goal.

    An agent keeps it as an attribute, so that a checkpoint holds what `observe` has found out.
    """

    def __init__(self, env: Any, reward_scale: Callable[[], float] = lambda: 1.0) -> None:
        """The rewards that it takes and gives are divided by `reward_scale()`, as the loop's are."""
        require_goals(env)
        self._reward_scale = reward_scale
        self._parts = [str(part) for part in env.observation_space if part != "desired_goal"]
        self._space = env.observation_space["achieved_goal"]
        self._scale = vector_encoder(self._space, lambda _: None).scale
        self._reward = _GoalMethod(env, "compute_reward")
        judges = _method(env, "compute_terminated")
        self._terminated = _GoalMethod(env, "compute_terminated") if judges else None
        self._endings = _Endings()

    def state_parts(self, whole: bool = True) -> list[str]:
        """The parts of a state that stay when its goal is replaced: all of them, or only `observation`."""
        if whole:
            return sorted(self._parts, key=lambda part: (part != "observation", part))
        if "observation" not in self._parts:
            raise UsageError("The environment has no part named observation. Leave --whole-state on.")
        return ["observation"]

    def outcome(
        self, achieved: np.ndarray, desired: np.ndarray, info: dict, terminated: bool
    ) -> tuple[float, bool]:
        """The reward and `terminated`, for two goals as the agent sees them, and the step's own `info`.

        Where the environment has no `compute_terminated`, the step's own `terminated` stays, and
        `ends_episode` has the rest.
        """
        arguments = self._raw(achieved), self._raw(desired), info
        if self._terminated:
            terminated = bool(self._terminated(*arguments))
        return self._reward(*arguments) / self._reward_scale(), terminated

    def ends_episode(self, rewards: Any) -> Any:
        """Which of these rewards have always ended a real episode, where there is no `compute_terminated`.

        Ask when the steps are replayed: those that were stored before the first real success need it too.
        """
        return rewards > self._endings.threshold / self._reward_scale()

    def observe(self, episode: Iterable[Step]) -> None:
        """Refuses an environment whose methods do not give its real steps, and notes how episodes end."""
        for step in episode:
            paid = step.reward * self._reward_scale()
            self._check_reward(step, paid)
            if self._terminated:
                self._check_terminated(step, self._terminated)
            else:
                self._endings.note(step, float(np.float32(paid)))  # Without the rounding of the scaling.

    def state_dict(self) -> dict[str, Any]:
        return dict(vars(self._endings))

    def load_state_dict(self, state: dict[str, Any]) -> None:
        vars(self._endings).update(state)

    def _check_reward(self, step: Step, paid: float) -> None:
        if not self._gives(self._reward, step, paid):
            achieved, desired = (self._raw(step.next_state[part]) for part in GOALS)
            computed = self._reward(achieved, desired, step.info)
            raise UsageError(
                f"A step paid {paid:g}, but compute_reward gives {computed:g} for its goals, so the "
                "rewards for other goals would be wrong. Remove any wrapper that changes rewards or goals, "
                f"or give it a compute_reward{_SIGNATURE} that gives what step() pays."
            )

    def _check_terminated(self, step: Step, method: "_GoalMethod") -> None:
        if self._gives(method, step, step.terminated):
            return
        # An episode's last step gets no new goal but its own. If that ends it, a crash is not lost.
        achieved = self._raw(step.next_state["achieved_goal"])
        if not (step.terminated and method(achieved, achieved, step.info)):
            raise UsageError(
                f"A step gave terminated={step.terminated}, but compute_terminated gives the opposite for "
                f"its goals. Make compute_terminated{_SIGNATURE} agree with step(), also under wrappers."
            )

    def _gives(self, method: "_GoalMethod", step: Step, real: float) -> bool:
        """The environment may have moved its goal before or after it paid, so either goal will do."""
        achieved = step.next_state["achieved_goal"]
        for desired in (step.next_state["desired_goal"], step.state["desired_goal"]):
            found = []
            for goal in self._before_rounding(achieved, desired):
                found.append(method(self._raw(goal), self._raw(desired), step.info))
                if math.isclose(found[-1], real, rel_tol=1e-4, abs_tol=1e-6) or min(found) < real < max(
                    found
                ):
                    return True
        return False

    def _before_rounding(self, achieved: np.ndarray, desired: np.ndarray) -> Iterable[np.ndarray]:
        """The agent's float32 numbers may lie on the other side of a threshold than the environment's own."""
        yield achieved
        if isinstance(self._space, gym.spaces.Box) and self._space.low.dtype.kind == "f":
            slack = 4 * np.spacing(np.maximum(abs(achieved), abs(desired))) * np.sign(desired - achieved)
            yield from (achieved + slack, achieved - slack)

    def _raw(self, goal: np.ndarray) -> Any:
        numbers = goal * self._scale
        return gym.spaces.unflatten(self._space, np.where(self._scale == 1, numbers, numbers.round()))


class _Endings:
    """Stands in for a missing `compute_terminated`.

    Where reaching the goal ends an episode, that step pays more than every step after which one goes on.
    """

    def __init__(self) -> None:
        self.highest_going_on = -math.inf  # The highest reward of a step that did not terminate.
        self.ending: list[float] = []  # The lowest and the highest reward above that, of steps that did.
        self.goes_on_at_goal = False

    @property
    def threshold(self) -> float:
        return (self.highest_going_on + self.ending[0]) / 2 if self.ending else math.inf

    def note(self, step: Step, paid: float) -> None:
        at_goal = _is_success(step)
        if not step.terminated:
            self.highest_going_on = max(self.highest_going_on, paid)
            self.goes_on_at_goal |= at_goal
        elif at_goal and paid <= self.highest_going_on and not self.goes_on_at_goal:
            raise UsageError(
                "Reaching the goal ends an episode, but the rewards do not show when: that step paid "
                f"{paid:g}, and one that went on paid {self.highest_going_on:g}. Give the environment "
                f"a method compute_terminated{_SIGNATURE}."
            )
        rewards = [*self.ending, paid]
        above = [reward for reward in rewards if reward > self.highest_going_on]
        self.ending = [min(above), max(above)] if above else []


class _GoalMethod:
    """Calls an environment's method for one pair of goals, and gives a number.

    Gymnasium-Robotics passes a pair and its `info`. Stable-Baselines3 passes batches of all three. A method
    does not say which it takes, so the other form is tried when one fails.
    """

    def __init__(self, env: gym.Env, name: str) -> None:
        self._name, self._method = name, env.get_wrapper_attr(name)
        self._forms: list[Callable[[Any, Any, dict], Any]] = [self._method, self._as_batch]

    def __call__(self, achieved: Any, desired: Any, info: dict) -> float:
        errors = []
        for _ in range(2):
            try:
                return np.asarray(self._forms[0](achieved, desired, info), float).item()
            except Exception as error:
                errors.append(error)
                self._forms.reverse()
        raise UsageError(
            f"{self._name}{_SIGNATURE} must give one number for a pair of goals, or for a batch of "
            f"one pair. It fails for both, with {errors[0]!r:.200} and {errors[1]!r:.200}."
        ) from errors[0]

    def _as_batch(self, achieved: Any, desired: Any, info: dict) -> Any:
        """As in Stable-Baselines3's replay buffer, where a Discrete goal is a row of one number."""
        return self._method(np.atleast_1d(achieved)[None], np.atleast_1d(desired)[None], np.array([info]))


def _method(env: gym.Env, name: str) -> Callable | None:
    """None also where a subclass of Gymnasium-Robotics' `GoalEnv` has left it abstract."""
    method = env.get_wrapper_attr(name) if env.has_wrapper_attr(name) else None
    return None if getattr(method, "__isabstractmethod__", False) else method


def _is_success(step: Step) -> bool:
    for key in ("is_success", "success"):
        if key in step.info:
            return bool(step.info[key])
    return np.array_equal(step.next_state["achieved_goal"], step.state["desired_goal"])
