"""Makes the environment that `--env` names: by id, `module:id`, `file.py:Class` or a Python factory."""

import importlib
import inspect
import sys
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

import gymnasium as gym
from gymnasium.envs.registration import find_highest_version, get_env_id, load_env_creator, parse_env_id

import envs
from envs._errors import BadInput, SimError, install_line
from envs.robot.loading import is_task
from envs.robot.single import Robot

from .._messages import did_you_mean, nearest
from ..errors import RunError, UsageError
from .source import digest, importing_from, without_comments

EnvFactory = Callable[..., gym.Env]

PORTING = (
    "Subclass gymnasium.Env and use gymnasium.spaces. Let reset(self, *, seed=None, options=None) return "
    "(observation, info), and step return (observation, reward, terminated, truncated, info)."
)
_EXTRAS = {"gymnasium.envs.box2d": "box2d", "gymnasium.envs.mujoco": "mujoco"}
_ZOO_PACKAGES = ("algos", "common", "envs", "zoo")
_FILES: dict[Path, tuple[ModuleType, dict[Path, bytes]]] = {}  # Each file's module, and the code behind it.
_NEIGHBOURS: list[str] = []  # The modules that the latest of them imported from beside itself.


def env_name(env: object) -> str:
    """The text that stands for the environment in a config."""
    if isinstance(env, str):
        return env.removeprefix("envs:") if env.startswith("envs:zoo/") else env
    if not callable(env):
        raise UsageError(
            "env must be an id, a class or a function that makes a new environment, not an instance: "
            "training and evaluation each need their own. Try env=lambda: YourEnv(...)."
        )
    env = getattr(env, "func", env)  # A functools.partial is named after what it calls.
    return f"{env.__module__}:{getattr(env, '__name__', type(env).__name__)}"


def split_name(name: str) -> tuple[str, str]:
    """The module or file, if any, and what to take from it. A drive's colon separates nothing."""
    if name.endswith(".py"):
        return name, ""
    place, _, item = name.rpartition(":")
    return place, item


def chooses_code(name: str, arguments: Any) -> str:
    """What making this environment would import, start or connect to. Empty where that is nothing."""
    if split_name(name)[0]:
        return name
    guarded = envs._REACHING_OUT.get(name, ()) if isinstance(arguments, Mapping) else ()
    return " ".join(f"{key}={arguments[key]!r}" for key in guarded if arguments.get(key))


def build(name: str, arguments: Mapping[str, Any], factory: EnvFactory | None = None) -> gym.Env:
    """A new environment. One made by id comes without its time limit, which `own_time_limit` gives."""
    source = factory or _resolve(name)
    creator = _creator(source) if isinstance(source, str) else source
    _check_arguments(name, creator, arguments, gym.spec(source).kwargs if isinstance(source, str) else {})
    if isinstance(creator, type) and not issubclass(creator, gym.Env):
        raise UsageError(f"{name} is not a gymnasium.Env; it may be in the old Gym style. {PORTING}")
    try:
        if isinstance(source, str):
            env = gym.make(source, max_episode_steps=-1, disable_env_checker=True, **arguments)
        else:
            env = source(**arguments)
    except BadInput as error:
        raise UsageError(str(error)) from None
    except SimError as error:
        raise RunError(str(error)) from None
    except Exception as error:
        if not arguments or not getattr(creator, "__module__", "").startswith(("gymnasium.", "envs.")):
            raise  # The user's own code, so the user needs the traceback.
        cause = error.__cause__ or error
        raise UsageError(f"{name} refuses the --env-args {dict(arguments)}: {cause!r}.") from None
    if not isinstance(env, gym.Env):
        raise UsageError(f"{name} gave a {type(env).__name__}, which is not a gymnasium.Env. {PORTING}")
    for attribute in ("observation_space", "action_space"):
        if not isinstance(getattr(env, attribute, None), gym.Space):
            raise UsageError(f"{name} must set {attribute} to one of gymnasium.spaces.")
    return env


def own_time_limit(env: gym.Env) -> int | None:
    while isinstance(env, gym.Wrapper):
        if isinstance(env, gym.wrappers.TimeLimit):
            return env._max_episode_steps
        env = env.env
    registered = gym.registry.get(env.spec.id) if env.spec else None
    return registered.max_episode_steps if registered else None


def code_files(name: str) -> list[Path]:
    """The user's Python files that define the environment, the named one first."""
    path = _local_file(split_name(name)[0])
    if path is None:
        return []
    _import_file(path)
    return list(_FILES[path][1])


def data_files(arguments: Mapping[str, Any]) -> dict[str, Path]:
    """The arguments that name a file, such as a track."""
    files = {}
    for key, value in arguments.items():
        try:
            if isinstance(value, str | Path) and Path(value).expanduser().is_file():
                files[key] = Path(value).expanduser().resolve()
        except (OSError, ValueError, RuntimeError):  # Text that could not be a path.
            continue
    return files


def env_hash(name: str, arguments: Mapping[str, Any]) -> str:
    """A fingerprint of the user's files behind the environment, or "" where there are none."""
    parts = {path.name: without_comments(path.read_bytes()) for path in code_files(name)}
    parts |= {key: path.read_bytes() for key, path in data_files(arguments).items()}
    return digest(parts) if parts else ""


def _resolve(name: str) -> str | EnvFactory:
    """A registered id, or something to call."""
    place, item = split_name(name)
    if not place:
        return partial(Robot, item) if _is_maniskills(item) else _registered(item)
    module = _import(place)
    if callable(getattr(module, item, None)):
        return getattr(module, item)
    if item in gym.registry:
        return item
    classes = [
        key
        for key, value in vars(module).items()
        if isinstance(value, type) and value.__module__ == module.__name__
    ]
    if not item:
        raise UsageError(f"Name the class too: --env {place}:{classes[0] if classes else 'ClassName'}")
    hint = did_you_mean(item, [*classes, *gym.registry], f"Its classes: {', '.join(classes) or 'none'}.")
    raise UsageError(f"{place} neither defines nor registers {item}. {hint}")


