"""Other tools' logs: Stable-Baselines3's monitor files, plain CSV, and easy-rl's arrays."""

import hashlib
import re
from pathlib import Path

import numpy as np

from common._folder.sheet import MAX_BYTES
from common.errors import UsageError

from .tables import Table, read_table
from .trace import Columns, Trace, View

# One of these for each copy of the environment.
COPY_MONITOR = re.compile(r"\d+\.monitor\.csv", re.IGNORECASE)
_NAMELESS = re.compile(r"(\d+\.)?monitor|train_rewards|results|episodes|logs?", re.IGNORECASE)


def read_log(paths: list[Path], view: View, notes: list[str]) -> Trace:
    """One run, from one file or from the monitor files of its copies."""
    if paths[0].suffix.lower() == ".npy":
        tables = [Table({"reward": _read_array(paths[0])})]
    else:
        tables = [read_table(path) for path in paths]
    notes.extend(note for table in tables for note in table.notes)
    columns = tables[0].columns if len(tables) == 1 else _merge(paths, tables)
    place = paths[0] if len(paths) == 1 else paths[0].parent
    if not len(columns["reward"]):
        raise UsageError(f"{place} holds no episodes.")
    env = re.search(r'env_id"*\s*:\s*"*([\w./-]+)', tables[0].above, re.IGNORECASE)
    trace = Trace(
        str(place), _name(paths[0]), "log", env[1] if env and env[1] not in ("None", "null") else None
    )
    trace.identity = hashlib.sha256(np.ascontiguousarray(columns["reward"]).data).hexdigest()
    return view.fill(trace, columns)


def _name(path: Path) -> str:
    """Its whole path without the parts that say nothing. Logs that differ only in "seed 3" share a name."""
    parts = list(path.resolve().with_suffix("").parts[1:])
    while len(parts) > 1 and _NAMELESS.fullmatch(parts[-1]):
        parts.pop()
    parts[-1] = parts[-1].removesuffix(".monitor")
    seedless = [re.sub(r"[-_ .]?(?<![a-z])seed[-_ =]?\d+", "", part, flags=re.IGNORECASE) for part in parts]
    return "/".join(part.strip("-_ ") for part in seedless if part) or parts[-1]


def _merge(paths: list[Path], tables: list[Table]) -> Columns:
    starts = []
    for path, table in zip(paths, tables, strict=True):
        if not {"length", "seconds"} <= set(table.columns):
            raise UsageError(f"{path} needs the columns r, l and t to be merged with the files beside it.")
        start = re.search(r't_start"*\s*:\s*(\d+(?:[.,]\d+)?)', table.above, re.IGNORECASE)
        starts.append(float(start[1].replace(",", ".")) if start else None)
    known = [start for start in starts if start is not None]
    delays = [start - min(known) for start in known] if len(known) == len(starts) else [0.0] * len(starts)
    seconds = np.concatenate(
        [table.columns["seconds"] + delay for table, delay in zip(tables, delays, strict=True)]
    )
    order = np.argsort(seconds, kind="stable")
    reward, length = (
        np.concatenate([table.columns[name] for table in tables])[order] for name in ("reward", "length")
    )
    return {"reward": reward, "step": np.cumsum(length), "seconds": seconds[order]}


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
    return np.array(rewards, dtype=float)
