"""The trials of a search, as search.json holds them, and what follows from them for the next one."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from statistics import median
from typing import Any

import optuna
from optuna.trial import TrialState

from common.errors import UsageError
from common.runner import read_json, write_table, write_text

from .ranges import rounded

_STARTUP = 5  # Trials that are drawn at random, and that finish before any is stopped.


@dataclass
class Trial:
    number: int  # From 1. It is the seed of its run too.
    values: dict[str, Any]
    bars: list[float | None]  # At each evaluation, the score that it must have reached to go on.
    state: str = "running"  # Or "finished", "stopped" or "failed".
    score: float | None = None  # Its final evaluation.
    best_so_far: list[float] = field(default_factory=list)  # At each evaluation during training.


class Search:
    def __init__(self, out: Path, request: str, ranges: dict[str, Any]) -> None:
        self._out, self._request, self._ranges = out, request, ranges
        self.trials: list[Trial] = []
        self.best_digest = ""  # Of the settings that were last written. It tells whether a user edited them.
        if (path := out / "search.json").exists():
            stored = read_json(path)
            if stored.get("request") != request:
                raise UsageError(
                    f"{out} holds a search with other ranges, settings or code. Choose another --out."
                )
            self.best_digest = stored.get("best_digest", "")
            try:
                self.trials = [Trial(**each) for each in stored["trials"]]
            except (KeyError, TypeError):
                raise UsageError(f"{path} is damaged. Choose another --out.") from None

    @property
    def finished(self) -> list[Trial]:
        return [trial for trial in self.trials if trial.state == "finished"]

    def propose(self) -> Trial:
        """By Optuna's TPE. It follows from the trials so far alone, so an interrupt changes nothing."""
        number = len(self.trials) + 1
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        sampler = optuna.samplers.TPESampler(n_startup_trials=_STARTUP, seed=number)
        study = optuna.create_study(direction="maximize", sampler=sampler)
        study.add_trials([self._for_optuna(trial) for trial in self.trials if trial.state != "running"])
        values = study.ask(self._ranges).params
        self.trials.append(
            Trial(
                number,
                {name: rounded(values[name], each) for name, each in self._ranges.items()},
                self._bars(),
            )
        )
        self.save()
        return self.trials[-1]

    def save(self) -> None:
        content = {
            "request": self._request,
            "best_digest": self.best_digest,
            "trials": list(map(asdict, self.trials)),
        }
        write_text(self._out / "search.json", json.dumps(content))
        rows = [{"trial": t.number, "state": t.state, "score": t.score} | t.values for t in self.trials]
        write_table(self._out / "trials.csv", rows, ["trial"])

    def _bars(self) -> list[float | None]:
        """The median of the finished trials, from a third of the evaluations to the last but one."""
        if len(self.finished) < _STARTUP:
            return []
        medians = list(map(median, zip(*(trial.best_so_far for trial in self.finished), strict=False)))
        return [None if place < len(medians) // 3 else bar for place, bar in enumerate(medians[:-1])]

    def _for_optuna(self, trial: Trial) -> Any:
        return optuna.trial.create_trial(
            state=TrialState.COMPLETE if trial.state == "finished" else TrialState.PRUNED,
            value=trial.score,
            params=trial.values,
            distributions=self._ranges,
            intermediate_values=dict(enumerate(trial.best_so_far if trial.state == "stopped" else [])),
        )
