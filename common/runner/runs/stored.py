"""Opens a stored run. Code comes from the zoo itself or from what the user names, never from the folder."""

from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from common._messages import command, warn
from common._seeding import Stream
from common.config import RunConfig
from common.config._values import field_types
from common.env import Env
from common.errors import UsageError

from ..folder.episodes import read_episodes
from ..folder.run_folder import RunFolder
from ..folder.tables import read_rows
from ..loading.algorithm import BUNDLED, Algorithm, bundled_names, find_algorithm
from ..loading.description import Description, with_stored_files
from ..loading.environment import chooses_code, env_hash, split_name
from ..loading.packages import package_settings
from ..settings.layers import checked, split_factory
from ..training.agent import set_model
from ..training.kind import kind_of
from ..training.opening import open_env
from ..training.request import Request
from .run import Run


@dataclass(frozen=True)
class StoredRun:
    folder: RunFolder
    record: dict[str, Any]
    request: Request  # As this computer can run it. Its world comes with the model.
    changed: list[str]  # What differs from the time of training.

    def agent(self, env: Env) -> Any:
        agent = self.request.agent(env, Stream.FINAL)
        model = self.folder.load_model()
        if not self.folder.summary.exists():
            warn(f"{self.folder.path} did not finish. This is the model of its last checkpoint.")
        set_model(agent, model, f"The model in {self.folder.path}")
        return agent


def open_run(
    path: str | Path, verb: str, algo: Algorithm | str | Path | None = None, **overrides: Any
) -> StoredRun:
    """`verb` is the command for a message to suggest. An override that is None is not given."""
    folder = RunFolder(path)
    record = folder.read_record()
    overrides, factory = split_factory({key: value for key, value in overrides.items() if value is not None})
    algorithm = _algorithm(folder, record, verb, algo, overrides)

    known = {key: record[key] for key in field_types(algorithm.config_class) if key in record}
    settings = checked(algorithm, known, f"{folder.config} is damaged: ")
    overrides = checked(algorithm, overrides)
    overrides |= kind_of(algorithm).located(overrides)
    trained = Description.of(settings | {"env_args": with_stored_files(record)})
    now = trained.changed_by(overrides)
    if not (same_wrappers := trained.has_wrappers(now.wrapper)):
        before = f"{folder.path} was trained with {' '.join(trained.wrapper) or 'no wrapper'}"
        if verb == "resume":
            raise UsageError(f"{before}, and can only go on with that.")
        warn(f"{before}. It is now used with {' '.join(now.wrapper) or 'no wrapper'}.")
    if not (same_env := trained.is_named(now.env) or factory or record.get("env_factory")):
        if verb == "resume":
            raise UsageError(f"{folder.path} was trained on {record['env']}, and can only go on with that.")
        other = overrides | {"wrapper": now.wrapper}  # The agent needs its wrappers there too.
        now = Description.of({"env": now.env} | package_settings(other)).changed_by(other)
        settings["action_masks"] = True
    config = algorithm.config_class(**settings | overrides | now.settings)
    if "device" not in overrides:
        config = replace(config, device=_present_device(config))

    has_masks = True if same_env and record.get("masks_used") else None
    request = Request(algorithm, config, Description.of(vars(config), factory), has_masks)
    pinned = request.kind.pinned(overrides)
    changed = [f"its model's {name}" for name, value in pinned.items() if value != settings.get(name)]
    if algorithm.code_hash != record["code_hash"]:
        changed.append(f"the code of {algorithm.name}")
    by_name = not factory and not record.get("env_factory")
    comparable = same_env and same_wrappers and by_name
    if comparable and env_hash(config.env, config.env_args, config.wrapper) != record.get("env_hash", ""):
        changed.append("a file of the environment")
    for what in changed:
        inexact = " The resume is not exact." if verb == "resume" else ""
        warn(f"Since {folder.path} was trained, {what} has changed.{inexact}")
    return StoredRun(folder, record, request.with_settings(**pinned), changed)


def load(path: str | Path, *, algo: str | Path | None = None, env: Any = None, **overrides: Any) -> Run:
    """The run in a folder. Your own code must be named again, as `algo`, `env` or `wrapper`."""
    return as_run(open_run(path, "load", algo, env=env, **overrides))


def as_run(stored: StoredRun) -> Run:
    folder = stored.folder
    summary = folder.read_summary() or {}
    with closing(open_env(stored.request)) as env:
        agent = stored.agent(env)
    episodes, evaluations = read_episodes(folder.episodes), read_rows(folder.evaluations)
    metrics = read_rows(folder.metrics) if folder.metrics.exists() else []
    config, kind = stored.request.config, stored.request.kind
    return Run(folder.path, config, summary, agent, env, stored.record, episodes, evaluations, metrics, kind)


def naming_flags(record: dict[str, Any]) -> dict[str, Any]:
    """What the user must name again to open this run, with the values that training had."""
    names: dict[str, Any] = {}
    if record.get("algo_folder") is not None or record["algo"] not in bundled_names():
        names["algo"] = str(record.get("algo_folder") or "FOLDER")
    if chooses_code(record["env"], record["env_args"]):
        names["env"] = record["env"]
        if record.get("env_factory") and not record.get("env_file"):
            names["env"] = "FILE.py:FACTORY"
        elif file := record.get("env_file"):
            names["env"] = f"{file}:{split_name(record['env'])[1]}"
    if Description.of(record).own_wrappers:
        located = record | {"wrapper": record.get("wrapper_places") or record["wrapper"]}
        names["wrapper"] = Description.of(located).own_wrappers
    return names


def full_command(verb: str, path: Path, names: dict[str, Any]) -> str:
    if verb == "load":
        return f"zoo.load({str(path)!r}{''.join(f', {key}={value!r}' for key, value in names.items())})"
    flags = [[f"--{key}", *(value if isinstance(value, list) else [value])] for key, value in names.items()]
    if verb in ("record", "adapter"):
        flags.append(["--out", "FOLDER"])
    if verb == "export":
        flags.append(["--out", "FILE.onnx"])
    return command("zoo", verb, path, *(word for words in flags for word in words))


def _algorithm(
    folder: RunFolder,
    record: dict[str, Any],
    verb: str,
    algo: Algorithm | str | Path | None,
    overrides: Mapping[str, Any],
) -> Algorithm:
    names = naming_flags(record)
    if ("algo" in names and algo is None) or names.keys() - {"algo", *overrides}:
        env = chooses_code(record["env"], record["env_args"])
        foreign = filter(None, [names.get("algo"), env, *Description.of(record).own_wrappers])
        raise UsageError(
            f"{folder.path} was trained with {' and '.join(foreign)}, and the zoo never runs code that only "
            f"a run folder names. If you trust that code, name it:\n{full_command(verb, folder.path, names)}"
        )
    if isinstance(algo, Algorithm):
        return algo
    return find_algorithm(BUNDLED / record["algo"] if algo is None else algo)


def _present_device(config: RunConfig) -> Any:
    if config.device in ("auto", "cpu"):
        return config.device
    from common.networks import choose_device

    try:
        choose_device(config)
    except UsageError:
        warn(f"This run was trained on {config.device}, which is not here. The CPU is used.")
        return "cpu"
    return config.device
