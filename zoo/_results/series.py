"""Puts the rows of one run in order, and works out its steps."""

import numpy as np

from common.errors import UsageError

from .headings import Layout, column_flag
from .trace import Columns, View

_FEWEST_RISES = 9  # The lengths of fewer episodes may all rise by chance.
_SEVERAL_RUNS = "If a column tells several runs apart, name it with --column seed=NAME or --column algo=NAME."


class Series:
    """The rows of one run that have a value for `role`, which is "reward", "step_reward" or "y"."""

    def __init__(
        self, layout: Layout, view: View, notes: list[str], role: str, numbers: Columns, rows: np.ndarray
    ) -> None:
        self.layout, self.sheet, self.view, self.notes, self.role = layout, layout.sheet, view, notes, role
        self.rows = rows
        counters = ["episode"] if role == "step_reward" else ["step", "length", "seconds", "episode"]
        self.columns = {name: numbers[name][rows] for name in (role, *counters) if name in numbers}
        self.headings = {name: layout.headings[name] for name in self.columns}

    def in_order(self) -> Columns:
        """The columns, oldest row first, with "step" as the running total. Empty if there are no rows."""
        if self.role == "step_reward":
            return self._summed_by_episode() if len(self.rows) else {}
        if np.isnan(self.columns[self.role]).all():
            return {}
        self._drop_unused_columns()
        self._reverse_if_newest_first()
        if self.role == "reward":
            self._check_end()
        if "step" in self.columns and self.layout.steps_are_unclear and "step" not in self.view.named:
            self._settle_steps()
        if "step" not in self.columns and "length" in self.columns:
            # The steps after a missing episode would all be wrong.
            for name in ("length", "reward"):
                self._check_filled(name)
            self.columns["step"] = np.cumsum(self.columns["length"])
        self._keep(~np.isnan(self.columns[self.role]))
        self._drop_unused_columns()
        self._check_filled("step")
        self.columns = {name: values for name, values in self.columns.items() if not np.isnan(values).any()}
        self._check_episodes()
        self._check_steps()
        self._check_monitor_clock()
        return self.columns

    def _keep(self, which: np.ndarray | slice) -> None:
        self.rows = self.rows[which]
        self.columns = {name: values[which] for name, values in self.columns.items()}

    def _check_filled(self, name: str) -> None:
        if name in self.columns:
            self.sheet.check_filled(name, self.rows[np.isnan(self.columns[name])])

    def _drop_unused_columns(self) -> None:
        for name, values in list(self.columns.items()):
            if np.isnan(values).all():
                del self.columns[name], self.headings[name]
            elif name in ("step", "length") and len(values) > 1 and not values.any():
                del self.columns[name]
                heading = self.headings.pop(name)
                self.notes.append(f"{self.sheet.path}: {heading} is always 0, so it is not used.")

    def _reverse_if_newest_first(self) -> None:
        for name in ("episode", "step", "seconds"):
            if name in self.columns:
                counter = self.columns[name][~np.isnan(self.columns[name])]
                if (np.diff(counter) <= 0).all() and counter[0] > counter[-1]:
                    self._keep(slice(None, None, -1))
                return

    def _check_end(self) -> None:
        """Programs write nan until an episode has ended. At the end of a log, it marks a run that broke."""
        last = np.flatnonzero(~np.isnan(self.columns["reward"]))[-1]
        for row in self.rows[last + 1 :]:
            if self.sheet.rows[row][self.layout.places["reward"]].strip():
                raise self.sheet.error(
                    row,
                    "the reward is nan from here on, so the run may have diverged. "
                    "To score it on the earlier rows, remove these.",
                )

    def _settle_steps(self) -> None:
        """A column that always rises is the total so far. One that goes up and down holds the lengths."""
        self._check_filled("step")
        changes, heading = np.diff(self.columns["step"]), self.headings["step"]
        rises, falls = changes[changes > 0], changes[changes < 0]
        choice = (
            f"Use {column_flag('step', heading)} if it is the total so far, "
            f"or {column_flag('length', heading)} if it is each episode's length."
        )
        if len(rises) == len(changes):
            if "episode" in self.columns and 0 < len(rises) < _FEWEST_RISES:
                raise UsageError(
                    f"{self.sheet.path} has too few rows to tell what {heading} counts. {choice}"
                )
            return
        restarts = len(rises) > len(changes) / 2 and (len(falls) <= len(changes) / 10 or np.ptp(rises) == 0)
        if len(rises) and (restarts or not len(falls)):
            raise self.sheet.error(
                self.rows[np.flatnonzero(changes <= 0)[0] + 1],
                f"{heading} rises in other rows, but not here. {choice}",
            )
        self.columns["length"] = self.columns.pop("step")
        self.headings["length"] = self.headings.pop("step")

    def _check_episodes(self) -> None:
        if "episode" not in self.columns:
            return
        self._check_no_fall("episode", _SEVERAL_RUNS)
        repeats = np.flatnonzero(np.diff(self.columns["episode"]) == 0)
        if len(repeats) and self.role == "reward" and not self.layout.averaged:
            raise self.sheet.error(
                self.rows[repeats[0] + 1],
                "there are several rows for one episode. If each row is one step, add up the rewards with "
                f"{column_flag('step_reward', self.headings['reward'])}. {_SEVERAL_RUNS} "
                "If each row is an episode, use --column episode=none.",
            )

    def _check_steps(self) -> None:
        if "step" not in self.columns or "step" not in self.headings:
            return
        heading = self.headings["step"]
        lengths = f"If it is each episode's length, use {column_flag('length', heading)}."
        self._check_no_fall("step", f"{lengths} {_SEVERAL_RUNS}")
        changes = np.diff(self.columns["step"])
        if len(changes) and not changes.any() and "step" not in self.view.named:
            raise UsageError(
                f"{self.sheet.path}: {heading} never rises. {lengths} To ignore it, use --column step=none."
            )
        shared = (changes == 0).sum() > max(1, (len(changes) - 1) / 2) and "episode" not in self.columns
        if shared and self.layout.free() and "step" not in self.view.named:
            raise self.sheet.error(
                self.rows[np.flatnonzero(changes == 0)[0] + 1],
                f"most steps are in several rows. {_SEVERAL_RUNS} If these are the parallel environments of "
                f"one run, use {column_flag('step', heading)}.",
            )

    def _check_monitor_clock(self) -> None:
        """A monitor's clock falls only at a restart. Many falls mean that the rows were sorted."""
        if self.headings.get("reward") == "r" and "seconds" in self.columns:
            falls = self.rows[1:][np.diff(self.columns["seconds"]) < 0]
            if len(falls) > max(3, len(self.rows) / 4):
                raise self.sheet.error(
                    falls[0],
                    f"the time falls here and in many other rows. Sort the rows by {self.headings['seconds']}"
                    ", or use --column seconds=none to read them in this order.",
                )

    def _check_no_fall(self, name: str, advice: str) -> None:
        falls = self.rows[1:][np.diff(self.columns[name]) < 0]
        if len(falls):
            raise self.sheet.error(falls[0], f"the {name} falls. {advice}")

    def _summed_by_episode(self) -> Columns:
        if "episode" not in self.columns:
            raise UsageError(
                f"{self.sheet.path}: adding up the rewards of steps needs each episode's number. "
                "Name its column with --column episode=NAME."
            )
        for name in ("episode", "step_reward"):
            self._check_filled(name)
        self._reverse_if_newest_first()
        self._check_no_fall("episode", _SEVERAL_RUNS)
        _, starts, lengths = np.unique(self.columns["episode"], return_index=True, return_counts=True)
        return {"reward": np.add.reduceat(self.columns["step_reward"], starts), "step": np.cumsum(lengths)}
