"""Runs a script among probes, until enough of its learning has been seen."""

import ast
import random
import re
import sys
import time
import traceback
from collections import Counter
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

import numpy as np

from .findings import Place
from .log import Log
from .rewriting import rewritten
from .world import Pace, World

if TYPE_CHECKING:
    from .networks import Networks

_TABLE_STEPS, _STEPS, _FEWEST_BACKWARDS, _MOST_BACKWARDS, _FOR_EACH_UPDATE = 3000, 400, 24, 400, 400
_PATIENT_BACKWARDS = 100  # While an optimizer has hardly stepped.
_COPIES = re.compile(r"load_state_dict|copy_|lerp|deepcopy|\.data\s*[-+*]?=|mul_|add_")


class _Enough(BaseException):
    pass


class Watch:
    def __init__(self, script: Path, source: str, pace: Pace | None, seed: int, seconds: float) -> None:
        self.script, self.source, self._seed, self._seconds = script, source, seed, seconds
        self.tables = not _imports_torch(source)
        self.log = Log(2 * _TABLE_STEPS if self.tables else _FOR_EACH_UPDATE, self.tables)
        self.world = World(self.log, pace, self.tables, seed, self._on_step)
        self.networks: Networks | Any = None
        self.error: BaseException | None = None
        self.had_enough = self.ran_out = False
        self._places: dict[int, Place] = {}

    def run(self) -> None:
        code, names = rewritten(self.source, str(self.script), self.log)
        self._places = {site.place.line: site.place for site in self.log.sites}
        self.world.stand_in()
        random.seed(self._seed)
        np.random.seed(self._seed)
        if not self.tables:
            import torch

            from .networks import Networks

            torch.manual_seed(self._seed)
            torch.set_num_threads(1)
            self.networks = Networks(self.world, self._place, self._stop_if_enough)
            self.networks.watches_kl = bool(re.search(r"(\b|_)kl(\b|_)", self.source, re.IGNORECASE))
            self.networks.attach()
        module = sys.modules["__main__"] = ModuleType("__main__")
        vars(module).update(names, __file__=str(self.script))
        self._deadline = time.monotonic() + self._seconds
        try:
            exec(code, vars(module))
        except BaseException as error:
            is_ending = isinstance(error, SystemExit) and not error.code
            self.error = None if self.had_enough or self.ran_out or is_ending else error

    @property
    def error_place(self) -> Place | None:
        frames = traceback.extract_tb(self.error.__traceback__ if self.error else None)
        lines = [frame.lineno or 0 for frame in frames if frame.filename == str(self.script)]
        return self._places.get(lines[-1], Place(lines[-1], "", self.line(lines[-1]))) if lines else None

    def line(self, number: int) -> str:
        return self.source.split("\n")[number - 1].strip()

    @property
    def may_yet_copy_weights(self) -> bool:
        """Whether a line that might has not run since the first update, and is no part of the setting up."""
        first_step, first_update = (
            self.world.steps[0].time,
            self.networks.updates[0].time if self.networks.updates else self.log.time,
        )
        waiting = [
            site
            for site in self.log.sites
            if (site.called or site.operator) and (not site.runs or first_step <= site.last < first_update)
        ]
        return any(
            _COPIES.search(site.place.code) or re.search("target|polyak|sync|soft", site.called)
            for site in waiting
        )

    def _place(self, of_pass: bool) -> Place | None:
        """The script's line that is running. For a pass, that is not within the network's own methods."""
        frame: Any = sys._getframe()
        while frame := frame.f_back:
            code = frame.f_code
            if code.co_filename == str(self.script):
                own = frame.f_locals.get("self") if of_pass and code.co_argcount > 1 else None
                if not hasattr(own, "named_parameters"):
                    return self._places.get(frame.f_lineno)
        return None

    def _on_step(self) -> None:
        if self.networks:
            self.networks.on_step()
        self._stop_if_enough(between_steps=True)

    def _stop_if_enough(self, between_steps: bool = False) -> None:
        steps, networks = len(self.world.steps), self.networks
        if not networks:
            self.had_enough = steps >= _TABLE_STEPS
        else:
            seen = len(networks.backwards) >= _FEWEST_BACKWARDS and steps >= _STEPS and between_steps
            counts = Counter(each.optimizer for each in networks.updates) if seen and self.log.on else None
            if counts is not None and len(networks.backwards) < _PATIENT_BACKWARDS:
                seen = all(counts[each] >= 6 for each in networks.optimizers)
            if seen or len(networks.backwards) >= _MOST_BACKWARDS + steps * (steps < _STEPS):
                self.log.on = False
            self.had_enough = not self.log.on and not self._waits_for_target
        self.ran_out = not self.had_enough and time.monotonic() > self._deadline
        if self.had_enough or self.ran_out:
            raise _Enough

    @property
    def _waits_for_target(self) -> bool:
        networks = self.networks
        changed = {change.layer for change in networks.changes}
        still = any(not networks.stepped[layer] and layer not in changed for layer in networks.layers)
        return still and self.may_yet_copy_weights


def _imports_torch(source: str) -> bool:
    imports = (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Import | ast.ImportFrom))
    return any(re.search(r"\btorch\b", ast.unparse(node)) for node in imports)
