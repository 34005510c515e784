"""Builds a config from the defaults, the preset, a file and the flags. Later layers replace earlier ones."""

import json
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from envs._errors import BadInput
from envs._text import read_text

from .._data.metadata import find_dataset, trusted_environment
from .._loading.algorithm import Algorithm
from .._loading.environment import EnvFactory, chooses_code, env_name
from .._loading.packages import package_settings
from .._messages import command, did_you_mean
from .._storage.files import check_format
from .._storage.history import added_fields, images_in_effect, masks_in_effect, standing_for
from ..config import TINY_MODEL, DataConfig, ExpertConfig, LanguageConfig, PreferenceConfig, RunConfig
from ..config._values import bare_type, convert, field_types
from ..config._wrapper_spec import WrapperSpec
from ..errors import UsageError
from .presets import preset_for
from .sizes import check_sizes

MAX_CONFIG_BYTES = 1_000_000
# What a run's config.json holds beside the settings.
RECORD_KEYS = (
    "format", "algo", "code_hash", "env_hash", "algo_folder", "env_file", "env_files", "env_factory",
    "threshold", "optimum", "first_budget", "versions", "processor", "started", "reference",
    "env_preset", "wrapper_places", "masks_used", "images_used", "run_clock", "learned_from",
)  # fmt: skip
_RUN_OPTIONS = ("out", "config", "save", "quiet", "tensorboard")  # They steer a run, and are no settings.


def resolve(
    algorithm: Algorithm, given: Mapping[str, Any], file: str | Path | None = None
) -> tuple[RunConfig, EnvFactory | None]:
    """The config, and the environment's factory where `env` was given as one."""
    kinds = field_types(algorithm.config_class)
    redefined = ["wrapper"] * (bare_type(kinds["wrapper"]) is not tuple)
    if taken := kinds.keys() & {*RECORD_KEYS, *_RUN_OPTIONS, *redefined}:
        raise UsageError(
            f"The zoo itself uses the name {min(taken)}. Rename that field of {algorithm.name}'s Config."
        )
    given, factory = split_factory(given)
    if issubclass(algorithm.config_class, ExpertConfig | LanguageConfig):
        places = given.keys() & {"dataset", "expert", "model"}
        given |= {name: str(given[name]) for name in places if isinstance(given[name], Path)}
    from_file = {} if file is None else _read_settings(Path(file), given)
    layers = [checked(algorithm, from_file, f"{file}: "), checked(algorithm, given)]
    chosen = _with_sources(algorithm, _merge(layers))
    chosen["env"] = env_name(chosen.get("env", algorithm.config_class.env))

    preprocessing = package_settings(chosen) if algorithm.spaces.images else {}
    preset = preset_for(algorithm, _merge([preprocessing, chosen]), factory)
    settings = _merge([preprocessing, preset, chosen])
    if settings.get("eval_every") == 0 and "keep" not in chosen:
        settings["keep"] = "last"
    try:
        config = algorithm.config_class(**settings)
    except ValueError as error:  # An algorithm's own rule about its settings.
        raise UsageError(str(error)) from None
    check_sizes(config)
    return config, factory


def _with_sources(algorithm: Algorithm, chosen: dict[str, Any]) -> dict[str, Any]:
    """A data set chooses the environment, unless the user does."""
    chosen = with_places(algorithm, chosen)
    if issubclass(algorithm.config_class, DataConfig) and chosen.get("dataset") and "env" not in chosen:
        return _merge([trusted_environment(find_dataset(chosen["dataset"])), chosen])
    return chosen


def with_places(algorithm: Algorithm, settings: dict[str, Any]) -> dict[str, Any]:
    """Names a data set, an expert or a model's folder in full, so that a resume finds it from anywhere."""
    settings = dict(settings)
    if issubclass(algorithm.config_class, DataConfig) and settings.get("dataset"):
        folder = find_dataset(settings["dataset"])
        settings["dataset"] = str(folder.parent if folder.name == "data" else folder)
    expert = settings.get("expert") if issubclass(algorithm.config_class, ExpertConfig) else None
    if expert and expert not in ("scripted", "random"):
        settings["expert"] = str(Path(expert).expanduser().resolve())
    if issubclass(algorithm.config_class, PreferenceConfig) and settings.get("dataset"):
        settings["dataset"] = str(Path(settings["dataset"]).expanduser().resolve())
    model = settings.get("model") if issubclass(algorithm.config_class, LanguageConfig) else None
    if model and model != TINY_MODEL and (folder := Path(model).expanduser()).is_dir():
        settings["model"] = str(folder.resolve())
    return settings


