"""Applies the wrappers that `--wrapper` names, and looks through those that an environment has."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import gymnasium as gym

from common._messages import did_you_mean
from common.config._wrapper_spec import WrapperSpec
from common.errors import UsageError
from envs import adapters

from .arguments import as_declared
from .project import import_place, project_of

_ONLOOKERS = ("TimeLimit", "OrderEnforcing", "PassiveEnvChecker", "RecordEpisodeStatistics", "RecordVideo")
# Wrappers after which an episode's score means what it meant before. NormalizeReward is scored from within,
# and so is SignOfReward.
_SAME_SCORES = (
    *_ONLOOKERS, "FrameStackObservation", "TimeAwareObservation", "DelayObservation", "NormalizeReward",
)  # fmt: skip


def wrap(env: gym.Env, wrappers: Sequence[str]) -> gym.Env:
    """The environment inside those wrappers, of which the first is the innermost."""
    for spec in map(WrapperSpec.read, wrappers):
        wrapper, (values, keywords) = _find(spec), spec.arguments()
        signature = inspect.signature(wrapper)
        try:
            call = signature.bind(env, *values, **keywords)
        except TypeError as error:
            takes = ", ".join(list(signature.parameters)[1:]) or "none"
            raise UsageError(f"Wrong arguments for --wrapper {spec}: {error}. It takes: {takes}.") from None
        call.arguments = as_declared(wrapper, call.arguments)
        try:
            env = wrapper(*call.args, **call.kwargs)
        except Exception as error:
            if project_of(spec.place):
                raise  # The user's own code, so the user needs the traceback.
            cause = " ".join((str(error) or repr(error)).split())
            raise UsageError(f"--wrapper {spec} cannot wrap this environment: {cause:.300}") from None
        if not isinstance(env, gym.Env):
            raise UsageError(f"--wrapper {spec} gave a {type(env).__name__}. It must be a gymnasium.Wrapper.")
    return env


def keeps_scores(wrapper: gym.Wrapper) -> bool:
    named = (getattr(gym.wrappers, name).step for name in _SAME_SCORES)
    return type(wrapper).step in (
        gym.Wrapper.step,
        gym.ObservationWrapper.step,
        gym.ActionWrapper.step,
        *named,
    ) or isinstance(wrapper, adapters.SignOfReward)


def changes_nothing(wrapper: gym.Wrapper) -> bool:
    """Whether observations, actions and rewards pass it as they are."""
    named = (getattr(gym.wrappers, name).step for name in _ONLOOKERS)
    return type(wrapper).step in (gym.Wrapper.step, *named)


def located(wrapper: str) -> str:
    """The same wrapper, named so that it is found from any folder."""
    spec = WrapperSpec.read(wrapper)
    project = project_of(spec.place)
    return str(replace(spec, place=str(project.path))) if project else wrapper


def _find(spec: WrapperSpec) -> Callable[..., Any]:
    if spec.place:
        module = import_place(spec.place)
        if not callable(getattr(module, spec.name, None)):
            names = [name for name, value in vars(module).items() if isinstance(value, type)]
            hint = did_you_mean(spec.name, names, f"Its classes: {', '.join(names) or 'none'}.")
            raise UsageError(f"{spec.place} defines no wrapper {spec.name}. {hint}")
        return getattr(module, spec.name)
    if spec.name in adapters.__all__:
        return getattr(adapters, spec.name)
    names = [name for name, value in vars(gym.wrappers).items() if isinstance(value, type)]
    if spec.name not in names:
        hint = did_you_mean(
            spec.name, [*names, *adapters.__all__], "For your own, write module:Name or file.py:Name."
        )
        raise UsageError(f"gymnasium.wrappers has no {spec.name} that the zoo can use. {hint}")
    if spec.name.startswith("Transform"):
        raise UsageError(
            f"{spec.name} needs a function, and --wrapper takes literal arguments only. "
            "Write a wrapper class of your own, and name it as file.py:Name."
        )
    return getattr(gym.wrappers, spec.name)
