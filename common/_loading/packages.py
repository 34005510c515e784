"""The packages of games whose ids the zoo knows, each with its extra and the settings that its games need."""

import importlib
from dataclasses import dataclass, field
from typing import Any

import gymnasium as gym

from envs._errors import install_line

from ..errors import UsageError


@dataclass(frozen=True)
class Package:
    starts: tuple[str, ...]  # How its ids begin.
    extra: str
    modules: tuple[str, ...]  # The last one registers the ids.
    settings: dict[str, Any] = field(default_factory=dict)  # For the algorithms that take images.


_PACKAGES = (
    # MinAtar's games have no limit of their own. Freeway ends after 2,500 steps.
    Package(("MinAtar/",), "minatar", ("minatar.gym",), {"max_episode_steps": 10_000}),
    Package(("MiniGrid-", "BabyAI-"), "minigrid", ("minigrid",), {"wrapper": ("OneHotCells",)}),
    Package(
        ("ALE/",),
        "atari",
        ("cv2", "ale_py"),
        {
            "env_args": {"frameskip": 1},  # AtariPreprocessing skips frames itself.
            "wrapper": ("AtariPreprocessing", "FrameStackObservation(stack_size=4)", "SignOfReward"),
            "max_episode_steps": 27_000,  # The games' own 108,000 frames.
            "checkpoint_seconds": 1800.0,  # A full replay buffer takes a while to write.
        },
    ),
)


def package_of(env_id: str) -> Package | None:
    return next((each for each in _PACKAGES if env_id.startswith(each.starts)), None)


def register_package(env_id: str) -> None:
    """Imports the package that the id belongs to, if it is one of these."""
    if (package := package_of(env_id)) is None or env_id in gym.registry:
        return
    try:
        *_, module = map(importlib.import_module, package.modules)
    except ModuleNotFoundError:
        raise UsageError(f"{env_id} needs the {package.extra} extra. {install_line(package.extra)}") from None
    if hasattr(module, "register_envs") and not any(each.startswith(package.starts) for each in gym.registry):
        module.register_envs()


def package_settings(chosen: dict[str, Any]) -> dict[str, Any]:
    """With wrappers of their own, or another kind of observation, users do the preprocessing themselves."""
    settings = dict(package.settings) if (package := package_of(chosen["env"])) else {}
    if "wrapper" in chosen or "obs_type" in chosen["env_args"]:
        return {key: value for key, value in settings.items() if key not in ("wrapper", "env_args")}
    return settings
