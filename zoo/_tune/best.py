"""best.toml: the best trial's settings, which a user may edit and hand on."""

import dataclasses
import os
from pathlib import Path
from typing import Any

import tomli_w

from common.runner import Algorithm, digest, resolve, write_text

from .search import Search, Trial


def best_settings(algorithm: Algorithm, settings: dict[str, Any], trial: Trial) -> str:
    """The trial's values as TOML, with the environment and all other settings that the search was given."""
    task = {name: settings[name] for name in ("env", "env_args", "wrapper") if settings[name]}
    usual = dataclasses.asdict(resolve(algorithm, task).config) | {"seed": settings["seed"]}
    changed = {name for name, value in settings.items() if value != usual[name]} | trial.values.keys()
    if changed & {"steps", "episodes"}:  # One budget in a file replaces both.
        changed |= {"steps", "episodes"}
    chosen = task | {name: value for name, value in settings.items() if name in changed}
    return tomli_w.dumps(with_relative_paths(_without_none(chosen)))


def save_best(text: str, trial: Trial, search: Search, out: Path) -> Path:
    """Gives the file that holds the text. One that the user has edited stays as it is."""
    path, number = out / "best.toml", 1
    while path.exists() and _digest(path.read_bytes()) not in (search.best_digest, _digest(text.encode())):
        path = out / (
            f"best-trial{trial.number}.toml" if number == 1 else f"best-trial{trial.number}-{number}.toml"
        )
        number += 1
    write_text(path, text)
    search.best_digest = _digest(text.encode())
    search.save()
    return path


def with_relative_paths(value: Any) -> Any:
    """An absolute path would tell others the user's name. These work from the current folder."""
    if isinstance(value, dict):
        return {key: with_relative_paths(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [with_relative_paths(each) for each in value]
    if not isinstance(value, str):
        return value
    place, code, rest = value.partition(".py:")
    path, home, here = Path(place), Path.home(), Path.cwd()
    if path.anchor != here.anchor or not (code or os.path.exists(path)):  # noqa: PTH110  (it never raises)
        return value
    if path.is_relative_to(home) and not here.is_relative_to(home):
        return f"~/{path.relative_to(home).as_posix()}{code}{rest}"
    return f"{Path(os.path.relpath(path)).as_posix()}{code}{rest}"


def _digest(content: bytes) -> str:
    return digest({"": content.replace(b"\r\n", b"\n")})


def _without_none(settings: dict[str, Any]) -> dict[str, Any]:
    """TOML has no such value. A setting reads the word, and an environment's argument is left out."""
    arguments = {key: value for key, value in settings.get("env_args", {}).items() if value is not None}
    plain = {key: "none" if value is None else value for key, value in settings.items() if key != "env_args"}
    return plain | ({"env_args": arguments} if arguments else {})
