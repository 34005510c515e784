"""Trains an agent on one problem, and holds what it then does against the exact answer."""

import math
import traceback
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from common.config import Check
from common.errors import RunError
from common.runner import (
    Algorithm,
    Stream,
    Trainer,
    checked,
    field_types,
    model_of,
    prepare,
    resolve,
    seeded_globals,
)
from common.shapes import _ShapeError

from ..gradients import GradientWatch
from .games import GameProblemEnv
from .goals import GoalProblemEnv
from .problems import (
    BEST_ACTION,
    BOUNDS,
    CONSTANT,
    ENTROPY,
    HALF_RANGE,
    MEMORY,
    REACH,
    WHOSE_VALUE,
    Behaviour,
    Problem,
    ProblemEnv,
)

_STEPS = 3000  # Where the folder states none.
_LONGER = 4


class Crash(Exception):
    """The folder's code raised the error that is this one's cause. The message names the problem."""


@dataclass
class Trial:
    problem: Problem
    continuous: bool
    skipped: str = ""  # The reason.
    faults: list[str] = field(default_factory=list)  # Expected against found.
    # The evidence that a diagnosis goes by.
    values: dict[int, float] = field(default_factory=dict)
    wrong_choices: int = 0
    behaviour: Behaviour = field(default_factory=Behaviour)
    signs: set[str] = field(default_factory=set)  # Faults that were seen directly, by the key of their cause.
    stopped: bool = False
    miss: float = 0.0  # The largest error of a value.
    updated: bool = True
    slow: bool = False  # It fails, and more time may cure that.

    @property
    def name(self) -> str:
        return self.problem.name + " (continuous)" * (self.continuous and self.problem is not BOUNDS)

    @property
    def exploring_value(self) -> float:
        """What state 0 of `WHOSE_VALUE` was worth to the policy that played the last episodes."""
        return self.problem.gamma * float(np.mean(self.behaviour.last_rewards or [0]))


def run_with_patience(algorithm: Algorithm, attempt: Callable[[float], Trial]) -> Trial:
    """A wrong answer gets a longer run. If that has come nearer, or has not begun, it proves nothing."""
    first = attempt(1)
    if not first.faults or first.signs or first.stopped:
        return first
    second = attempt(_LONGER)
    waits = not second.updated and holds_update(algorithm)
    second.slow = (
        bool(second.faults)
        and not (second.signs or second.stopped)
        and (waits or 0 < second.miss < 0.8 * first.miss)
    )
    return second


def holds_update(algorithm: Algorithm) -> bool:
    """Whether its code has all that a network's update needs."""
    code = b"".join(algorithm.sources.values())
    return b".backward(" in code and b"ptimizer.step(" in code


def run_trial(
    algorithm: Algorithm,
    check: Check,
    problem: Problem,
    continuous: bool,
    seed: int,
    given: dict[str, Any],
    effort: float = 1,
) -> Trial:
    trial = Trial(problem, continuous)
    spaces = algorithm.spaces
    kind = GoalProblemEnv if spaces.needs_goals else GameProblemEnv if spaces.needs_game else ProblemEnv
    discounts = "gamma" in field_types(algorithm.config_class)
    if problem.name in check.skip:
        trial.skipped = check.skip[problem.name]
    elif problem is MEMORY and not check.remembers:
        trial.skipped = "it has no memory"
    elif problem is ENTROPY and not check.entropy_setting:
        trial.skipped = "its values have no entropy bonus"
    elif check.learns == "expert" and not (problem.best or problem is BOUNDS):
        trial.skipped = "it learns an expert's actions, and no values"
    elif (
        not (discounts or spaces.needs_game)
        and check.learns not in ("expert", "nothing")
        and any(to is not None for moves in problem.moves.values() for _, to in moves[1])
    ):
        trial.skipped = "it has no gamma to set"
    if trial.skipped:
        return trial

    settings = (
        {algorithm.budget: _STEPS}
        | check.settings
        | checked(algorithm, given)
        | ({"gamma": problem.gamma} if discounts else {})
    )
    if problem is ENTROPY:
        settings |= checked(algorithm, {str(check.entropy_setting): 1.0})
    settings |= {"seed": seed, "eval_every": 0, "keep": "last", "max_episode_steps": problem.time_limit}
    settings[algorithm.budget] = math.ceil((settings[algorithm.budget] or _STEPS) * problem.effort * effort)
    request = resolve(algorithm, settings | {"env": lambda: kind(problem, continuous, trial.behaviour)})
    if problem.most_n_step and getattr(request.config, "n_step", 0) > problem.most_n_step:
        request = request.with_settings(n_step=problem.most_n_step)
    with ExitStack() as stack, np.errstate(all="ignore"):
        trainer = prepare(replace(request, has_masks=False), stack)
        trainer.measures = False
        watch = GradientWatch(trainer.agent)
        stack.enter_context(seeded_globals(seed, Stream.TRAINING))
        try:
            trainer.train(lambda _: None)
            _examine(trial, trainer, check)
        except RunError as error:
            trial.stopped = True
            trial.faults.append(f"Training stopped. {error}".removesuffix(" Try a lower --lr."))
        except _ShapeError as error:
            trial.signs.add("broadcast")
            frames = traceback.extract_tb(error.__traceback__)
            own = [frame for frame in frames if Path(frame.filename).is_relative_to(algorithm.folder)]
            trial.faults.append(f"Training stopped. {error}")
            trial.faults += [f"{Path(frame.filename).name}:{frame.lineno}: {frame.line}" for frame in own]
        except (Exception, SystemExit) as error:
            raise Crash(trial.name) from error
    trial.updated = watch.has_seen or not watch.networks
    if watch.stale and (problem is CONSTANT or problem is BOUNDS):
        trial.signs.add("zero_grad")
        trial.faults.append(
            f"gradient of {', '.join(sorted(watch.stale))}: expected a new one, found a running sum"
        )
    return trial


