"""Opens a stored run. Code comes from the zoo itself or from what the user names, never from the folder."""

from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from .._folder.episodes import read_episodes
from .._folder.run_folder import RunFolder
from .._folder.tables import read_rows
from .._loading.algorithm import BUNDLED, Algorithm, bundled_names, find_algorithm
from .._loading.environment import EnvFactory, chooses_code, env_hash, split_name
from .._messages import command, warn
from .._seeding import Stream
from .._settings.layers import checked, own_wrappers, split_factory, with_places
from .._storage.files import load_tree
from .._storage.history import images_in_effect, masks_in_effect
from .._training.agent import new_agent, set_model
from ..config import RunConfig
from ..config._values import field_types
from ..config._wrapper_spec import WrapperSpec
from ..env import Env
from ..env._probe import open_env
from ..errors import UsageError
from .language import pinned
from .run import Run


@dataclass(frozen=True)
class StoredRun:
    folder: RunFolder
    record: dict[str, Any]
    config: RunConfig  # As this computer can run it.
    factory: EnvFactory | None
    changed: list[str]  # What differs from the time of training.

    def load_model(self) -> dict[str, Any]:
        if self.folder.summary.exists():
            return load_tree(self.folder.model)
        if not self.folder.checkpoint.exists():
            raise UsageError(f"{self.folder.path} did not finish and has no model yet. Try `zoo resume`.")
        warn(f"{self.folder.path} did not finish. This is the model of its last checkpoint.")
        return self.load_checkpoint()["model"]

    def load_checkpoint(self, lazily: str | None = None) -> dict[str, Any]:
        checkpoint = load_tree(self.folder.checkpoint, lazily)
        if not {"agent", "model", "run", "episodes_size"} <= set(checkpoint):
            raise UsageError(f"{self.folder.checkpoint} is damaged: it is not a checkpoint.")
        return checkpoint

    def agent(self, env: Env) -> Any:
        agent = new_agent(self.config, env, Stream.FINAL)
        set_model(agent, self.load_model(), f"The model in {self.folder.path}")
        return agent


def open_run(
    path: str | Path, verb: str, algo: Algorithm | str | Path | None = None, **overrides: Any
) -> StoredRun:
    """`verb` is the command for a message to suggest. An override that is None is not given."""
    folder = RunFolder(path)
    record = folder.read_record()
    overrides, factory = split_factory({key: value for key, value in overrides.items() if value is not None})
    algorithm = _algorithm(folder, record, verb, algo, overrides)

    in_effect = record | images_in_effect(record)
    known = {key: in_effect[key] for key in field_types(algorithm.config_class) if key in record}
    settings, overrides = (
        checked(algorithm, known, f"{folder.config} is damaged: "),
        with_places(algorithm, checked(algorithm, overrides)),
    )
    if "wrapper" in overrides:
        overrides["wrapper"] = _named_again(settings["wrapper"], overrides["wrapper"])
    same_wrappers = _without_places(overrides.get("wrapper", settings["wrapper"])) == _without_places(
        settings["wrapper"]
    )
    if not same_wrappers:
        trained = f"{folder.path} was trained with {' '.join(settings['wrapper']) or 'no wrapper'}"
        if verb == "resume":
            raise UsageError(f"{trained}, and can only go on with that.")
        warn(f"{trained}. It is now used with {' '.join(overrides['wrapper']) or 'no wrapper'}.")
    named = split_name(overrides.get("env", record["env"]))[1]
    same_env = named == split_name(record["env"])[1] or factory or record.get("env_factory")
    if same_env:
        settings |= masks_in_effect(record)
        for key, place in record["env_files"].items():  # Named relative to the folder that training ran in.
            if not Path(str(settings["env_args"].get(key))).is_file():
                settings["env_args"][key] = place
        overrides["env_args"] = settings["env_args"] | overrides.get("env_args", {})
    elif verb == "resume":
        raise UsageError(f"{folder.path} was trained on {record['env']}, and can only go on with that.")
    else:
        settings |= {"env_args": {}, "max_episode_steps": None, "action_masks": True}
    config = algorithm.config_class(**settings | overrides)
    if "device" not in overrides:
        config = replace(config, device=_present_device(config))

    if algorithm.writes_text and "model" in overrides and "revision" not in overrides:
        config = replace(config, revision="")  # type: ignore[call-arg]
    config, changed = pinned(config), []
    if getattr(config, "revision", None) != settings.get("revision") and algorithm.writes_text:
        changed.append("the pretrained model")
    if algorithm.code_hash != record["code_hash"]:
        changed.append(f"the code of {algorithm.name}")
    by_name = not factory and not record.get("env_factory")
    comparable = same_env and same_wrappers and by_name
    if comparable and env_hash(config.env, config.env_args, config.wrapper) != record.get("env_hash", ""):
        changed.append("a file of the environment")
    for what in changed:
        inexact = " The resume is not exact." if verb == "resume" else ""
        warn(f"Since {folder.path} was trained, {what} has changed.{inexact}")
    return StoredRun(folder, record, config, factory, changed)


