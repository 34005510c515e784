"""Other tools' logs: names their runs, and merges the monitor files of parallel environments."""

import hashlib
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from common.errors import UsageError
from common.runner import MAX_BYTES, key, looks_like_number, read_json

from .headings import NO_COLUMN
from .tables import SPLITS, Table, read_tables
from .trace import Columns, Trace, View

# Stable-Baselines3 writes one of these for each parallel environment.
PARALLEL_MONITOR = re.compile(r"\d+\.monitor\.csv", re.IGNORECASE)
EASY_RL_ARRAYS = ("train_rewards.npy", "rewards_train.npy")  # The second is the name in its older folders.
EASY_RL_FILES = ("training_results.csv", *EASY_RL_ARRAYS)
_NAMELESS = re.compile(
    r"(\d+\.)?monitor|progress|train_rewards|rewards_train|(training_)?results?|episodes|logs?", re.IGNORECASE
)


def read_logs(paths: list[Path], view: View, notes: list[str]) -> list[Trace]:
    """The runs in one file, or the one run in the monitor files of several parallel environments."""
    path = paths[0]
    if len(paths) > 1:
        whole = replace(view, named=view.named | dict.fromkeys(SPLITS, NO_COLUMN))
        parts = [_read_monitor(each, whole, notes) for each in paths]
        if len({np.sum(np.diff(part.episodes["seconds"]) < 0) for part in parts}) > 1:
            raise UsageError(
                f"{path.parent}: only some monitor files show a restart, so the order of the episodes is "
                f"unknown. Name one of the files alone, such as {path}."
            )
        return [_trace(path.parent, path, _merge(parts), view)]
    if path.suffix.lower() == ".npy":
        tables = [Table({"reward": _read_array(path)})]
    else:
        tables = read_tables(path, view, notes, steps_are_lengths=path.name in EASY_RL_FILES)
    for table in tables:
        if table.headings.get("reward") == "r" and "seconds" in table.episodes:
            table.episodes["seconds"] = _continued([table.episodes["seconds"]])
    traces = [_trace(path, path, table, view) for table in tables]
    if path.name in EASY_RL_FILES:
        for trace in traces:
            _name_from_params(trace, path.with_name("params.json"), notes)
    return traces


def tell_apart(traces: list[Trace]) -> None:
    """Adds to the names of one algorithm's logs the hyperparameters in which they differ."""
    logs = [trace for trace in traces if trace.hyperparameters]
    for name in {trace.name for trace in logs}:
        same = [trace for trace in logs if trace.name == name]
        for setting in sorted({setting for trace in same for setting in trace.hyperparameters}):
            values = [str(trace.hyperparameters.get(setting)) for trace in same]
            if len(set(values)) > 1:
                for trace, value in zip(same, values, strict=True):
                    trace.name += f" {setting}={value}"


def _trace(place: Path, path: Path, table: Table, view: View) -> Trace:
    layout, about = table.layout, table.about
    run = layout.run if layout else None
    details = [*filter(None, [run]), *(f"{table.headings[role]} {value}" for role, value in about.items())]
    names = [run and _without_seed(run), about.get("algo")]
    if "algo" in about and looks_like_number(about["algo"]):
        names[1] = f"{table.headings['algo']}={about['algo']}"
    if "run" in about and about["run"][0].isalpha() and not any(names):
        names.append(re.sub(r"(?i)^(run|trial)[-_ ]?\d+$", "", _without_seed(about["run"])))
    label = " ".join(filter(None, names))
    *folders, name = [*log_name(path), label] if label else log_name(path)

    stated = re.search(r'env_id"*\s*:\s*"*([\w./-]+)', layout.sheet.above if layout else "", re.IGNORECASE)
    values = table.episodes["reward"] if table.episodes else (table.points or {})["y"]
    trace = Trace(
        f"{place} ({', '.join(details)})" if details else str(place),
        name,
        "log",
        about.get("env") or (stated[1] if stated and stated[1] not in ("None", "null") else None),
        identity=(hashlib.sha256(np.ascontiguousarray(values).data).hexdigest(), *details),
        scalars=list(layout.free().values()) if layout else [],
        headings=table.headings,
        named_roles=[role for role, name in view.named.items() if layout and layout.matching(name)],
        averaged=bool(layout and layout.averaged),
        folders=tuple(folders),
    )
    return view.fill(trace, table.episodes, table.points)