def _examine(trial: Trial, trainer: Trainer, check: Check) -> None:
    problem, env, learns = trial.problem, trainer.env, check.learns
    # An agent with a memory has never met a later state without the ones that lead to it.
    ways = [problem.seen_on_the_way(state) if check.remembers else [state] for state in problem.moves]
    observe = env.raw.get_wrapper_attr("observe")
    histories = [[env.tracker.observations.encode(observe(state)) for state in way] for way in ways]
    actions, values = _answers(trainer.agent, histories)
    trial.values = {state: value for state, value in enumerate(values) if value is not None}
    played = [_playable(trial, env, action) for action in actions]
    if learns == "nothing":
        trial.skipped = "it learns nothing" if problem is not CONSTANT and problem is not BOUNDS else ""
        return

    if problem is BOUNDS:
        if not (abs(played[0] - BEST_ACTION) <= problem.tolerance * HALF_RANGE).all():
            trial.faults.append(f"action: expected (1, -0.5), found ({played[0][0]:.2f}, {played[0][1]:.2f})")
    elif problem.best:
        for state, best in problem.best.items():
            expected = REACH * (2 * best - 1) if trial.continuous else best
            found = float(played[state][0] if trial.continuous else played[state])
            if not (found / expected > 0.2 if trial.continuous else found == best):
                trial.wrong_choices += not trial.continuous or found / expected < -0.2
                trial.faults.append(f"action in state {state}: expected {expected}, found {found:.2g}")
    elif not trial.values:
        trial.skipped = "the agent has no value estimate"
    else:
        whose = {0: trial.exploring_value if learns == "on-policy" else problem.gamma}
        if getattr(trainer.config, "n_step", 1) > 1:  # Its later rewards are those of the exploring policy.
            low, high = sorted((trial.exploring_value, whose[0]))
            whose = {0: min(max(trial.values[0], low), high)}
        for state, exact in (whose if problem is WHOSE_VALUE else problem.values).items():
            trial.miss = max(trial.miss, abs(trial.values[state] - exact))
            if not abs(trial.values[state] - exact) <= problem.tolerance:
                trial.faults.append(
                    f"value of state {state}: expected {exact:.3g}, found {trial.values[state]:.3g}"
                )

    again, loaded = _answers(trainer.player.holding(model_of(trainer.agent)), histories)
    if trial.values and not np.allclose(loaded, values, atol=0.02, equal_nan=True):
        trial.signs.add("model")
        trial.faults.append(
            f"value after saving and loading: expected {values[0]:.3g}, found {loaded[0]:.3g}"
        )
    elif problem.best and not trial.faults:
        shifts = [np.abs(np.subtract(again[state], actions[state])).max() for state in problem.best]
        if any(shift > 0.2 for shift in shifts):
            trial.signs.add("model")
            trial.faults.append("actions after saving and loading: expected the same, found others")


def _answers(agent: Any, histories: list[list[Any]]) -> tuple[list[Any], list[Any]]:
    """The action and the value in the last state of each history."""
    actions, values = [], []
    for *earlier, state in histories:
        if hasattr(agent, "reset"):
            agent.reset()
        for each in earlier:
            agent.act(each)
        value = agent.value(state) if hasattr(agent, "value") else None
        values.append(None if value is None else float(value))
        actions.append(agent.act(state))
    return actions, values


def _playable(trial: Trial, env: Any, action: Any) -> Any:
    """The action as the environment gets it."""
    if trial.continuous and np.abs(action).max() > 1.001 and "scale" not in trial.signs:
        trial.signs.add("scale")
        trial.faults.append(f"action: expected one within [-1, 1], found {np.round(action, 2)}")
    return env.tracker.decode(action)