def load(path: str | Path, *, algo: str | Path | None = None, env: Any = None, **overrides: Any) -> Run:
    """The run in a folder. Your own code must be named again, as `algo`, `env` or `wrapper`."""
    return as_run(open_run(path, "load", algo, env=env, **overrides))


def as_run(stored: StoredRun) -> Run:
    folder = stored.folder
    summary = folder.read_summary() or {}
    with closing(open_env(stored.config, stored.factory)[0]) as tidy_env:
        agent = stored.agent(tidy_env)
    episodes, evaluations = read_episodes(folder.episodes), read_rows(folder.evaluations)
    metrics = read_rows(folder.metrics) if folder.metrics.exists() else []
    return Run(
        folder.path, stored.config, summary, agent, tidy_env, stored.record, episodes, evaluations, metrics
    )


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
    if own_wrappers(record, "config.json"):
        places = {"wrapper": record.get("wrapper_places") or record["wrapper"]}
        names["wrapper"] = own_wrappers(places, "config.json")
    return names


def full_command(verb: str, path: Path, names: dict[str, Any]) -> str:
    if verb == "load":
        return f"zoo.load({str(path)!r}{''.join(f', {key}={value!r}' for key, value in names.items())})"
    flags = [[f"--{key}", *(value if isinstance(value, list) else [value])] for key, value in names.items()]
    flags += [["--out", "FOLDER"]] * (verb in ("record", "adapter"))
    return command("zoo", verb, path, *(word for words in flags for word in words))


def _named_again(stored: tuple[str, ...], given: tuple[str, ...]) -> tuple[str, ...]:
    """Naming all of the run's wrappers, or all of the user's own, says where their code is now.

    They keep their arguments unless they are given new ones. Any other list replaces the run's.
    """
    specs, named = list(map(WrapperSpec.read, stored)), list(map(WrapperSpec.read, given))
    own = [index for index, spec in enumerate(specs) if spec.needs_trust]
    for indices in (list(range(len(specs))), own):
        if named and [specs[index].name for index in indices] == [spec.name for spec in named]:
            for index, spec in zip(indices, named, strict=True):
                writes = spec.needs_trust and not spec.place  # The folder never chooses where to write.
                specs[index] = spec if spec.call or writes else replace(spec, call=specs[index].call)
            return tuple(map(str, specs))
    return given


def _without_places(wrappers: tuple[str, ...]) -> list[WrapperSpec]:
    return [replace(WrapperSpec.read(wrapper), place="") for wrapper in wrappers]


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
        foreign = filter(None, [names.get("algo"), env, *own_wrappers(record, folder.config)])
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
    from ..networks import choose_device

    try:
        choose_device(config)
    except UsageError:
        warn(f"This run was trained on {config.device}, which is not here. The CPU is used.")
        return "cpu"
    return config.device