def _name_from_params(trace: Trace, path: Path, notes: list[str]) -> None:
    """easy-rl and JoyRL save a run's hyperparameters beside its rewards."""
    try:
        params: dict[str, Any] = read_json(path) if path.is_file() else {}
    except UsageError as error:
        notes.append(f"Not used: {error}")
        return
    algo, env = params.get("algo_name"), params.get("env_name")
    if env and isinstance(env, str):
        trace.env = env
    if algo and isinstance(algo, str):
        trace.name, trace.folders = algo, ()
        trace.hyperparameters = {
            name: value
            for name, value in params.items()
            if not re.search(r"seed|path|dir$|time$|device|envname|fig$", key(name)) and "/" not in str(value)
        }


def _without_seed(name: str) -> str:
    return re.sub(r"[-_ .]?(?<![a-z])seed[-_ =]?\d+", "", name, flags=re.IGNORECASE).strip("-_ ")


def log_name(path: Path) -> list[str]:
    """The path's parts, without last ones such as "monitor". Logs that differ only in "seed 3" share them."""
    path, home = path.resolve().with_suffix(""), Path.home().resolve()
    parts = list(path.relative_to(home if home in path.parents else path.anchor).parts)
    while len(parts) > 1 and _NAMELESS.fullmatch(parts[-1]):
        parts.pop()
    parts[-1] = parts[-1].removesuffix(".monitor")
    return list(filter(None, map(_without_seed, parts))) or parts[-1:]


def _read_monitor(path: Path, view: View, notes: list[str]) -> Table:
    table, *others = read_tables(path, view, notes)
    if others or not {"length", "seconds"} <= set(table.episodes):
        raise UsageError(f"{path} needs the columns r, l and t to be merged with the files beside it.")
    return table


def _merge(tables: list[Table]) -> Table:
    """One run from the monitor files of its parallel environments, in the order in which episodes ended."""
    found = [
        re.search(r't_start"*\s*:\s*(\d+(?:[.,]\d+)?)', table.layout.sheet.above, re.IGNORECASE)
        for table in tables
        if table.layout
    ]
    starts = np.array([float(start[1].replace(",", ".")) for start in found if start])
    delays = starts - starts.min() if len(starts) == len(tables) else np.zeros(len(tables))
    seconds = _continued(
        [table.episodes["seconds"] + delay for table, delay in zip(tables, delays, strict=True)]
    )
    order = np.argsort(seconds, kind="stable")

    def merged(parts: list[np.ndarray]) -> np.ndarray:
        return np.concatenate(parts)[order]

    steps = np.cumsum(merged([table.episodes["length"] for table in tables]))
    axes: Columns = {"step": steps, "seconds": seconds[order]}
    points = None
    drawn = [t.points["y"] for t in tables if t.points and len(t.points["y"]) == len(t.episodes["reward"])]
    if len(drawn) == len(tables):
        points = axes | {"y": merged(drawn)}
    rewards = merged([table.episodes["reward"] for table in tables])
    return replace(tables[0], episodes=axes | {"reward": rewards}, points=points)


def _continued(clocks: list[np.ndarray]) -> np.ndarray:
    """Joins the monitors' clocks. After a restart they begin at 0 again, so the time before is added."""
    seconds = np.concatenate(clocks)
    restarts = np.concatenate([np.cumsum(np.diff(clock, prepend=clock[0]) < 0) for clock in clocks])
    durations = np.zeros(restarts.max() + 1)
    np.maximum.at(durations, restarts, seconds)
    return seconds + (np.cumsum(durations) - durations)[restarts]


def _read_array(path: Path) -> np.ndarray:
    if path.stat().st_size > MAX_BYTES:
        raise UsageError(f"{path} is larger than the limit of {MAX_BYTES:,} bytes for such a file.")
    try:
        rewards = np.atleast_1d(np.load(path, mmap_mode="r", allow_pickle=False).squeeze())
    except (ValueError, OSError, EOFError, AttributeError):
        raise UsageError(
            f"{path} is damaged, or holds pickled objects. It must be an array of numbers."
        ) from None
    if rewards.ndim != 1 or rewards.dtype.kind not in "biuf" or not np.isfinite(rewards).all():
        raise UsageError(
            f"{path} must hold one finite reward for each episode, but is {rewards.dtype}{rewards.shape}."
        )
    if not len(rewards):
        raise UsageError(f"{path} holds no episodes.")
    return np.array(rewards, dtype=float)
