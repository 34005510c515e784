"""A data set or an expert's run chooses the environment, as far as the user does not."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import gymnasium as gym

from common.config._wrapper_spec import WrapperSpec
from common.errors import UsageError
from envs.robot.loading import is_task

from ..data.flat_files import check_names
from ..data.metadata import find_dataset, stated_class, stated_environment
from ..loading.description import Description, with_stored_files
from ..loading.environment import EnvFactory, build, env_name, split_name
from ..loading.packages import package_of, register_package
from ..storage.records import open_record, read_json

BY_NAME = ("scripted", "random")  # The experts that are no run folders.


def source_environment(chosen: Mapping[str, Any], factory: EnvFactory | None) -> dict[str, Any]:
    """The settings of the environment, with the user's own choices among them."""
    if chosen.get("dataset"):
        place = find_dataset(chosen["dataset"])
        if place.is_file():
            check_names(place)
        source, kind = f"The data set {chosen['dataset']}", "data set"
        stated, other_name = stated_environment(place), stated_class(place)
        if stated is None and "env" not in chosen:
            raise UsageError(f"{source} does not say which environment it is from. Name it with --env.")
    else:
        source, kind = f"The expert {chosen.get('expert')}", "run folder"
        stated, other_name = expert_environment(chosen.get("expert", "scripted")), ""
    if stated is None:
        return {}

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


def expert_environment(expert: str) -> Description | None:
    path = Path(expert, "config.json")
    if expert in BY_NAME or not path.is_file():
        return None
    record = open_record(read_json(path), path)
    return in_own_units(Description.of(record | {"env_args": with_stored_files(record)}))


def in_own_units(description: Description) -> Description:
    """For data from a run. The run applies these wrappers' statistics to an observation itself."""
    normalizing = ("NormalizeObservation", "NormalizeReward")
    wrappers = [each for each in description.wrapper if WrapperSpec.read(each).name not in normalizing]
    return replace(description, wrapper=tuple(wrappers))


def _refuse_unregistered(env: str, source: str, kind: str) -> None:
    register_package(env)
    if env not in gym.registry and not is_task(env):
        raise UsageError(
            f"{source} is from {env:.100}, which is not registered here, and the zoo never imports code that "
            f"only a {kind} names. Name it yourself, as in --env MODULE:{env:.100}"
        )
