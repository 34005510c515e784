"""A data set or an expert's run chooses the environment, as far as the user does not."""

from collections.abc import Mapping
from typing import Any

import gymnasium as gym

from common.errors import UsageError
from envs._world import State
from envs.robot.loading import is_task

from ..loading.description import Description
from ..loading.environment import EnvFactory, build, env_name, split_name
from ..loading.packages import package_of, register_package
from ..storage.records import to_json


def source_settings(
    stated: Description,
    chosen: Mapping[str, Any],
    factory: EnvFactory | None,
    source: str,
    kind: str,
    other_name: str = "",
) -> dict[str, Any]:
    """The environment that `source`, a `kind` of file, states, with the user's own choices laid over it."""
    name = env_name(chosen.get("env", stated.env))
    if factory and not stated.is_named(name):
        with build(name, chosen.get("env_args", {}), factory) as made:  # It has its own arguments and limit.
            name = made.unwrapped.spec.id if made.unwrapped.spec else type(made.unwrapped).__name__
        if stated.is_named(name) or name == other_name or stated.is_named("<lambda>"):
            return {}
    if not (stated.is_named(name) or split_name(name)[1] == other_name):
        if chosen.get("transfer"):
            return {}
        raise UsageError(
            f"{source} is from {stated.env:.100}, and this run is on {name}. Leave --env out, or add "
            "--transfer if you mean to learn from another environment."
        )
    stated.refuse_unnamed_code(chosen, source, kind)
    if "env" not in chosen:
        _refuse_unregistered(stated.env, source, kind)
    settings = stated.changed_by(chosen).settings
    package = package_of(stated.env)
    if package and package.wraps_data and not stated.wrapper and "wrapper" not in chosen:
        del settings["wrapper"]
    return settings


def source_world(stated: Description | None, description: Description) -> State | None:
    """The world of the data, if they are from this very environment."""
    if (
        stated
        and stated.is_named(description.env)
        and to_json(stated.env_args) == to_json(description.env_args)
    ):
        return stated.world
    return None


def _refuse_unregistered(env: str, source: str, kind: str) -> None:
    register_package(env)
    if env not in gym.registry and not is_task(env):
        raise UsageError(
            f"{source} is from {env:.100}, which is not registered here, and the zoo never imports code that "
            f"only a {kind} names. Name it yourself, as in --env MODULE:{env:.100}"
        )
