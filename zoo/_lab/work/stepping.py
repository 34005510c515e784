"""Runs an algorithm's own loop on a grid, and holds it between steps.

The loop runs in a thread, which sleeps inside `env.step`. Its agent's tables and hyperparameters are those of
`arithmetic`, so each update can be shown as the equation that the folder's code really computed.
"""

import ast
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from common.dynamics import Dynamics
from common.errors import RunError, UsageError
from common.progress import Progress
from common.runner import Stream, find_algorithm, grid_of, open_env, resolve, seeded_globals
from envs._drawing import Cell
from envs.maze import Maze

from .arithmetic import Dial, Number, Numbers, Place, plain, spelled, written
from .table import Table, Write

_DIALS = {"ε": ("epsilon", "epsilon_start", "epsilon_end"), "α": ("lr",)}
_USUAL_EPSILON, _HIGH_EPSILON = 0.1, 0.3  # A schedule that begins high is meant to fall, and here none does.
_MOST_SHOWN = 3
_RETURNS_KEPT = 300


class Update(NamedTuple):
    entry: str  # Such as Q(36, ↑).
    in_symbols: str
    in_numbers: str
    result: str
    is_sum: bool  # Over the outcomes of a model.
    changed: int  # How many entries the statement changed.
    where: str  # Such as "agent.py, line 55".
    statement: str
    rule: str  # The first line of its function's docstring.


@dataclass(frozen=True)
class Frame:
    layout: list[str]
    values: dict[Cell, float]
    arrows: dict[Cell, str]  # Of all the best actions. A cell whose actions are all alike has none.
    agent: Cell
    came_from: Cell | None
    changed: set[Cell]
    event: str
    updates: list[Update]  # The first few of the last step.
    update_count: int
    steps: int
    episodes: int
    returns: list[float]  # Of the latest episodes.
    dials: dict[str, float]
    has_walls: bool


class _Leave(BaseException):
    """Ends the loop's episode where it stands."""


class _Held(Progress):
    def linear(self, start: float, end: float, over: float = 1.0) -> float:
        return start

    def log(self, **scalars: Any) -> None:
        pass