def split_factory(given: Mapping[str, Any]) -> tuple[dict[str, Any], EnvFactory | None]:
    settings = dict(given)
    env = settings.pop("env", None)
    if env is not None:
        settings["env"] = env_name(env)
    return settings, None if isinstance(env, str) else env


def checked(algorithm: Algorithm, settings: Mapping[str, Any], where: str = "") -> dict[str, Any]:
    """The settings under their fields' names and in their fields' types."""
    kinds = field_types(algorithm.config_class)
    result = {}
    for key, value in settings.items():
        name = key if key in kinds else key.strip().lower().replace("-", "_")
        if name not in kinds:
            hint = did_you_mean(name, kinds, f"`zoo train {algorithm.name} --help` lists them.")
            raise UsageError(f"{where}{algorithm.name} has no setting {key!r:.80}. {hint}")
        if name in result:
            raise UsageError(f"{where}{name} is given twice.")
        try:
            result[name] = convert(name, kinds[name], value)
        except UsageError as error:
            raise UsageError(f"{where}{error}") from None
    return result


def read_json(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(read_text(path, MAX_CONFIG_BYTES))
    except BadInput as error:
        raise UsageError(str(error)) from None
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path} is damaged: it is not valid JSON ({error}).") from None
    if not isinstance(content, dict):
        raise UsageError(f"{path} is damaged: it must hold names and values between {{ and }}.")
    return content


def brought_up_to_date(record: dict[str, Any]) -> dict[str, Any]:
    """A run's config.json, as today's code would have written it for the same run."""
    added = added_fields(None if record.get("algo_folder") else record.get("algo"), record)
    missing = {name: value for name, value in added.items() if name not in record}
    return record | missing | {"code_hash": standing_for(record.get("code_hash", ""))}


def stored_wrappers(record: Mapping[str, Any], path: object) -> tuple[str, ...]:
    try:
        return convert("wrapper", field_types(RunConfig)["wrapper"], record.get("wrapper", ()))
    except UsageError as error:
        raise UsageError(f"{path} is damaged: {error}") from None


def own_wrappers(record: Mapping[str, Any], path: object) -> list[str]:
    """Those of a run's wrappers that the user must name again."""
    return [each for each in stored_wrappers(record, path) if WrapperSpec.read(each).needs_trust]


def _merge(layers: list[dict[str, Any]]) -> dict[str, Any]:
    merged: dict[str, Any] = {}
    for layer in layers:
        if "steps" in layer or "episodes" in layer:  # A budget of either kind replaces the one below.
            merged |= {"steps": None, "episodes": None}
        env_args = merged.get("env_args", {}) | layer.get("env_args", {})
        merged |= layer | {"env_args": env_args}
    return merged


def _read_settings(path: Path, given: Mapping[str, Any]) -> dict[str, Any]:
    if path.suffix.lower() != ".json":
        return _read_toml(path)
    content = read_json(path)
    if "format" in content:
        check_format(content["format"], path)
        content = brought_up_to_date(content)
        if given.get("env", content.get("env")) == content.get("env"):
            content |= masks_in_effect(content) | images_in_effect(content)
    env, code, words = content.get("env"), [], []
    if isinstance(env, str) and (chosen := chooses_code(env, content.get("env_args"))) and "env" not in given:
        code, words = [chosen], ["--env", env]
    if (own := own_wrappers(content, path)) and "wrapper" not in given:
        code, words = code + own, [*words, "--wrapper", *stored_wrappers(content, path)]
    if code:
        raise UsageError(
            f"{path} names {' and '.join(code)}, and the zoo never runs code that only a run folder names. "
            f"If you trust it, add: {command(*words)}"
        )
    return {key: value for key, value in content.items() if key not in RECORD_KEYS}


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        text = read_text(path, MAX_CONFIG_BYTES)
        return tomllib.loads(text)
    except BadInput as error:
        raise UsageError(str(error)) from None
    except (ValueError, RecursionError) as error:
        number = re.search(r"line (\d+)", str(error))
        line = f" The line reads: {text.split(chr(10))[int(number[1]) - 1]!r:.100}" if number else ""
        raise UsageError(f"{path} is not valid TOML: {error}.{line}") from None
