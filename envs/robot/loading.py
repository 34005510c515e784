"""Finds a ManiSkill task and builds it, on a computer with or without a GPU or a renderer."""

import importlib.util
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from .._errors import BadInput, install_line

STACK_THREE_CUBE = "zoo/StackThreeCube-v0"
_WELL_KNOWN = ("PushCube-v1", "PullCube-v1", "PickCube-v1", "StackCube-v1", "PegInsertionSide-v1", "PushT-v1")
_NO_RENDERER = (
    "ManiSkill finds no Vulkan device to draw with. Install your GPU's Vulkan driver, or Mesa 25 or later, "
    "which draws on the CPU (Debian 12: apt install -t bookworm-backports mesa-vulkan-drivers)."
)


@cache
def is_task(env_id: str) -> bool:
    """Whether the id is one of ManiSkill's own. Importing ManiSkill to ask would take seconds."""
    spec = importlib.util.find_spec("mani_skill")
    if env_id in _WELL_KNOWN or spec is None or spec.origin is None:
        return env_id in _WELL_KNOWN
    call = f'register_env("{env_id}"'.encode()
    files = Path(spec.origin).parent.glob("envs/tasks/**/*.py")
    return any(call in b"".join(file.read_bytes().split()) for file in files)


def build_task(env_id: str, *, sim_backend: str, render_backend: str, **arguments: Any) -> Any:
    """ManiSkill's own environment, which is batched, uses torch tensors and has no time limit."""
    if sim_backend not in ("cpu", "gpu"):
        raise BadInput(f"sim_backend must be cpu or gpu, not {sim_backend!r:.80}.")
    if render_backend not in ("none", "cpu", "gpu"):
        raise BadInput(f"render_backend must be none, cpu or gpu, not {render_backend!r:.80}.")
    if arguments["obs_mode"] != "state":
        raise BadInput(
            f"obs_mode must be state, not {arguments['obs_mode']!r:.80}: the zoo learns from vectors."
        )
    create = _creator(env_id)
    import torch

    if sim_backend == "gpu" and not torch.cuda.is_available():
        raise BadInput("sim_backend=gpu needs an NVIDIA GPU, and torch finds none. Use sim_backend=cpu.")
    if render_backend != "none" and not can_render():
        raise BadInput(_NO_RENDERER)
    try:
        with blank_materials(render_backend == "none"):
            return create(sim_backend=sim_backend, render_backend=render_backend, **arguments)
    except (NotImplementedError, AssertionError) as error:  # How ManiSkill refuses a mode that it lacks.
        raise BadInput(f"{env_id} refuses its arguments: {' '.join(str(error).split()):.400}") from None


def _creator(env_id: str) -> Any:
    if importlib.util.find_spec("mani_skill") is None:
        raise BadInput(f"{env_id} needs the robot extra. {install_line('robot')}")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # About Vulkan and the like, which a run may never need.
        from mani_skill.utils.registration import REGISTERED_ENVS

        from .task import StackThreeCube
    if env_id == STACK_THREE_CUBE:
        return StackThreeCube
    if env_id not in REGISTERED_ENVS:
        raise BadInput(f"{env_id!r:.80} is neither {STACK_THREE_CUBE} nor a task of ManiSkill's.")
    return REGISTERED_ENVS[env_id].make


def can_render() -> bool:
    import sapien

    try:
        sapien.render.RenderMaterial()
    except RuntimeError:
        return False
    return True


class _Blank:
    """A material or texture that nothing will draw."""

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        pass

    def __getattr__(self, name: str) -> Any:
        return _Blank  # Its setters do nothing either.


@contextmanager
def blank_materials(needed: bool) -> Iterator[None]:
    """ManiSkill makes materials even when it draws nothing, and a real one needs Vulkan."""
    names = ("RenderMaterial", "RenderTexture2D") if needed else ()
    modules = [
        module for name, module in list(sys.modules.items()) if name.startswith(("sapien", "mani_skill"))
    ]
    found = [
        (module, name, vars(module)[name]) for module in modules for name in names if name in vars(module)
    ]
    for module, name, _ in found:
        setattr(module, name, _Blank)
    try:
        yield
    finally:
        for module, name, real in found:
            setattr(module, name, real)
