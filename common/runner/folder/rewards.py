"""The arrays <tag>_rewards.npy and <tag>_ma_rewards.npy."""

from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from common.errors import UsageError

from .run_folder import safe_name


def make_dir(*paths: str | Path) -> None:
    """Makes each folder, with its parents, unless it is there."""
    for path in paths:
        Path(path).mkdir(parents=True, exist_ok=True)


def save_results(
    rewards: ArrayLike, ma_rewards: ArrayLike, tag: str = "train", path: str | Path = "."
) -> None:
    """Writes <tag>_rewards.npy and <tag>_ma_rewards.npy into the folder."""
    make_dir(path)
    np.save(Path(path) / f"{safe_name(tag)}_rewards.npy", np.array(rewards, dtype=float))
    np.save(Path(path) / f"{safe_name(tag)}_ma_rewards.npy", np.array(ma_rewards, dtype=float))


def read_rewards(folder: Path, tag: str) -> np.ndarray:
    path = folder / f"{tag}_rewards.npy"
    try:
        return np.load(path, allow_pickle=False)
    except (OSError, ValueError, EOFError) as error:
        raise UsageError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}.") from None