def _is_maniskills(env_id: str) -> bool:
    """Its tasks are registered only once it has been imported, and then they speak torch."""
    if spec := gym.registry.get(env_id):
        return getattr(getattr(spec.entry_point, "func", None), "__module__", "").startswith("mani_skill")
    return is_task(env_id)


def _registered(env_id: str) -> str:
    if env_id in gym.registry:
        return env_id
    try:
        namespace, stem, _ = parse_env_id(env_id)
        version = find_highest_version(namespace, stem)
    except gym.error.Error:
        version = None
    match = get_env_id(namespace, stem, version) if version is not None else nearest(env_id, gym.registry)
    if match is None:
        raise UsageError(
            f"There is no environment {env_id!r}. Give a Gymnasium id (`zoo list` shows ours), "
            "module:id, or path/to/file.py:ClassName."
        )
    namespace, stem, _ = parse_env_id(match)
    match = get_env_id(namespace, stem, find_highest_version(namespace, stem))
    ours = f" or zoo/{env_id}" if f"zoo/{env_id}" in gym.registry and match != f"zoo/{env_id}" else ""
    raise UsageError(f"There is no environment {env_id!r}. Use {match}{ours}.")


def _local_file(place: str) -> Path | None:
    """The file that a path, or the name of a module in the current folder, stands for."""
    if place.endswith(".py"):
        return Path(place).expanduser().resolve()
    path = Path(f"{place}.py")
    return path.resolve() if place.isidentifier() and place not in sys.modules and path.is_file() else None


def _import(place: str) -> ModuleType:
    if path := _local_file(place):
        return _import_file(path)
    try:
        with importing_from(Path.cwd()):
            if all(part.isidentifier() for part in place.split(".")):
                return importlib.import_module(place)
    except ModuleNotFoundError as error:
        if not f"{place}.".startswith(f"{error.name}."):
            raise
    raise UsageError(f"There is no module {place}. For a file, write path/to/file.py:ClassName.")


def _import_file(path: Path) -> ModuleType:
    """Runs the file again whenever it, or a neighbour that it imports, has changed."""
    if not path.is_file():
        raise UsageError(f"There is no environment file {path}.")
    if path in _FILES and all(
        file.is_file() and file.read_bytes() == text for file, text in _FILES[path][1].items()
    ):
        return _FILES[path][0]
    for name in _NEIGHBOURS:  # Another folder may have a module of the same name.
        sys.modules.pop(name, None)
    _NEIGHBOURS.clear()
    before, source = set(sys.modules), path.read_bytes()
    module = ModuleType(f"_zoo_env_{digest({'': bytes(path)})}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    try:
        with importing_from(path.parent):
            exec(compile(source, path, "exec", dont_inherit=True), vars(module))
    except ModuleNotFoundError as error:
        if error.name == "gym":
            raise UsageError(f"{path} is in the old Gym style: it imports gym. {PORTING}") from None
        raise
    sources = {path: source}
    for name in sorted(set(sys.modules) - before):
        stem, file = path.parent.joinpath(*name.split(".")), getattr(sys.modules[name], "__file__", None)
        if file in (f"{stem}.py", str(stem / "__init__.py")) and name.partition(".")[0] not in _ZOO_PACKAGES:
            _NEIGHBOURS.append(name)
            sources[Path(str(file))] = Path(str(file)).read_bytes()
    _FILES[path] = module, sources
    return module


def _creator(env_id: str) -> Callable[..., Any]:
    entry_point = gym.spec(env_id).entry_point
    if not isinstance(entry_point, str):
        if getattr(entry_point, "__module__", "") == "gymnasium.envs":  # It only says that the id is retired.
            namespace, stem, _ = parse_env_id(env_id)
            newest = get_env_id(namespace, stem, find_highest_version(namespace, stem))
            raise UsageError(
                f"Gymnasium no longer provides {env_id}." + f" Use {newest}." * (newest != env_id)
            )
        return entry_point  # type: ignore[return-value]
    try:
        return load_env_creator(entry_point)
    except (gym.error.DependencyNotInstalled, ImportError) as error:
        for package, extra in _EXTRAS.items():
            if entry_point.startswith(package):
                raise UsageError(f"{env_id} needs the {extra} extra. {install_line(extra)}") from None
        if entry_point.startswith("gymnasium."):
            raise UsageError(f"{env_id} needs a package that is not installed: {error}") from None
        raise


def _check_arguments(
    name: str, creator: Callable[..., Any], arguments: Mapping[str, Any], registered: Mapping[str, Any]
) -> None:
    if "max_episode_steps" in arguments and not split_name(name)[0]:
        raise UsageError("The time limit is not one of the --env-args. Use --max-episode-steps.")
    try:
        signature = inspect.signature(creator)
    except (TypeError, ValueError):
        return
    try:
        signature.bind(**{**registered, **arguments})
    except TypeError as error:
        takes = ", ".join(signature.parameters) or "none"
        raise UsageError(f"Wrong --env-args for {name}: {error}. It takes: {takes}.") from None
    for key, value in arguments.items():
        default = getattr(signature.parameters.get(key), "default", None)
        if isinstance(default, bool) and isinstance(value, str):  # Any text would count as true.
            raise UsageError(f"--env-args {key} must be True or False, not {value!r}.")
