"""What can be seen of a run while it trains: the progress bar, and TensorBoard's scalars."""

import importlib.util
import sys
import time
from collections import deque
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any, TypeVar

from tqdm import tqdm

from common.errors import UsageError
from envs._errors import install_line

from .trainer import EpisodeRow, Trainer

_T = TypeVar("_T")


def progress_bar(title: str, total: float, quiet: bool, initial: float = 0) -> tqdm:
    return tqdm(
        desc=title,
        total=total,
        initial=initial,
        disable=quiet,
        leave=False,
        dynamic_ncols=True,
        miniters=0,
        mininterval=0.1 if sys.stderr.isatty() else 5.0,  # A log file wants few lines.
        bar_format="{desc} {percentage:3.0f}%|{bar}| {remaining} left{postfix}",
    )


def counted(title: str, items: Iterator[_T], total: int, quiet: bool) -> Iterator[_T]:
    """The same items, with a progress bar."""
    with closing(progress_bar(title, total, quiet)) as bar:
        for item in items:
            bar.update()
            yield item


class Bar:
    def __init__(self, trainer: Trainer, quiet: bool) -> None:
        self._trainer = trainer
        self._recent: deque[float] = deque(maxlen=20)
        self._bar = progress_bar(trainer.algorithm.name, 1.0, quiet, min(trainer.spent, 1))
        self._next = 0.0

    def show(self, episodes: list[EpisodeRow]) -> None:
        self._recent.extend(episode[2] for episode in episodes)
        if not self._bar.disable and time.monotonic() >= self._next:
            self._next = time.monotonic() + 0.1
            reward = f", recent reward {sum(self._recent) / len(self._recent):.4g}" if self._recent else ""
            unit = self._trainer.algorithm.budget.removesuffix("s")
            self._bar.set_postfix_str(f"{unit} {self._trainer.tally.steps:,}{reward}", refresh=False)
            self._bar.update(min(self._trainer.spent, 1) - self._bar.n)

    def close(self) -> None:
        self._bar.close()


def check_tensorboard() -> None:
    if importlib.util.find_spec("tensorboard") is None:
        raise UsageError(f"--tensorboard needs the tensorboard extra. {install_line('tensorboard')}")


class Board:
    def __init__(self, trainer: Trainer, folder: Path) -> None:
        from tensorboard.compat.proto.event_pb2 import Event, SessionLog
        from tensorboard.summary.writer.event_file_writer import EventFileWriter

        self._trainer, self._event = trainer, Event
        self._writer = EventFileWriter(str(folder), flush_secs=2)
        # After a resume, this tells TensorBoard to drop what was written beyond the checkpoint.
        start = SessionLog(status=SessionLog.START)
        self._writer.add_event(Event(step=trainer.tally.steps + 1, wall_time=time.time(), session_log=start))
        self._shown = len(trainer.metrics), len(trainer.evaluations)

    def show(self, episodes: list[EpisodeRow]) -> None:
        metrics, evaluations = self._trainer.metrics, self._trainer.evaluations
        for _, step, reward, length, _ in episodes:
            self._add(step, {"train/reward": reward, "train/length": length})
        for row in metrics[self._shown[0] :]:
            self._add(row["step"], {f"agent/{name}": value for name, value in row.items() if name != "step"})
        for row in evaluations[self._shown[1] :]:
            self._add(row["step"], {"eval/mean": row["mean"]})
        self._shown = len(metrics), len(evaluations)

    def close(self) -> None:
        self._writer.close()

    def _add(self, step: Any, scalars: dict[str, float]) -> None:
        event = self._event(step=int(step), wall_time=time.time())
        for tag, value in scalars.items():
            event.summary.value.add(tag=tag, simple_value=value)
        self._writer.add_event(event)