class Stepper:
    def __init__(self, folder: Path, task: str) -> None:
        self._algorithm = find_algorithm(folder)
        request = resolve(self._algorithm, {"env": task})
        self._config, self._env = request.config, open_env(request)
        self._dials = {symbol: dial for symbol in _DIALS if (dial := self._first_dial(symbol)) is not None}
        self._agent = request.agent(self._env)
        self._watch_agent()
        self._writes: list[Write] = []
        self._event, self._came_from = "Nothing has happened yet.", None
        self._returns: deque[float] = deque(maxlen=_RETURNS_KEPT)
        self._steps = self._sweeps = self._left = 0
        self._is_new = self._leaving = self._ended = False
        self._error: BaseException | None = None
        self._go, self._held = threading.Semaphore(0), threading.Semaphore(0)
        threading.Thread(target=self._run, daemon=True).start()
        self._wait()

    def advance(self, steps: int) -> Frame:
        """A step is one of the environment, or a planner's sweep, with the updates that follow it."""
        if steps and not self._ended:
            self._left = steps
            self._go.release()
            self._wait()
        return self._frame()

    def turn(self, symbol: str, value: float) -> Frame:
        if symbol not in self._dials or not 0 <= value <= 1:
            raise UsageError(f"{symbol} must be a number from 0 to 1.")
        self._dials[symbol].now = value
        return self._frame()

    def toggle_wall(self, cell: Cell) -> Frame:
        if not hasattr(self._env.raw.unwrapped, "toggle_wall"):
            raise UsageError("Only a maze can have new walls.")
        self._env.raw.unwrapped.toggle_wall(cell)
        self._leaving = (
            self._algorithm.spaces.needs_model
        )  # A planner plans at step 0, so it goes back there.
        return self._frame()

    def close(self) -> None:
        if not self._ended:
            self._ended = self._leaving = True
            self._go.release()
            self._held.acquire()

    def _wait(self) -> None:
        self._held.acquire()
        if self._error:
            raise self._error

    # In the loop's thread.

    def _run(self) -> None:
        env, tally = self._env, self._env.tracker.tally
        self._real_step, self._real_reset = env.step, env.reset
        env.step, env.reset = self._step, self._reset  # type: ignore[method-assign]
        try:
            with closing(env), seeded_globals(self._config.seed, Stream.TRAINING), _remembered_expectations():
                while not self._ended:
                    before = self._steps
                    try:
                        self._algorithm.loop(env, self._agent, _Held(tally, None, None))
                    except _Leave:
                        self._leaving, tally.steps = False, 0
                        continue
                    if self._steps == before:
                        raise RunError("train_episode returned without stepping the environment.")
        except (Exception, SystemExit) as error:
            self._error, self._ended = error, True
        self._held.release()

    def _hold(self) -> None:
        """The step before is complete, so the loop sleeps here if that was the last one asked for."""
        self._left -= 1
        self._is_new = False
        if self._left <= 0:
            self._held.release()
            self._go.acquire()
        self._writes = []
        if self._leaving:
            raise _Leave

    def _reset(self, **options: Any) -> tuple[Any, dict]:
        if self._is_new:
            self._hold()
        is_first = self._env.tracker.tally.resets == 0
        result = self._real_reset(**options)
        if is_first:
            self._hold()
        return result

    def _step(self, action: Any) -> tuple[Any, ...]:
        if self._is_new:
            self._hold()
        tracker = self._env.tracker
        before = tracker.observation
        state, reward, terminated, truncated, info = self._real_step(action)
        ending = " The episode has ended." if terminated else " The time is up." if truncated else ""
        self._event = (
            f"In state {before} the agent chose {self._grid.arrows[int(action)]}, got the reward "
            f"{written(reward)} and came to state {tracker.observation}.{ending}"
        )
        self._steps, self._came_from, self._is_new = self._steps + 1, before, True
        self._returns.extend(episode[2] for episode in tracker.tally.finished)
        tracker.tally.finished.clear()
        return state, Number.named(reward, "r"), terminated, truncated, info

    def _on_write(self, write: Write) -> None:
        self._writes.append(write)
        if write.whole and self._algorithm.spaces.needs_model:
            self._sweeps, self._came_from = self._sweeps + 1, None
            self._event = (
                f"Backup {self._sweeps:,} of the whole table, from the model. The agent has not moved."
            )
            self._hold()

    # Between steps.

    @property
    def _grid(self) -> Any:
        return grid_of(self._env.raw.unwrapped)

    def _first_dial(self, symbol: str) -> Dial | None:
        names = [name for name in _DIALS[symbol] if isinstance(getattr(self._config, name, None), float)]
        if not names:
            return None
        value = getattr(self._config, names[0])
        return Dial.named(_USUAL_EPSILON if symbol == "ε" and value > _HIGH_EPSILON else value, symbol)

    def _watch_agent(self) -> None:
        fields = vars(self._config)  # The config is frozen, and the agent holds it already.
        for symbol, dial in self._dials.items():
            fields.update({name: dial for name in _DIALS[symbol] if name in fields})
        if "gamma" in fields:
            fields["gamma"] = Number.named(fields["gamma"], "γ")
        shape = (self._env.observation_space.n, self._env.action_space.n)
        for name in self._agent.MODEL:
            table = getattr(self._agent, name)
            if isinstance(table, np.ndarray) and table.dtype == float and table.shape[-2:] == shape:
                letter = name.upper() if len(name) == 1 else "Q" if len(self._agent.MODEL) == 1 else name
                name_of = partial(self._name_of, letter, table.ndim)
                setattr(self._agent, name, Table.watching(table, name_of, self._on_write))

    def _name_of(self, letter: str, dimensions: int, place: Place) -> str:
        number = "".join("₁₂₃₄₅₆₇₈₉"[index % 9] for index in place[: dimensions - 2])
        state, *action = place[dimensions - 2 :]
        return f"{letter}{number}({state}, {self._grid.arrows[action[0]] if action else '·'})"

    def _frame(self) -> Frame:
        grid, tracker = self._grid, self._env.tracker
        states = list(filter(grid.is_open, range(self._env.observation_space.n)))
        has_values = hasattr(self._agent, "value")
        return Frame(
            layout=list(grid.layout),
            values={grid.cell(state): float(self._agent.value(state)) for state in states if has_values},
            arrows={grid.cell(state): "".join(grid.arrows[a] for a in self._best(state)) for state in states},
            agent=grid.cell(int(tracker.observation)),
            came_from=None if self._came_from is None else grid.cell(int(self._came_from)),
            changed={grid.cell(place[-2]) for write in self._writes for place in write.changed},
            event=self._event,
            updates=[self._explained(write) for write in self._writes[:_MOST_SHOWN]],
            update_count=len(self._writes),
            steps=self._steps,
            episodes=tracker.tally.episodes,
            returns=list(self._returns),
            dials={symbol: dial.now for symbol, dial in self._dials.items()},
            has_walls=type(self._env.raw.unwrapped) is Maze,
        )

    def _best(self, state: int) -> list[int]:
        if not hasattr(self._agent, "action_values"):
            return [int(self._agent.act(state))]
        values = np.asarray(self._agent.action_values(state))
        return np.flatnonzero(values == values.max()).tolist() if np.ptp(values) else []

    def _explained(self, write: Write) -> Update:
        file, line = Path(write.line[0]).name, write.line[1]
        statement = rule = ""
        with suppress(KeyError, IndexError):  # The statement may stand in a library.
            source = self._algorithm.sources[file]
            statement = source.decode(errors="replace").splitlines()[line - 1].strip()
            functions = (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.FunctionDef))
            around = [node for node in functions if node.lineno <= line <= (node.end_lineno or 0)]
            rule = (ast.get_docstring(around[-1]) or "").partition("\n")[0].replace("`", "")
        equations = (spelled(write.value, write.place, symbols) for symbols in (True, False))
        return Update(
            write.entry,
            next(equations),
            next(equations),
            written(write.result),
            bool(getattr(write.value, "outcomes_at", None)),
            len(write.changed),
            f"{file}, line {line}",
            statement,
            rule,
        )


@contextmanager
def _remembered_expectations() -> Iterator[None]:
    """In the block, a planner's expected values remember their outcomes."""
    usual = Dynamics.expect

    def expect(self: Dynamics, values: np.ndarray) -> np.ndarray:
        def outcomes_at(place: Place) -> list[tuple[float, Place]]:
            (rows,) = (self.pair == np.ravel_multi_index(place, self.shape)).nonzero()
            return [(self.probability[row], (row,)) for row in rows]

        means = usual(self, plain(values)).view(Numbers)
        means.outcomes_at, means.of = outcomes_at, values
        return means

    Dynamics.expect = expect  # type: ignore[method-assign]
    try:
        yield
    finally:
        Dynamics.expect = usual  # type: ignore[method-assign]


_current: list[Stepper] = []  # The process has at most one.


def begin(folder: Path, task: str) -> Frame:
    while _current:
        _current.pop().close()
    _current.append(Stepper(folder, task))
    return _current[0].advance(0)


def do(method: str, *arguments: Any) -> Frame:
    if not _current:
        raise RunError("The loop has ended. Start again.")
    return getattr(_current[0], method)(*arguments)
